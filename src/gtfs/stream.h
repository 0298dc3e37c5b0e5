#pragma once

#include <optional>
#include <vector>

#include "gtfs/check.h"
#include "gtfs/reading.h"

namespace gateline::gtfs {

/// Takes the rows that the gate has judged. Without one, they are only counted.
class Publisher {
 public:
  virtual ~Publisher() = default;
  /// Called for each table's batches in turn, but for different tables at once.
  virtual Result<> write_valid(const Batch& batch, const Verdicts& verdicts) = 0;
  /// Called for one batch at a time.
  virtual Result<> write_ledger(const Batch& batch, const Verdicts& verdicts) = 0;
};

/// What the second pass over a streamed table leaves behind.
struct Streamed {
  Tally tally;
  /// By row of trips.txt: whether the table has rows for that trip or its shape.
  std::vector<bool> seen;
  /// The rows of trips.txt whose stop times, or whose shape's points, are all lost.
  std::vector<std::pair<std::int32_t, Cause>> lost;
};

/// The second pass: reads, checks, judges and publishes stop_times or shapes, on all threads and in bounded memory.
Result<Streamed> stream(const Table& table, Reading& reading, const Context& context, Publisher* publisher);

}  // namespace gateline::gtfs
