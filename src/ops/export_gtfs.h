#pragma once

#include <string>
#include <vector>

#include "formats/encoding.h"
#include "ops/timetable.h"

namespace gateline::ops {

struct GtfsExported {
  std::size_t files = 0;
  /// Why the files that GTFS does not define, if there were any, are left out; or empty.
  std::string expiry;
};

/// Writes a version's tables as a zip, with the other files of its archived input. `encoding` is that of the input,
/// for a version that has none on record.
Result<GtfsExported> export_gtfs(const lake::FeedLog& log, const Timetable& timetable, const Encoding& encoding,
                                 const std::string& path);

}  // namespace gateline::ops
