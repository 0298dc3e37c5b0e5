#include "fares/service_day.h"

namespace gateline::fares {

Interval ServiceDay::interval_of(Date date, const Zone& zone, std::int32_t latest) {
  const std::int64_t start = zone.service_day_start(date).seconds();
  const std::int64_t end = std::max(zone.at(date + 1).seconds(), start + latest) + std::int64_t{3} * kHour;
  // The limit leaves room for the earliest that a later day can begin.
  return {std::min(start, zone.at(date).seconds()) - kHour,
          std::min(end, start + std::int64_t{24 * kMostOverhang + 20} * kHour)};
}

ServiceDay::ServiceDay(Date day, const Zone& zone, std::shared_ptr<const Timetable> in_force)
    : date(day),
      timetable(std::move(in_force)),
      start(zone.service_day_start(day).seconds()),
      calendar_day{zone.at(day).seconds(), zone.at(day + 1).seconds()},
      interval(interval_of(day, zone, timetable->latest)),
      by_pattern(timetable->patterns.size()) {
  for (std::int32_t key = 0; key < std::ssize(timetable->trips); ++key) {
    const Timetable::Trip& trip = timetable->trips[key];
    if (trip.pattern == kNone || !runs(trip)) continue;
    Line& line = by_pattern[trip.pattern];
    const auto add = [&](const Timetable::Departures& departures) {
      line.departures.push_back(departures);
      line.reach = std::max(line.reach, departures.last - departures.first + timetable->duration(trip));
      if (trip.block != kNone) by_block.set(trip.block).push_back(departures);
    };
    if (trip.frequencies.empty()) add({key, trip.begin, trip.begin});
    std::ranges::for_each(trip.frequencies, add);
  }
  for (Line& line : by_pattern) std::ranges::stable_sort(line.departures, {}, &Timetable::Departures::first);
}

void ServiceDay::learn(Vocabulary& names) {
  for (std::int32_t stop = 0; stop < timetable->stop_ids.size(); ++stop)
    stops.set(names.stops.key(timetable->stop_ids.text(stop))) = stop;
  for (std::int32_t key = 0; key < names.trips.size(); ++key)
    trips.set(key) = timetable->trip_ids.find(names.trips.text(key));
  for (std::int32_t key = 0; key < names.routes.size(); ++key)
    routes.set(key) = timetable->route_ids.find(names.routes.text(key));
}

}  // namespace gateline::fares
