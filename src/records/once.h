#pragma once

#include <mutex>
#include <span>
#include <vector>

#include "records/fate.h"
#include "records/keys.h"

namespace gateline::records {

/// Decides between the records that share a key. Threads may judge different keys at once.
class Once {
 public:
  Once(const Shape& shape, Fates& fates) : shape_(shape), fates_(fates) {}

  void judge_first_key(std::span<const Key> fresh, std::span<const Key> known);
  /// Among the records that are still valid.
  void judge_further_key(std::span<const Key> fresh, std::span<const Key> known);

  /// The keys of the stored rows that valid records take the place of, by day and then id. Each has the ordinal of
  /// its successor. Call it when all fates are settled.
  std::vector<Key> take_replaced();

 private:
  const Shape& shape_;
  Fates& fates_;
  std::mutex mutex_;
  std::vector<Key> replaced_;
};

}  // namespace gateline::records
