#pragma once

#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "gtfs/check.h"

namespace gateline::gtfs {

inline constexpr std::array<Name<kCalendar, integer_kind>, 7> kWeekdays{"monday", "tuesday",  "wednesday", "thursday",
                                                                        "friday", "saturday", "sunday"};

/// Dates from `first` to `last` that follow one weekly pattern. Both ends are active.
struct DateRun {
  Date first, last;
  /// Bit 0 is Monday.
  std::uint8_t weekdays;
};

/// Dates from `first` to `last` on which a count depends only on the day of the week.
struct WeeklyCounts {
  Date first, last;
  /// From Monday. It is 0 for a day of the week that the dates do not include.
  std::array<std::int64_t, 7> by_weekday;

  [[nodiscard]] std::int64_t on(Date date) const { return by_weekday[date.weekday()]; }
};

/// When each service runs. Its size follows the number of rows, not of days. Safe to read from any thread.
///
/// A service is numbered as trips.service_id resolves: by its first row in calendar.txt, or else by its first row
/// in calendar_dates.txt, counted on from the end of calendar.txt. kNone is a service without dates.
class Services {
 public:
  /// How to read rows that contradict each other. The canonical validator does it both ways, each for some codes.
  enum class Reading : std::uint8_t {
    /// A service's last calendar row stands, and an exception that is not an addition removes its date for good.
    strict,
    /// Its calendar rows add up, and the last listed exception for a date stands.
    cumulative,
  };

  explicit Services(Context& context) : Services(context.feed, Reading::strict) {}
  Services(const Feed& feed, Reading reading);

  static std::int32_t of(Row<kTrips> trip) { return trip.parent("service_id"); }

  /// One more than the greatest number of a service. A number that is no service's has no dates.
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(starts_.size()) - 1; }
  [[nodiscard]] std::string_view id(std::int32_t service) const;
  /// In order, and not overlapping.
  [[nodiscard]] std::span<const DateRun> dates(std::int32_t service) const {
    if (service == kNone) return {};
    return {runs_.begin() + starts_[service], runs_.begin() + starts_[service + 1]};
  }

  /// Takes time in proportion to the runs of the two, so remember the answer if it is asked often.
  [[nodiscard]] std::optional<Date> first_shared_date(std::int32_t one, std::int32_t other) const;

  /// The services that have both trips and dates, in order.
  [[nodiscard]] std::vector<std::int32_t> in_use() const;
  /// The first and last date on which any trip runs.
  [[nodiscard]] std::optional<std::pair<Date, Date>> window() const;
  /// In order, and not overlapping; dates left out have no trips. A trip with frequencies counts once a departure.
  /// The canonical validator takes departures away for a frequency that ends before it starts, if `as_canonical`.
  [[nodiscard]] std::vector<WeeklyCounts> trips_per_date(bool as_canonical = false) const;

 private:
  const Feed* feed_;
  std::vector<DateRun> runs_;
  /// Where each service's runs begin.
  std::vector<std::uint32_t> starts_;
};

}  // namespace gateline::gtfs
