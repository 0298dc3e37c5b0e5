#include "fares/match.h"

#include "fares/by_position.h"
#include "fares/by_schedule.h"

namespace gateline::fares {
namespace {

/// How many positions are at or before a time. The answer is most often at `hint` or just after.
std::uint32_t count_until(std::span<const Tracks::Position> positions, std::int32_t time, std::uint32_t hint) {
  constexpr std::uint32_t kSteps = 8;
  if (hint == 0 || positions[hint - 1].time <= time) {
    for (std::uint32_t at = hint; at < hint + kSteps; ++at) {
      if (at == positions.size() || positions[at].time > time) return at;
    }
  }
  return std::ranges::upper_bound(positions, time, {}, &Tracks::Position::time) - positions.begin();
}

Lack lack_of(const Clues& clues, const ServiceDay& day, std::int32_t vehicle) {
  if (!day.timetable->calendar) return Lack::no_timetable;
  if (day.stops[clues.stop] != kNone || clues.place.is_known()) return Lack::no_trip_near;
  if (clues.stop != kNone) return Lack::unknown_stop;
  return vehicle == kNone ? Lack::unknown_device : Lack::no_position;
}

}  // namespace

const ServiceDay& Service::calendar_day(std::int64_t time) const {
  const auto found = std::ranges::find_if(days, [&](const ServiceDay& day) { return day.calendar_day.holds(time); });
  GL_ASSERT(found != days.end());
  return *found;
}

Service::Run Service::run_of(const Tracks::Duty& duty, std::int64_t seen, std::int64_t time) const {
  const auto run_on = [&](const ServiceDay& day) {
    const std::int32_t key = day.trips[duty.trip];
    return Run{&day, key == kNone ? nullptr : &day.timetable->trips[key], key};
  };
  // In hours by which a run could be off its times and be as likely. The wrong day is off by nearly 24, so the
  // timetable overrules a feed that gives the calendar's date after midnight.
  const auto doubt = [&](const Run& run) -> std::int64_t {
    const ServiceDay& day = *run.day;
    const std::int64_t unstated = duty.date && *duty.date != day.date ? 4 * kHour : 0;
    if (run.trip == nullptr || run.trip->pattern == kNone)
      return unstated + std::int64_t{day.calendar_day.holds(seen) ? 12 : 13} * kHour;
    const auto off = std::max<std::int64_t>({0, day.start + run.trip->begin - seen, seen - day.start - run.trip->end});
    return unstated + off + (day.runs(*run.trip) ? 0 : 8 * kHour);
  };
  Run best;
  for (const ServiceDay& day : days) {
    if (!day.interval.holds(time)) continue;
    if (const Run run = run_on(day); best.day == nullptr || doubt(run) < doubt(best)) best = run;
  }
  return best;
}

Match Matcher::match(const Tap& tap) {
  const DeviceMap::Mount mount = service_.devices.at(tap.device, tap.micros);
  const bool is_gate = mount.vehicle == kNone && mount.stop != kNone;
  const std::int32_t vehicle = mount.vehicle != kNone || is_gate ? mount.vehicle : tap.vehicle;
  const Tracks& tracks = service_.tracks;
  Clues clues{seconds_of(tap.micros), is_gate ? mount.stop : tap.stop, tap.place, &tracks.by_vehicle[vehicle]};
  // A vendor's own numbers for vehicles contradict nothing.
  const bool is_disputed =
      mount.is_disputed || (tap.vehicle != vehicle && !tracks.by_vehicle[tap.vehicle].positions.empty());

  Match match{.vehicle = vehicle, .is_ambiguous = is_disputed};
  if (!clues.track->positions.empty()) {
    std::uint32_t& cursor = cursors_.set(vehicle);
    cursor = count_until(clues.track->positions, static_cast<std::int32_t>(clues.time - tracks.origin), cursor);
    if (match_by_position(service_, cursor, clues, match)) return match;
  }

  const ServiceDay& day = service_.calendar_day(clues.time);
  const std::int32_t stop = day.stops[clues.stop];
  const bool is_fixed = is_gate || (vehicle == kNone && stop != kNone && day.timetable->stops[stop].is_station);
  if (!is_fixed && match_by_schedule(service_, clues, match)) return match;
  match.date = day.date;
  match.stop = stop;
  if (is_fixed && stop != kNone) {
    match.method = Method::stop;
  } else {
    if (is_gate) clues.place = {};
    match.lack = lack_of(clues, day, vehicle);
  }
  return match;
}

}  // namespace gateline::fares
