#pragma once

#include <memory>

#include "fares/stored.h"
#include "fares/timetable.h"
#include "fares/vocabulary.h"

namespace gateline::fares {

/// The trips that run on a date.
class ServiceDay {
 public:
  /// A trip's taps stay under its date for this many days after it at most.
  static constexpr std::int32_t kMostOverhang = 2;

  /// When a tap can belong to a date: from an hour before it until three after its last trip could end.
  static Interval interval_of(Date date, const Zone& zone, std::int32_t latest);

  ServiceDay(Date day, const Zone& zone, std::shared_ptr<const Timetable> in_force);

  /// Looks up the stops and trips that have been named so far, and names the timetable's own stops.
  void learn(Vocabulary& names);

  [[nodiscard]] bool runs(const Timetable::Trip& trip) const { return timetable->calendar->runs(trip.service, date); }

  struct Line {
    /// In order of first departure.
    std::vector<Timetable::Departures> departures;
    /// The longest time from one's first departure to its last arrival.
    std::int32_t reach = 0;
  };

  Date date;
  std::shared_ptr<const Timetable> timetable;
  /// Noon minus 12 hours.
  std::int64_t start;
  /// From midnight to midnight.
  Interval calendar_day;
  Interval interval;
  std::vector<Line> by_pattern;
  ByKey<std::vector<Timetable::Departures>> by_block;
  /// From the vocabulary's keys to the timetable's.
  ByKey<std::int32_t> stops{kNone}, trips{kNone}, routes{kNone};
};

}  // namespace gateline::fares
