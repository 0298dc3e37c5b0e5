#include <tuple>

#include "gtfs/rules/common.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kMissingName =
    error("missing_stop_name", Domain::format, Loss::nothing, Reason::missing_field, "csvRowNumber,locationType,stopId",
          "A stop, station or entrance has no name.", "Fill in stop_name with the name that riders see.");
constexpr Rule kDescriptionRepeatsName =
    warning("same_name_and_description_for_stop", Domain::format, "csvRowNumber,stopId,stopDesc",
            "A stop's description only repeats its name.", "Say something more in stop_desc, or leave it blank.");
constexpr Rule kNoLocation =
    error("stop_without_location", Domain::spatial, Loss::row, Reason::missing_field,
          "csvRowNumber,locationType,stopId", "A stop (P0), or a station or entrance (P1), has no coordinates.",
          "Fill in both stop_lat and stop_lon.")
        .blocking();
constexpr Rule kDuplicateStop =
    info("duplicate_stop", Domain::spatial, "csvRowNumber1,stopId1,csvRowNumber2,stopId2,stopName",
         "Two locations have the same name, type, parent and coordinates, and no platform code or level to tell them "
         "apart.",
         "Merge them if they are one, or give each its own position or platform_code.")
        .ours();
constexpr Rule kSharedGeographyId =
    error("duplicate_geography_id", Domain::referential, Loss::nothing, Reason::conflict,
          "geographyId,csvRowNumberA,csvRowNumberB,featureIndex",
          "One ID is used in more than one of stops.txt, location_groups.txt and locations.geojson.",
          "Make IDs unique across the three files, with a prefix for instance.");

void check_rows(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  const bool names_expected = stops.has_column("stop_name") || stops.has_column("location_type");
  for (const auto stop : stops) {
    const int type = location_type(stop);
    const bool is_public = type == kStop || type == kStation || type == kEntrance;
    if (is_public && names_expected && stop.blank("stop_name")) {
      out.add<kMissingName>(on_map(stop, "stop_name"), stop.line(), location_type_name(type), stop.text("stop_id"));
    }
    if (stop.has("stop_desc") && fold_case(stop.text("stop_desc")) == fold_case(stop.text("stop_name"))) {
      out.add<kDescriptionRepeatsName>(stop.at("stop_desc"), stop.line(), stop.text("stop_id"), stop.text("stop_desc"));
    }
    if (place_of(stop)) {
      check_origin_and_pole(stop, "stop_lat", "stop_lon", stop.text("stop_id"), Loss::cell, out);
    } else if (is_public && (stop.blank("stop_lat") || stop.blank("stop_lon"))) {
      Where where{stop.at(stop.blank("stop_lat") ? Name<kStops>{"stop_lat"} : "stop_lon")};
      if (type != kStop) where.cost = {Tier::p1, Loss::nothing};
      out.add<kNoLocation>(where, stop.line(), location_type_name(type), stop.text("stop_id"));
    }
  }
}

void check_duplicates(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  const KeyIndex& by_id = stops.index("stop_id");
  const auto identity = [](Row<kStops> stop) {
    return std::tuple{place_of(stop),
                      stop.text("stop_name"),
                      stop.integer("location_type"),
                      stop.text("parent_station"),
                      stop.text("platform_code"),
                      stop.text("level_id")};
  };
  TagMap seen{stops.size()};
  for (const auto stop : stops) {
    const auto [place, name, type, parent, platform, level] = identity(stop);
    if (!place || place->near_origin() || name.empty() || by_id.first(stop.index()) != stop.index()) continue;
    std::uint64_t digest = hash_values(std::span{&*place, 1}, type);
    for (const std::string_view text : {name, parent, platform, level}) digest = mix(digest) + tag_of(text);
    const auto first = stops[seen.insert(digest, stop.index(),
                                         [&](std::int32_t other) { return identity(stops[other]) == identity(stop); })];
    if (first.index() == stop.index()) continue;
    out.add<kDuplicateStop>(on_map(stop, "stop_id"), first.line(), first.text("stop_id"), stop.line(),
                            stop.text("stop_id"), name);
  }
}

void check_geography_ids(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  const auto groups = feed.rows<kLocationGroups>();
  const auto zones = feed.rows<kLocations>();
  const KeyIndex &stop_ids = stops.index("stop_id"), &group_ids = groups.index("location_group_id"),
                 &zone_ids = zones.index("id");
  const auto check = [&](Position cell, std::string_view id) {
    const auto stop = stops.get(stop_ids.find(id));
    const auto group = groups.get(group_ids.find(id));
    const auto zone = zones.get(zone_ids.find(id));
    if (!stop && !(group && zone)) return;
    out.add<kSharedGeographyId>(cell, id, stop.transform(&Row<kStops>::line),
                                group.transform(&Row<kLocationGroups>::line), zone.transform(&Row<kLocations>::index));
  };
  for (const auto zone : zones) {
    if (zone_ids.first(zone.index()) == zone.index()) check(zone.at("id"), zone.text("id"));
  }
  for (const auto group : groups) {
    const std::string_view id = group.text("location_group_id");
    if (group_ids.first(group.index()) == group.index() && zone_ids.find(id) == kNone) {
      check(group.at("location_group_id"), id);
    }
  }
}

}  // namespace

Checks stop_checks() {
  return {
      {{&kMissingName, &kDescriptionRepeatsName, &kNoLocation, &kPointNearOrigin, &kPointNearPole},
       {&kStops},
       on_tables<check_rows>},
      {{&kDuplicateStop}, {&kStops}, on_tables<check_duplicates>},
      {{&kSharedGeographyId}, {&kStops, &kLocationGroups, &kLocations}, on_tables<check_geography_ids>},
  };
}

}  // namespace gateline::gtfs
