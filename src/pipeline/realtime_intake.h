#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/realtime_archive.h"
#include "pipeline/realtime_state.h"
#include "pipeline/realtime_timetables.h"
#include "realtime/judge.h"
#include "realtime/spool.h"

namespace gateline::pipeline {

/// A tick or a saved file, on its way through a run.
struct Arrival {
  // The source fills in these, and the snapshot's bytes if the tick is `fetched`.
  realtime::Tick tick;
  /// A saved file's path.
  std::string source;
  /// Whether the tick's `started` is when it was fetched, and not only a time that orders it.
  bool is_fetch_time = false;
  realtime::Snapshot snapshot;

  // The intake fills in the rest.
  realtime::Packed packed;
  std::string id;
  Instant snapshot_time;
  /// Of the index file that has its digest.
  std::optional<Date> day;
  /// Whether no published run has had these bytes, and whether none has had them at this time.
  bool is_new = false, is_new_sighting = false;
  bool needs_archiving = false;
  /// The pack that has it already, from a run that was blocked.
  std::string stored_in;
  realtime::Verdict verdict;

  [[nodiscard]] bool has_snapshot() const { return tick.status == realtime::Tick::Status::fetched; }
};

/// Gives the next, in order of time, or false at the end.
using NextArrival = std::function<Result<bool>(Arrival&)>;

/// Some arrivals in a row, which go to one pack and one partition.
struct Intaken {
  std::span<const std::unique_ptr<Arrival>> arrivals;
  /// The compressed frame of those that need archiving.
  std::string_view frame;
  realtime::Harvest& harvest;
};

/// Compresses, decodes and checks arrivals in parallel, and hands them to `take` in order.
struct Intake {
  const lake::FeedLog& log;
  std::string_view run_id;
  const Policy& policy;
  Timetables& timetables;
  Digests& digests;
  /// Each snapshot of a polled feed is archived, even one that it has served before.
  bool is_polled;

  Result<> run(const NextArrival& next, const std::function<Result<>(const Intaken&)>& take) const;
};

}  // namespace gateline::pipeline
