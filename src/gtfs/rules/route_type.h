#pragma once

#include <array>

#include "gtfs/rules/common.h"

namespace gateline::gtfs {

/// All extended route types count as one, kUnlisted.
inline int route_type(Row<kRoutes> route) {
  return route.has("route_type") ? choice(route, "route_type") : kUnreadable;
}

/// The canonical validator's name for a route type.
inline std::string_view route_type_name(int type) {
  constexpr std::array<std::string_view, 13> kNames{"LIGHT_RAIL", "SUBWAY",      "RAIL",      "BUS", "FERRY",
                                                    "CABLE_TRAM", "AERIAL_LIFT", "FUNICULAR", "",    "",
                                                    "",           "TROLLEYBUS",  "MONORAIL"};
  return type >= 0 ? kNames[type] : "UNRECOGNIZED";
}

}  // namespace gateline::gtfs
