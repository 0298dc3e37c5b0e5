#pragma once

#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "lake/store.h"
#include "pipeline/config.h"
#include "pipeline/run_budget.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

/// What the feeds of a run share.
struct RunContext {
  lake::Store& store;
  /// The two parts of the run's memory: for work that keeps a core busy, and for the pages that an API holds while it
  /// waits for its server. A share of `pulling` is taken first.
  Budget &judging, &pulling;
  std::stop_token stop;
  /// The days to backfill.
  std::optional<Date> from, to;
};

/// All that one turn of a feed did.
struct FeedResult {
  Summary summary;
  std::vector<Notice> notices;
};

/// All but an input itself, and what the feed holds, that can change a verdict.
std::string gate_settings(const FeedConfig& feed);

/// Fetches what is new in a feed that is not polled, and takes it through the gate. Every failure is in the summary
/// and, if the lake can be written, in `outcomes`.
FeedResult run_feed(const RunContext& context, const FeedConfig& feed);

}  // namespace gateline::pipeline
