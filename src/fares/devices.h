#pragma once

#include "fares/stored.h"
#include "fares/vocabulary.h"

namespace gateline::fares {

/// Where each validator was mounted, and when.
class DeviceMap {
 public:
  struct Mount {
    std::int32_t vehicle = kNone, stop = kNone;
    /// An earlier row, which has not ended yet, says otherwise.
    bool is_disputed = false;
  };

  Result<> read(const StoredTable& table, Vocabulary& names);

  /// By the row that began last of those that hold the instant. A row without an end lasts until the device's next.
  [[nodiscard]] Mount at(std::int32_t device, std::int64_t micros) const {
    const std::vector<Change>& changes = changes_[device];
    const auto next = std::ranges::upper_bound(changes, micros, {}, &Change::from);
    return next == changes.begin() ? Mount{} : next[-1].mount;
  }

 private:
  struct Change {
    std::int64_t from;
    Mount mount;
  };

  ByKey<std::vector<Change>> changes_;
};

}  // namespace gateline::fares
