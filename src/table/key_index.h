#pragma once

#include "base/id_map.h"
#include "table/batch.h"

namespace gateline {

/// Finds the rows of a batch by the text of one field. Cells that are not filled are left out.
class KeyIndex {
 public:
  KeyIndex(const Batch& batch, std::size_t slot);

  /// The first row with this value, or kNone.
  [[nodiscard]] std::int32_t find(std::string_view text) const {
    return map_.find(text, [this](std::int32_t row) { return value(row); });
  }
  void prefetch(std::string_view text) const { map_.prefetch(text); }
  [[nodiscard]] std::string_view value(std::size_t row) const { return batch_->text(row, slot_); }
  /// The first row with the same value as this one, or kNone if it has none.
  [[nodiscard]] std::int32_t first(std::size_t row) const { return first_[row]; }
  /// The next row with the same value, or kNone.
  [[nodiscard]] std::int32_t next(std::size_t row) const { return next_[row]; }
  [[nodiscard]] std::size_t distinct() const { return map_.size(); }

 private:
  const Batch* batch_;
  std::size_t slot_;
  IdMap map_;
  Buffer<std::int32_t> first_, next_;
};

}  // namespace gateline
