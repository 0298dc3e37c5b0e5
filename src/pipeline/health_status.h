#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/health.h"
#include "pipeline/metrics_marks.h"

namespace gateline::pipeline {

/// A feed is in the first state that fits. An expired one is fetched as it should be, but its timetable has ended. A
/// retired one was fetched once, and has left the config.
enum class State : std::uint8_t { failing, stale, never_run, expired, ok, retired };
inline constexpr std::array kStates{State::failing, State::stale, State::never_run,
                                    State::expired, State::ok,    State::retired};

std::string_view name_of(State state);

/// Never negative, although the clocks of two machines may differ.
inline std::int64_t seconds_since(Instant time, Instant now) {
  return std::max<std::int64_t>(0, now.millis_since(time) / 1000);
}

/// What the lake holds about a feed, and what the config expects of it.
struct FeedStatus {
  std::string id;
  /// gtfs, gtfs-rt or a contract's name; empty if neither the lake nor the config says.
  std::string kind;
  Health health;
  StoredMetrics metrics;
  /// Why its last commit cannot be read.
  std::string damage;
  bool is_retired = false;
  /// Whether the config says where to fetch it, or how fresh it must be.
  bool is_awaited = false;
  /// How old fresh_at() may grow.
  std::optional<std::chrono::seconds> stale_after;

  /// Whether data that stays the same is still good, as a timetable or a list of service alerts is.
  [[nodiscard]] bool is_reference() const {
    return kind == "gtfs" || kind == "devices" || (kind == "gtfs-rt" && !health.has_vehicles);
  }
  /// The last success for reference data, and the last new data for the rest; failing that, the first run.
  [[nodiscard]] std::optional<Instant> fresh_at() const;
  /// The days from today, in UTC, to the timetable's last; negative once it has expired.
  [[nodiscard]] std::optional<std::int32_t> days_left(Instant now) const;
  [[nodiscard]] bool is_overdue(Instant now) const;
  [[nodiscard]] State state(Instant now) const;
  [[nodiscard]] bool needs_attention(Instant now) const;
  /// For a timetable, the last input that was judged. For the rest, today's and yesterday's runs, or that input if
  /// they had no new records.
  [[nodiscard]] Counts recent(Instant now) const;
};

/// The feeds that the lake has or the config names, sorted.
Result<std::vector<std::string>> known_feeds(lake::Store& store, const Config& config);

/// Reads each feed's last commit, and waits for no lock.
Result<std::vector<FeedStatus>> read_statuses(lake::Store& store, const Config& config,
                                              std::span<const std::string> feed_ids);

}  // namespace gateline::pipeline
