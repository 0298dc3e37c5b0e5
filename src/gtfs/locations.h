#pragma once

#include <span>
#include <string_view>

#include "gtfs/feed.h"
#include "quality/findings.h"

namespace gateline::gtfs {

/// Reads locations.geojson as a table: a row for each element of `features`, sound or not, with the feature's JSON
/// text as its raw bytes and the physical line on which it starts. Sets the status and fills the batch, whose layout
/// has every field. If the file as a whole cannot be understood, it becomes a single row that is set aside.
void read_locations(std::string_view json, Loaded& into, Findings& out);

/// The rules that reading raises.
std::span<const Rule* const> location_rules();

}  // namespace gateline::gtfs
