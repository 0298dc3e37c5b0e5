#pragma once

#include "gtfs/check.h"

namespace gateline::gtfs {

/// Every check that needs stop_times.txt or shapes.txt, which pass by in batches and are never held whole.
Checks streamed_checks();

/// Its parts, a file each.
Checks block_overlap_checks();
Checks distance_traveled_checks();
Checks headsign_checks();
Checks shape_checks();
Checks shape_matching_checks();
Checks stop_time_checks();
Checks stop_time_flex_checks();
Checks stop_usage_checks();
Checks travel_speed_checks();
Checks trip_distance_checks();
Checks trip_transfer_checks();
Checks trip_usage_checks();

}  // namespace gateline::gtfs
