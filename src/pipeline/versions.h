#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "lake/store.h"

namespace gateline::pipeline {

/// What a feed_date of a GTFS feed holds.
struct GtfsVersion {
  std::string id;
  Date feed_date;
  /// The first and last date on which a trip runs. With no such date, the start is after the end.
  Date service_start, service_end;

  [[nodiscard]] bool covers(Date date) const { return service_start <= date && date <= service_end; }
};

/// In order of feed_date; none for a feed that has published no timetable. It takes no lock, and lists a version
/// only once all its tables are in place. Given a commit, it lists them as they were after that.
Result<std::vector<GtfsVersion>> list_versions(lake::Store& store, std::string_view feed_id,
                                               std::uint64_t last_commit = UINT64_MAX);

/// The one with the greatest feed_date on or before the date whose calendar covers it; failing that, the earliest
/// whose calendar covers it; or null.
const GtfsVersion* in_force(std::span<const GtfsVersion> versions, Date date);

}  // namespace gateline::pipeline
