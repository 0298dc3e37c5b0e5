#pragma once

#include <array>
#include <memory>
#include <optional>

#include "realtime/message.h"
#include "realtime/schedule.h"

namespace gateline::realtime {

/// Reads YYYYMMDD.
std::optional<Date> date_in(std::string_view text);

/// Where an entity stands in the timetables.
struct Placement {
  std::optional<Date> service_date;
  bool is_inferred = false;
  /// The version that it is checked against, and its trip there. Either may be null.
  const Schedule* schedule = nullptr;
  const Schedule::Trip* trip = nullptr;
};

/// The service days that a snapshot may speak of, each with the version that is in force on it.
struct ServiceDays {
  struct Day {
    Date date;
    PosixTime start;
    /// Null if none is in force.
    std::shared_ptr<const Schedule> schedule;
  };
  static constexpr std::size_t kToday = 2;

  /// The snapshot's local date, two days before it and one after.
  std::array<Day, 4> days;

  /// That of the snapshot's date or, if there is none, of the day before, whose last trips may still run.
  [[nodiscard]] const Schedule* current() const;
  /// `seen` is a time at which the trip would be under way if it were on time. Without a `start_date`, the
  /// schedules must have their stop times.
  [[nodiscard]] Placement place(const Text& trip_id, std::optional<Date> start_date, PosixTime seen) const;
};

}  // namespace gateline::realtime
