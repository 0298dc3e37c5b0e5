#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/geo.h"
#include "base/time.h"
#include "formats/encoding.h"
#include "quality/policy.h"

namespace gateline::gtfs {

/// A box on the map. It crosses the 180th meridian if its west edge is east of its east edge.
struct Bounds {
  LatLon south_west, north_east;
};

/// The last published version, to compare with.
struct Baseline {
  Date feed_date;
  std::uint64_t trips = 0;
  std::vector<std::string> stop_ids, route_ids;
};

struct Settings {
  /// The date that the feed is validated for.
  Date date;
  Encoding encoding;
  /// Upper-case ISO 3166 code for checking phone numbers, or empty.
  std::string country;
  std::optional<Bounds> bounds;
  std::optional<Baseline> baseline;
  Policy policy;
  /// Whether to gather what only the reports need: features, the map and trips per day.
  bool describe = false;
  /// How much text is checked at a time. The result does not depend on it.
  std::size_t block_bytes = 512 << 10;
};

}  // namespace gateline::gtfs
