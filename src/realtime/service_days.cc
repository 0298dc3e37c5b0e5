#include "realtime/service_days.h"

#include <algorithm>
#include <limits>

namespace gateline::realtime {
namespace {

/// A day on which the calendar does not run a trip is taken only if it is this much nearer than one on which it does.
constexpr std::int64_t kOffCalendar = kSecondsPerDay / 2;

}  // namespace

std::optional<Date> date_in(std::string_view text) {
  // Nearly every entity has the date of the one before.
  thread_local std::uint64_t last_text = 0;
  thread_local std::optional<Date> last;
  if (text.size() != sizeof last_text) return std::nullopt;
  if (const auto bytes = load<std::uint64_t>(&text.front()); std::exchange(last_text, bytes) != bytes)
    last = Date::from_compact(text);
  return last;
}

const Schedule* ServiceDays::current() const {
  return (days[kToday].schedule ? days[kToday] : days[kToday - 1]).schedule.get();
}

Placement ServiceDays::place(const Text& trip_id, std::optional<Date> start_date, PosixTime seen) const {
  Placement placement{.service_date = start_date, .schedule = current()};
  if (placement.service_date) {
    const auto day = std::ranges::find(days, *placement.service_date, &Day::date);
    if (day != days.end() && day->schedule) placement.schedule = day->schedule.get();
  }
  if (placement.schedule == nullptr) return placement;
  if (trip_id) placement.trip = placement.schedule->trip(*trip_id);
  if (placement.service_date) return placement;

  placement.is_inferred = true;
  const Placement usual = placement;
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const Day& day : days) {
    if (!day.schedule || !trip_id) continue;
    const Schedule::Trip* const trip = day.schedule.get() == usual.schedule ? usual.trip : day.schedule->trip(*trip_id);
    const StopTimes::OfTrip times = trip != nullptr ? day.schedule->times_of(*trip) : StopTimes::OfTrip{};
    if (times.start == kNone) continue;
    const std::int64_t into = seen.seconds - day.start.seconds;
    const std::int64_t away = std::max({std::int64_t{0}, times.start - into, into - times.end});
    const std::int64_t doubt = away + (day.schedule->calendar.runs(trip->service, day.date) ? 0 : kOffCalendar);
    if (away > kSecondsPerDay / 2 || doubt > least) continue;
    // A trip of over 24 hours can be under way twice at once.
    placement = {doubt < least ? std::optional{day.date} : std::nullopt, true, day.schedule.get(), trip};
    least = doubt;
  }
  if (least != std::numeric_limits<std::int64_t>::max()) return placement;

  // Without a trip to go by, the date is certain only once the trips of the day before have ended.
  for (std::size_t at = 1; at < days.size(); ++at) {
    const std::int64_t into = seen.seconds - days[at].start.seconds;
    const Day& before = days[at - 1];
    const bool is_overlap =
        before.schedule && seen.seconds - before.start.seconds <= before.schedule->stop_times->last_end;
    if (into >= 0 && into < kSecondsPerDay + 3600)
      placement.service_date = is_overlap ? std::nullopt : std::optional{days[at].date};
  }
  return placement;
}

}  // namespace gateline::realtime
