#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "records/keys.h"

namespace gateline::records {

/// A feed's keys in _index/: a manifest, and segments that are never changed. A run reads only the segments whose days
/// are within reach of its own, and adds one for each family of keys, into which it folds the last few if they are
/// small.
class Index {
 public:
  /// Beside the positions of a shape's keys, these are families: the digests of the records in the ledger, and those
  /// of superseded ones, which a rebuilt index has in place of their content.
  static constexpr std::size_t kSetAside = 1000, kSuperseded = 1001;

  /// An index of nothing. Once committed, it replaces any other.
  Index(const lake::FeedLog& log, const Shape& shape) : log_(&log), shape_(&shape) {}
  /// Nothing if it has to be rebuilt: a file is missing, or the manifest is not the one that `stamp` names for this
  /// shape.
  static Result<std::optional<Index>> open(const lake::FeedLog& log, const Shape& shape, const std::string& stamp);

  /// Is given the keys of a list that have one id, and those of the index. It is called from several threads.
  using Judge = std::function<void(std::span<const Key> fresh, std::span<const Key> known)>;
  using Keep = std::function<bool(const Key&)>;

  /// Shows `judge` the keys of `list`, with all that are known within `reach` days and perhaps more. Then it stages
  /// those that `keep` accepts, in place of any staged for the family before. Either function may be null.
  Result<> sift(lake::Transaction& transaction, std::size_t family, const KeyList& list, int reach, const Judge& judge,
                const Keep& keep);
  [[nodiscard]] bool has(std::size_t family) const;

  /// Stages the manifest and the removal of what it no longer lists. Returns its stamp, for the commit's state.
  Result<std::string> close(lake::Transaction& transaction);

 private:
  /// Runs of days, in order.
  using Days = std::vector<std::pair<std::int32_t, std::int32_t>>;
  struct Listed {
    std::uint64_t family, sequence, keys;
    Days days;
  };
  struct Staged {
    Listed segment;
    /// It holds the family's segments from this commit on.
    std::uint64_t folded_from;
  };

  [[nodiscard]] std::string key_of(const Listed& segment) const;
  [[nodiscard]] std::string stamp_of(std::string_view manifest) const;

  const lake::FeedLog* log_;
  const Shape* shape_;
  /// Oldest first.
  std::vector<Listed> segments_;
  std::map<std::size_t, Staged> staged_;
};

}  // namespace gateline::records
