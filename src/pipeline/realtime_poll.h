#pragma once

#include <span>
#include <stop_token>

#include "pipeline/run_all.h"

namespace gateline::pipeline {

/// Whether it is a realtime feed with one URL, and so is for poll_realtime().
bool is_polled(const FeedConfig& feed);

/// Polls the feeds once, or with `watch` on fixed ticks until stopped, and commits all that it has before it returns.
/// Each commit is a result for the listener, and so is a feed that cannot be polled.
void poll_realtime(lake::Store& store, std::span<const FeedConfig> feeds, bool watch, const std::stop_token& stop,
                   const RunListener& listener);

}  // namespace gateline::pipeline
