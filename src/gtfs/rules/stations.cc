#include <vector>

#include "gtfs/rules/common.h"
#include "gtfs/rules/tables.h"

// How locations nest: stops, entrances and nodes in stations, and boarding areas in stops.
namespace gateline::gtfs {
namespace {

constexpr Rule kStationWithParent =
    error("station_with_parent_station", Domain::referential, Loss::cell, Reason::conflict,
          "csvRowNumber,stopId,stopName,parentStation", "A station has a parent, though stations do not nest.",
          "Leave parent_station blank, or correct location_type.");
constexpr Rule kMissingParent =
    error("location_without_parent_station", Domain::referential, Loss::row, Reason::missing_field,
          "csvRowNumber,stopId,stopName,locationType", "An entrance, generic node or boarding area has no parent.",
          "Name its station in parent_station, or its platform if it is a boarding area.");
constexpr Rule kPlatformWithoutStation =
    info("platform_without_parent_station", Domain::referential, "csvRowNumber,stopId,stopName",
         "A stop has a platform code but belongs to no station.", "Name its station in parent_station, if it has one.");
constexpr Rule kWrongParentType =
    error("wrong_parent_location_type", Domain::referential, Loss::cell, Reason::broken_reference,
          "csvRowNumber,stopId,stopName,locationType,parentCsvRowNumber,parentStation,parentStopName,"
          "parentLocationType,expectedLocationType",
          "A location's parent is of the wrong type.",
          "Put stops, entrances and generic nodes in a station (location_type 1), and boarding areas in a stop.");
constexpr Rule kUnusedStation =
    info("unused_station", Domain::referential, "csvRowNumber,stopId,stopName", "A station has no stops.",
         "Name it as the parent_station of its platforms, or remove it.");
constexpr Rule kParentWithoutTimezone =
    info("parent_station_missing_timezone", Domain::temporal,
         "csvRowNumber,stopId,stopTimezone,parentCsvRowNumber,parentStation",
         "A location has a time zone but its parent has none, and it is the parent's that counts.",
         "Set stop_timezone on the station.")
        .newer();

constexpr Rule misplaced_access(std::string_view code, std::string_view summary, std::string_view fix) {
  return error(code, Domain::format, Loss::cell, Reason::conflict,
               "csvRowNumber,stopId,stopName,stopAccess,locationType", summary, fix);
}

constexpr Rule kAccessOnWrongType =
    misplaced_access("stop_access_specified_for_incorrect_location",
                     "stop_access is set on a location that is not a stop or platform.", "Leave it blank.");
constexpr Rule kAccessWithoutStation = misplaced_access("stop_access_specified_for_stop_with_no_parent_station",
                                                        "stop_access is set on a stop that belongs to no station.",
                                                        "Leave it blank, or name the stop's parent_station.");

constexpr Rule far_from_parent(Severity severity, std::string_view code, double metres, std::string_view summary) {
  Rule rule =
      warning(code, Domain::spatial,
              "childStopId,childStopLat,childStopLon,parentStationId,parentStationLat,parentStationLon,distance",
              summary, "Check the coordinates of both, and that parent_station names the right station.");
  rule.severity = severity;
  return rule.newer().tunable(metres, "metres");
}

constexpr Rule kFarFromParent = far_from_parent(Severity::info, "child_stop_far_from_parent_station", 1'000,
                                                "A stop is more than 1 km from its station.");
constexpr Rule kTooFarFromParent = far_from_parent(Severity::warning, "child_stop_too_far_from_parent_station", 10'000,
                                                   "A stop is more than 10 km from its station.");

using Location = Row<kStops>;

void check_access(Location location, int type, Findings& out) {
  if (!location.has("stop_access") || (type == kStop && !location.blank("parent_station"))) return;
  constexpr std::array<std::string_view, 3> kNames{"UNRECOGNIZED", "ACCESSIBLE_VIA_PATHWAYS",
                                                   "NOT_ACCESSIBLE_VIA_PATHWAYS"};
  out.add(type == kStop ? kAccessWithoutStation : kAccessOnWrongType, location.at("stop_access"), location.line(),
          location.text("stop_id"), location.text("stop_name"), kNames[choice(location, "stop_access") - kUnlisted],
          location_type_name(type));
}

void check_need_for_parent(Location location, int type, Findings& out) {
  const auto report = [&](const Rule& rule, const auto&... more) {
    out.add(rule, on_map(location, "parent_station"), location.line(), location.text("stop_id"),
            location.text("stop_name"), more...);
  };
  if (type == kStation && location.has("parent_station")) report(kStationWithParent, location.text("parent_station"));
  if (!location.blank("parent_station")) return;
  if (type == kStop && location.has("platform_code")) report(kPlatformWithoutStation);
  if (type >= kEntrance) report(kMissingParent, type);
}

void check_parent(Location child, int type, Location parent, Findings& out) {
  const int expected = type == kBoardingArea ? kStop : kStation;
  if (const int actual = location_type(parent); type != kUnlisted && actual != kUnreadable && actual != expected) {
    out.add<kWrongParentType>(
        on_map(child, "parent_station").costing({Tier::p1, type == kStop ? Loss::cell : Loss::row}), child.line(),
        child.text("stop_id"), child.text("stop_name"), type, parent.line(), parent.text("stop_id"),
        parent.text("stop_name"), actual, expected);
  }
  if (child.has("stop_timezone") && parent.blank("stop_timezone")) {
    out.add<kParentWithoutTimezone>(child.at("stop_timezone"), child.line(), child.text("stop_id"),
                                    child.text("stop_timezone"), parent.line(), parent.text("stop_id"));
  }
}

void check_nesting(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  for (const Location location : stops) {
    const int type = location_type(location);
    if (type == kUnreadable) continue;
    check_access(location, type, out);
    check_need_for_parent(location, type, out);
    const auto parent = stops.get(location.parent("parent_station"));
    if (parent && type != kStation) check_parent(location, type, *parent, out);
  }
}

void check_use(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  const KeyIndex& by_id = stops.index("stop_id");
  std::vector<bool> settled(stops.size());
  for (const Location location : stops) {
    const int type = location_type(location);
    const std::int32_t parent = location.parent("parent_station");
    if (parent != kNone && (type == kStop || type == kUnreadable)) settled[parent] = true;
  }
  for (const Location location : stops) {
    const auto station = stops.get(by_id.first(location.index()));
    if (location_type(location) != kStation || !station || settled[station->index()]) continue;
    settled[station->index()] = true;
    out.add<kUnusedStation>(on_map(*station, "stop_id"), station->line(), station->text("stop_id"),
                            station->text("stop_name"));
  }
}

void check_distances(const Feed& feed, Findings& out) {
  const double far = out.threshold(kFarFromParent), too_far = out.threshold(kTooFarFromParent);
  const auto stops = feed.rows<kStops>();
  for (const Location stop : stops) {
    const auto station = stops.get(stop.parent("parent_station"));
    if (!station || location_type(stop) != kStop || location_type(*station) != kStation) continue;
    const auto here = credible_place_of(stop), there = credible_place_of(*station);
    if (!here || !there) continue;
    const double metres = metres_between(*here, *there);
    if (metres <= far && metres <= too_far) continue;
    out.add(metres > too_far ? kTooFarFromParent : kFarFromParent, on_map(stop, "parent_station"), stop.text("stop_id"),
            here->lat, here->lon, station->text("stop_id"), there->lat, there->lon, metres);
  }
}

}  // namespace

Checks station_checks() {
  return {
      {{&kStationWithParent, &kMissingParent, &kPlatformWithoutStation, &kWrongParentType, &kParentWithoutTimezone,
        &kAccessOnWrongType, &kAccessWithoutStation},
       {&kStops},
       on_tables<check_nesting>},
      {{&kUnusedStation}, {&kStops}, on_tables<check_use>},
      {{&kFarFromParent, &kTooFarFromParent}, {&kStops}, on_tables<check_distances>},
  };
}

}  // namespace gateline::gtfs
