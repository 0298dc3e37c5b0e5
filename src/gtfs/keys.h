#pragma once

#include <vector>

#include "gtfs/feed.h"
#include "quality/verdicts.h"

namespace gateline::gtfs {

/// Tells exact repeats, which become duplicates, from rows that share a key and differ, which are all lost.
class Repeats {
 public:
  Repeats(const Batch& batch, Verdicts& verdicts, Findings& out) : batch_(batch), verdicts_(verdicts), out_(out) {}

  /// `row` has the key of the earlier row `first`.
  void judge(std::uint32_t first, std::uint32_t row);

 private:
  const Batch& batch_;
  Verdicts& verdicts_;
  Findings& out_;
  TagMap contents_;
};

/// The fields of a table's primary key.
std::vector<int> key_slots(const Table& table);

/// Checks the primary key of a table in memory.
void check_keys(const Loaded& loaded, Verdicts& verdicts, Findings& out);

}  // namespace gateline::gtfs
