#pragma once

#include <string>

#include "lake/calendar.h"

namespace gateline::ops {

/// locations.geojson, with the stored zones; empty if there are none. The lake holds two of a zone's properties, so all
/// are taken from `original`, the file as it came, where that has the zone.
Result<std::string> spell_locations(const lake::StoredTimetable& timetable, std::string_view original);

}  // namespace gateline::ops
