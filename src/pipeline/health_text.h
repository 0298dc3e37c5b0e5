#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "pipeline/health_status.h"

/// What `gateline status` shows.
namespace gateline::pipeline {

/// A table of the feeds, then what is wrong with each that is not well.
std::string status_text(std::span<const FeedStatus> feeds, Instant now, bool colour);
/// The line of `--format json`.
std::string status_json(const FeedStatus& feed, Instant now);
/// The health page. `lake` is the name to show.
std::string status_html(std::span<const FeedStatus> feeds, Instant now, std::string_view lake);

/// "never run"
std::string spoken(State state);
/// "2 of 200 feeds need attention"
std::string headline(std::span<const FeedStatus> feeds, Instant now);
/// What is wrong, in a line; empty for a feed that is ok or retired.
std::string trouble_of(const FeedStatus& feed, Instant now);
/// "3 h ago" or "never"
std::string ago(std::optional<Instant> time, Instant now);
/// "0%", "<0.01%" or "12.50%"; "-" where there was nothing to count.
std::string percent(std::optional<double> share);

}  // namespace gateline::pipeline
