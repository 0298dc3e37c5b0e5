#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {

Checks streamed_checks() {
  Checks all;
  for (const auto part : {block_overlap_checks, distance_traveled_checks, headsign_checks, shape_checks,
                          shape_matching_checks, stop_time_checks, stop_time_flex_checks, stop_usage_checks,
                          travel_speed_checks, trip_distance_checks, trip_transfer_checks, trip_usage_checks}) {
    all.append_range(part());
  }
  return all;
}

}  // namespace gateline::gtfs
