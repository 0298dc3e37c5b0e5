#pragma once

#include <optional>
#include <vector>

#include "base/time.h"
#include "lake/store.h"
#include "pipeline/config.h"
#include "pipeline/run_budget.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

/// Aligns and reconciles a feed's taps, as far as its config asks: for the given days, or with neither for those that
/// have changed. There is a summary for each step, under the ID FEED:align or FEED:reconcile. A variance is `blocked`.
std::vector<Summary> run_fare_steps(lake::Store& store, const Config& config, const FeedConfig& taps,
                                    std::optional<Date> from, std::optional<Date> to, const Admit& admit);

}  // namespace gateline::pipeline
