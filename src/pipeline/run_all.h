#pragma once

#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "lake/store.h"
#include "pipeline/config.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

struct RunRequest {
  std::vector<FeedConfig> feeds;
  bool watch = false;
  /// Whether alignment and reconciliation follow the feeds.
  bool steps = true;
  std::optional<Date> from, to;
};

/// Any thread may call these, at the same time.
struct RunListener {
  std::function<void(const Summary&, std::span<const Notice>)> result;
  /// A failure that is no feed's.
  std::function<void(const Error&)> failure;
  std::function<void(std::string_view)> remark;
};

/// Runs the feeds side by side, then the steps that follow them; with `watch`, again and again until stopped. It
/// fails only if it cannot begin.
Result<> run_all(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
                 const RunListener& listener);

}  // namespace gateline::pipeline
