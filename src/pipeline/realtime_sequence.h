#pragma once

#include "pipeline/realtime_state.h"
#include "realtime/judge.h"

namespace gateline::pipeline {

/// Compares each snapshot of a feed with the one before it.
class Sequence {
 public:
  /// A polled feed is one stream, whatever its snapshots hold.
  Sequence(const lake::FeedLog& log, const Policy& policy, RealtimeState::Past past, bool is_polled)
      : log_(log), policy_(policy), committed_(past), past_(past), is_polled_(is_polled) {}

  /// E017, E018 and W007. `unwatched` is for how long the feed was not polled before it, which is not its fault.
  void check(Instant at, const realtime::Snapshot& snapshot, realtime::Kinds kinds, std::int64_t unwatched,
             realtime::Findings& out);
  /// W008, for a tick that found a polled feed unchanged.
  void check_unchanged(Instant at, realtime::Findings& out) const;
  /// For each position, whether the last snapshot with positions had it too.
  Result<std::vector<bool>> find_repeats(std::span<const realtime::Verdict::Position> positions);

  /// Stages the last positions, and returns what the next run is to go on from.
  Result<RealtimeState::Past> finish(lake::Transaction& transaction) const;

 private:
  const lake::FeedLog& log_;
  const Policy& policy_;
  RealtimeState::Past committed_, past_;
  bool is_polled_;
  bool has_begun_ = false;
  /// The run fills in snapshots from before those that are stored.
  bool is_backfill_ = false;
  /// The digests of the last positions, once this run has seen any.
  std::optional<std::string> positions_;
};

}  // namespace gateline::pipeline
