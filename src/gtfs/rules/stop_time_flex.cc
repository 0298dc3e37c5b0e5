#include <algorithm>
#include <array>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/common.h"
#include "gtfs/rules/listings.h"
#include "gtfs/rules/ongoing.h"
#include "gtfs/rules/streamed.h"
#include "gtfs/rules/zones.h"
#include "gtfs/schema_rules.h"

/// Stop times of on-demand service, which have a zone or group for a stop and a window for a time.
namespace gateline::gtfs {
namespace {

using Call = Row<kStopTimes>;
constexpr Name<kStopTimes, time_kind> kStart = "start_pickup_drop_off_window";
constexpr Name<kStopTimes, time_kind> kEnd = "end_pickup_drop_off_window";
constexpr std::array<Name<kStopTimes>, 3> kPlaces{"stop_id", "location_group_id", "location_id"};

enum Boarding : std::int8_t { kRegular, kNotAvailable, kByPhone, kByDriver };

bool has_windows(const RowRange<kStopTimes>& calls) {
  return any_cell(calls, kStart, CellState::filled) || any_cell(calls, kEnd, CellState::filled);
}
bool has_window(Call call) { return call.has(kStart) || call.has(kEnd); }
std::optional<ServiceTime> given(Call call, Name<kStopTimes, time_kind> field) {
  return call.if_filled(field, call.time(field));
}

constexpr Rule kSeveralPlaces =
    error("forbidden_geography_id", Domain::referential, Loss::trip, Reason::conflict,
          "csvRowNumber,stopId,locationGroupId,locationId",
          "A stop time names more than one of a stop, a location group and a zone.", "Keep one of the three.");
constexpr Rule kDistanceInZone =
    error("forbidden_shape_dist_traveled", Domain::spatial, Loss::cell, Reason::conflict,
          "csvRowNumber,tripId,locationGroupId,locationId,shapeDistTraveled",
          "A stop time in a zone or location group has a shape_dist_traveled, though it is no one point of the shape.",
          "Leave shape_dist_traveled blank.");

bool has_more_than_stops(const RowRange<kStopTimes>& calls) {
  return any_cell(calls, "stop_id", CellState::blank) || any_cell(calls, "location_group_id", CellState::filled) ||
         any_cell(calls, "location_id", CellState::filled);
}

void check_places(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  for (const Call call : trip) {
    const auto id = [&](Name<kStopTimes> field) { return call.if_filled(field, call.text(field)); };
    const auto places = std::ranges::count_if(kPlaces, [&](auto field) { return call.has(field); });
    if (places > 1) {
      out.add<kSeveralPlaces>(call.at(), call.line(), id("stop_id"), id("location_group_id"), id("location_id"));
    } else if (std::ranges::all_of(kPlaces, [&](auto field) { return call.blank(field); })) {
      out.add<kMissingRequiredField>(call.at("stop_id"), kStopTimes.file, call.line(), "stop_id");
    }
    if (places > 0 && call.blank("stop_id") && call.has("shape_dist_traveled")) {
      out.add<kDistanceInZone>(call.at("shape_dist_traveled"), call.line(), trip.id, call.text("location_group_id"),
                               call.text("location_id"), call.real("shape_dist_traveled"));
    }
  }
}

constexpr std::string_view kWindowSample = "csvRowNumber,startPickupDropOffWindow,endPickupDropOffWindow";
constexpr Rule kTimeAndWindow =
    error("forbidden_arrival_or_departure_time", Domain::temporal, Loss::trip, Reason::conflict,
          "csvRowNumber,arrivalTime,departureTime,startPickupDropOffWindow,endPickupDropOffWindow",
          "A stop time has both a fixed time and a window for pickup and drop-off.",
          "Keep the times for a scheduled stop, or the window for one on demand.");
constexpr Rule kHalfWindow =
    error("missing_pickup_or_drop_off_window", Domain::temporal, Loss::trip, Reason::missing_field, kWindowSample,
          "A window for pickup and drop-off has only one of its ends.", "Give both its start and its end.");
constexpr Rule kEmptyWindow =
    error("invalid_pickup_drop_off_window", Domain::temporal, Loss::trip, Reason::bad_timestamp, kWindowSample,
          "A window for pickup and drop-off does not end after it starts.",
          "Correct or swap the two times. After midnight, times count on: 25:10:00.");
constexpr Rule kPickupType =
    error("forbidden_pickup_type", Domain::format, Loss::nothing, Reason::conflict, kWindowSample,
          "A stop time has a window, but its pickup_type is regular (0 or blank) or arranged with the driver (3).",
          "Set pickup_type to 2 if riders book, or to 1 if nobody is picked up.");
constexpr Rule kDropOffType =
    error("forbidden_drop_off_type", Domain::format, Loss::nothing, Reason::conflict, kWindowSample,
          "A stop time has a window, but its drop_off_type is regular (0 or blank).",
          "Set drop_off_type to 2 or 3, or to 1 if nobody is dropped off.");
constexpr Rule kLoneCall = error("missing_stop_times_record", Domain::referential, Loss::nothing, Reason::missing_field,
                                 "csvRowNumber,tripId,locationGroupId,locationId",
                                 "An on-demand trip has a single stop time. Travel within one zone or group takes two.",
                                 "Write the zone or group twice: once for the pickup and once for the drop-off.");

void check_windows(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  for (const Call call : trip) {
    if (!has_window(call)) continue;
    const std::optional start = given(call, kStart), end = given(call, kEnd);
    if (call.has("arrival_time") || call.has("departure_time")) {
      out.add<kTimeAndWindow>(call.at(), call.line(), given(call, "arrival_time"), given(call, "departure_time"), start,
                              end);
    }
    if (call.blank(kStart) || call.blank(kEnd)) {
      out.add<kHalfWindow>(call.at(start ? kEnd : kStart), call.line(), start, end);
    } else if (start && end && *start >= *end) {
      out.add<kEmptyWindow>(call.at(kEnd), call.line(), start, end);
    }
    const int pickup = choice(call, "pickup_type"), drop_off = choice(call, "drop_off_type");
    if (pickup == kRegular || pickup == kByDriver) {
      out.add<kPickupType>(call.at("pickup_type"), call.line(), call.time(kStart), call.time(kEnd));
    }
    if (drop_off == kRegular) {
      out.add<kDropOffType>(call.at("drop_off_type"), call.line(), call.time(kStart), call.time(kEnd));
    }
    if (trip.size() == 1 && start && end && pickup == kByPhone && drop_off == kByPhone) {
      out.add<kLoneCall>(call.at(), call.line(), trip.id, call.text("location_group_id"), call.text("location_id"));
    }
  }
}

constexpr Rule kMissingBookingRule =
    warning("missing_pickup_drop_off_booking_rule_id", Domain::referential, "csvRowNumber,pickupType,dropOffType",
            "Riders must book this pickup or drop-off, but no booking rule says how.",
            "Fill in pickup_booking_rule_id or drop_off_booking_rule_id.");

std::optional<std::string_view> boarding_name(Call call, Name<kStopTimes, integer_kind> field) {
  constexpr std::array<std::string_view, 4> kNames{"REGULAR", "NOT_AVAILABLE", "MUST_PHONE", "ON_REQUEST_TO_DRIVER"};
  const int type = choice(call, field);
  return call.if_filled(field, type < 0 ? "UNRECOGNIZED" : kNames[type]);
}

void check_booking(const Feed& feed, const Trip& trip, Findings& out) {
  if (feed.rows<kBookingRules>().absent()) return;
  for (const Call call : trip) {
    const auto check = [&](Name<kStopTimes, integer_kind> type, Name<kStopTimes> window, Name<kStopTimes> rule) {
      if (call.integer(type) != kByPhone || !call.has(window) || !call.blank(rule)) return;
      out.add<kMissingBookingRule>(call.at(rule), call.line(), boarding_name(call, "pickup_type"),
                                   boarding_name(call, "drop_off_type"));
    };
    check("pickup_type", kStart, "pickup_booking_rule_id");
    check("drop_off_type", kEnd, "drop_off_booking_rule_id");
  }
}

constexpr Rule kContinuousWithWindow =
    error("forbidden_continuous_pickup_drop_off", Domain::format, Loss::nothing, Reason::conflict,
          "routeCsvRowNumber,tripId,stopTimeCsvRowNumber,startPickupDropOffWindow,endPickupDropOffWindow",
          "A route lets riders on or off anywhere along its way, but one of its trips has pickup and drop-off windows.",
          "Leave the route's continuous_pickup and continuous_drop_off blank, or move the trip to another route.");

void check_continuous(const Feed& feed, const Trip& trip, Findings& out) {
  const View trips = feed.rows<kTrips>();
  const View routes = feed.rows<kRoutes>();
  for_each_listing(trips.index("trip_id"), trip.trip, [&](std::int32_t row) {
    for_each_listing(routes.index("route_id"), trips[row].parent("route_id"), [&](std::int32_t at) {
      const Row route = routes[at];
      const auto allows = [&](Name<kRoutes, integer_kind> field) {
        return route.has(field) && choice(route, field) != kNotAvailable && choice(route, field) != kUnlisted;
      };
      if (!allows("continuous_pickup") && !allows("continuous_drop_off")) return;
      for (const Call call : trip | std::views::filter(has_window)) {
        out.add<kContinuousWithWindow>(call.at(), route.line(), trip.id, call.line(), call.time(kStart),
                                       call.time(kEnd));
      }
    });
  });
}

constexpr Rule kOverlappingZones = error(
    "overlapping_zone_and_pickup_drop_off_window", Domain::spatial, Loss::nothing, Reason::conflict,
    "tripId,stopSequence1,locationId1,startPickupDropOffWindow1,endPickupDropOffWindow1,stopSequence2,locationId2,"
    "startPickupDropOffWindow2,endPickupDropOffWindow2",
    "A trip serves two overlapping zones at the same time and in the same way, so it is unclear which applies.",
    "Separate the zones or their windows, or merge the zones into one.");

void report_zones(const Trip& trip, Call one, Call other, Findings& out) {
  if (one.index() > other.index()) std::swap(one, other);
  out.add<kOverlappingZones>(other.at("location_id"), trip.id, one.integer("stop_sequence"), one.text("location_id"),
                             one.time(kStart), one.time(kEnd), other.integer("stop_sequence"),
                             other.text("location_id"), other.time(kStart), other.time(kEnd));
}

void check_zones(const Zones& zones, const Trip& trip, Findings& out) {
  auto calls =
      std::ranges::to<std::vector>(trip | std::views::filter([](Call call) {
                                     return call.has(kStart) && call.has(kEnd) && call.parent("location_id") != kNone &&
                                            choice(call, "pickup_type") >= 0 && choice(call, "drop_off_type") >= 0;
                                   }));
  std::ranges::sort(calls, {}, [](Call call) { return std::pair{call.time(kStart), call.time(kEnd)}; });
  // A lane has the calls with one zone and the same two types, so that they overlap a later call all or none.
  Ongoing ongoing;
  std::size_t samples = 0;
  for (const auto [at, call] : std::views::enumerate(calls)) {
    const std::int32_t zone = call.parent("location_id");
    const int pickup = call.integer("pickup_type"), drop_off = call.integer("drop_off_type");
    for (const Ongoing::Lane& lane : ongoing.after(call.time(kStart).seconds)) {
      const Call like = calls[lane.spans.front().item];
      if (like.parent("location_id") == zone || !zones.overlap(like.parent("location_id"), zone)) continue;
      if (like.integer("pickup_type") != pickup && like.integer("drop_off_type") != drop_off) continue;
      if (call.time(kEnd) < call.time(kStart)) {
        // A window that runs backwards meets only those that start before its end.
        for (const Ongoing::Span& span : lane.spans) {
          if (calls[span.item].time(kStart) < call.time(kEnd)) report_zones(trip, calls[span.item], call, out);
        }
        continue;
      }
      const std::size_t sampled = std::min(lane.spans.size(), Notice::kMostSamples - samples);
      for (const Ongoing::Span& span : std::span{lane.spans}.first(sampled))
        report_zones(trip, calls[span.item], call, out);
      samples += sampled;
      out.add_unsampled(kOverlappingZones, kStopTimes, lane.spans.size() - sampled);
    }
    constexpr int kTypes = kByDriver + 1;
    ongoing.add((zone * kTypes + pickup) * kTypes + drop_off, {call.time(kEnd).seconds, static_cast<std::int32_t>(at)});
  }
}

void start_zones(Context& context) {
  if (context.feed.rows<kLocations>().size() < 2) return;
  context.trips.emplace_back([&zones = context.shared<Zones>()](std::span<const Trip> trips, Findings& out) {
    for (const Trip& trip : trips) {
      if (has_windows(trip)) check_zones(zones, trip, out);
    }
  });
}

}  // namespace

Checks stop_time_flex_checks() {
  return {
      {{&kMissingRequiredField, &kSeveralPlaces, &kDistanceInZone},
       {&kStopTimes},
       on_each_trip_if<has_more_than_stops, check_places>},
      {{&kTimeAndWindow, &kHalfWindow, &kEmptyWindow, &kPickupType, &kDropOffType, &kLoneCall},
       {&kStopTimes},
       on_each_trip_if<has_windows, check_windows>},
      {{&kMissingBookingRule}, {&kStopTimes, &kBookingRules}, on_each_trip_if<has_windows, check_booking>},
      {{&kContinuousWithWindow}, {&kRoutes, &kTrips, &kStopTimes}, on_each_trip_if<has_windows, check_continuous>},
      {{&kOverlappingZones}, {&kStopTimes, &kLocations}, start_zones},
  };
}

}  // namespace gateline::gtfs
