#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "base/result.h"

namespace gateline::pipeline {

class Section;

/// [feeds.TAPS.align]
struct AlignConfig {
  std::string schedule, positions, devices;
  /// In seconds and metres; the defaults are those of fares::Limits.
  std::optional<std::int32_t> window, schedule_window;
  std::optional<double> radius;
};

/// [feeds.TAPS.reconcile]
struct ReconcileConfig {
  std::string settlements, timezone;
  /// Of the records that name none.
  std::string currency;
  /// Seconds after midnight.
  std::int32_t day_starts = 0;
  /// In units of fares::kScale.
  std::int64_t tolerance = 0;
  std::optional<std::int32_t> lag_days;
  bool allow_other_day = false;
  /// A path for the CSV file, or empty.
  std::string open_items;
};

/// The steps that follow a feed of taps in `gateline run`.
struct FareSteps {
  std::optional<AlignConfig> align;
  std::optional<ReconcileConfig> reconcile;

  [[nodiscard]] bool any() const { return align || reconcile; }
};

inline constexpr std::int32_t kMostWindowSeconds = 3600, kMostRadiusMetres = 5000, kMostLagDays = 365;

/// Reads the tables `align` and `reconcile` of a record feed.
Result<FareSteps> read_fare_steps(Section& feed);

/// Takes an amount that is not negative, such as 0.05.
Result<std::int64_t> make_tolerance(std::string_view amount);
/// Takes a time of day, such as 03:00.
Result<std::int32_t> make_day_start(std::string_view clock);

}  // namespace gateline::pipeline
