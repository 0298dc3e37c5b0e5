/// The rules of trip descriptors, and of the alerts that hold them.
#include <algorithm>

#include "realtime/checker.h"
#include "table/scalars.h"

namespace gateline::realtime {
namespace {

/// Later starts are believed only if the timetable has them.
constexpr std::int32_t kLatestStart = 30 * 3600 - 1;

/// Reads H:MM:SS or HH:MM:SS.
std::optional<std::int32_t> seconds_in(std::string_view text) {
  if (text.size() != 7 && text.size() != 8) return std::nullopt;
  // The parser reads eight bytes.
  std::array<char, 8> padded{};
  std::int32_t seconds = 0;
  if (!parse_service_time({padded.data(), text.copy(padded.data(), padded.size())}, seconds)) return std::nullopt;
  return seconds;
}

bool starts_a_run(const Schedule::Window& window, std::int32_t start) {
  return start >= window.start && start < window.end && (start - window.start) % window.headway == 0;
}

}  // namespace

void Checker::check_descriptor(const TripDescriptor& trip, const Schedule* schedule, const Schedule::Trip* scheduled) {
  // The spec has a modified trip leave all the other fields out.
  if (trip.affected_trip_id) return;
  if (!trip.trip_id) out_.add("W006", "route_id is '{}'", trip.route_id.value_or(""));
  if (!trip.schedule_relationship) out_.add("W009", "trip '{}' has none", trip.trip_id.value_or(""));
  if (scheduled == nullptr || !trip.route_id) return;
  const std::int32_t route = schedule->routes.find(*trip.route_id);
  if (route != kNone && route != scheduled->route)
    out_.add("E035", "trip {} is on route {}, not {}", *trip.trip_id, schedule->routes[scheduled->route],
             *trip.route_id);
}

void Checker::check_trip(const TripDescriptor& trip, const VehicleDescriptor& vehicle, const Placement& placement) {
  if (is_blank(vehicle.id)) out_.add("W002", "the trip is '{}'", trip.trip_id.value_or(""));
  if (!trip.is_given) return;
  check_descriptor(trip, placement.schedule, trip.trip_id ? placement.trip : nullptr);
  if (trip.start_date && !date_in(*trip.start_date)) out_.add("E021", "start_date is '{}'", *trip.start_date);
  if (trip.start_time) {
    const std::optional<std::int32_t> start = seconds_in(*trip.start_time);
    const std::int32_t end = placement.trip != nullptr ? placement.schedule->times_of(*placement.trip).end : 0;
    if (!start || *start > std::max(kLatestStart, end)) out_.add("E020", "start_time is '{}'", *trip.start_time);
  }
  if (placement.schedule != nullptr) check_against_timetable(trip, vehicle, placement);
}

void Checker::check_against_timetable(const TripDescriptor& trip, const VehicleDescriptor& vehicle,
                                      const Placement& placement) {
  if (!is_blank(trip.route_id) && placement.schedule->routes.find(*trip.route_id) == kNone)
    out_.add("E004", "route_id is '{}'", *trip.route_id);
  const std::string_view id = trip.trip_id.value_or(trip.affected_trip_id.value_or(""));
  const bool is_copy = trip.schedule_relationship == "DUPLICATED";
  if (placement.trip == nullptr) {
    // The position of a copy has the copy's own ID, and its update that of the trip that was copied.
    const bool is_named = out_.part == kUpdates ? trip.trip_id || trip.affected_trip_id : !id.empty() && !is_copy;
    if (is_named && !trip.is_new()) out_.add("E003", "trip_id is '{}'", id);
    return;
  }
  if (!trip.trip_id) return;
  const Schedule::Trip& scheduled = *placement.trip;
  if (trip.is_new()) out_.add("E016", "trip {} is {}", id, *trip.schedule_relationship);
  if (trip.direction_id && *trip.direction_id != scheduled.direction) {
    out_.add("E024", "trip {} has direction_id {}, and in the timetable {}", id, *trip.direction_id,
             scheduled.direction == kNone ? "none" : std::to_string(scheduled.direction));
  }

  const std::optional<std::int32_t> start = trip.start_time.and_then(seconds_in);
  if (scheduled.windows.empty()) {
    const std::int32_t due = start && !is_copy ? placement.schedule->times_of(scheduled).first_arrival : kNone;
    if (due != kNone && due != start)
      out_.add("E023", "trip {} starts at {}, not {}", id, ServiceTime{due}.text(), *trip.start_time);
  } else if (std::ranges::all_of(scheduled.windows, &Schedule::Window::is_exact)) {
    const auto fits = [&](const Schedule::Window& window) { return start && starts_a_run(window, *start); };
    if (!is_copy && std::ranges::none_of(scheduled.windows, fits))
      out_.add("E019", "trip {} has start_time '{}'", id, trip.start_time.value_or(""));
  } else {
    if (!trip.start_date) out_.add("E006", "trip {} has no start_date", id);
    if (!trip.start_time) out_.add("E006", "trip {} has no start_time", id);
    if (trip.schedule_relationship.value_or("UNSCHEDULED") != "UNSCHEDULED")
      out_.add("E013", "trip {} is {}", id, *trip.schedule_relationship);
    if (is_blank(vehicle.id)) out_.add("W005", "the trip is {}", id);
  }
}

void Checker::check_selector(const EntitySelector& selector, const Schedule* schedule) {
  const TripDescriptor& trip = selector.trip;
  if (!selector.agency_id && !selector.route_id && !selector.route_type && !selector.stop_id && !trip.trip_id &&
      !trip.route_id && !trip.affected_trip_id)
    out_.add("E033", "it has none of the fields that select");
  if (selector.route_id && trip.route_id && selector.route_id != trip.route_id)
    out_.add("E031", "route_id is {}, and trip.route_id {}", *selector.route_id, *trip.route_id);
  const Schedule::Trip* const scheduled = schedule != nullptr && trip.trip_id ? schedule->trip(*trip.trip_id) : nullptr;
  if (trip.is_given) check_descriptor(trip, schedule, scheduled);
  if (schedule == nullptr) return;
  if (selector.agency_id && schedule->agencies.find(*selector.agency_id) == kNone)
    out_.add("E034", "agency_id is '{}'", *selector.agency_id);
  if (selector.stop_id) check_stop(*selector.stop_id, schedule->stops.find(*selector.stop_id), *schedule);
  if (scheduled != nullptr && selector.route_id && *selector.route_id != schedule->routes[scheduled->route])
    out_.add("E030", "trip {} is on route {}, not {}", *trip.trip_id, schedule->routes[scheduled->route],
             *selector.route_id);
}

void Checker::check_alert(Alert& alert, const Schedule* schedule) {
  if (alert.informed_entities.empty()) out_.add("E032", "it informs nobody");
  for (const EntitySelector& selector : alert.informed_entities) check_selector(selector, schedule);
  for (std::size_t kind = 0; kind < alert.periods.size(); ++kind) {
    for (std::size_t at = 0; TimeRange& period : alert.periods[kind]) {
      for (const auto& [time, name] : {std::pair{&period.start, "start"}, std::pair{&period.end, "end"}}) {
        // Feeds write "until further notice" as a year such as 2999.
        if (!*time || (*time)->is_plausible() || ((*time)->is_storable() && (*time)->seconds > 4'000'000'000)) continue;
        reject_time(*time, formatted("{}[{}].{}", Alert::kPeriods[kind], at, name), bytes_);
      }
      ++at;
    }
  }
}

}  // namespace gateline::realtime
