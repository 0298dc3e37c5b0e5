#pragma once

#include <map>
#include <mutex>
#include <utility>

#include "gtfs/check.h"
#include "gtfs/geometry.h"

namespace gateline::gtfs {

/// The areas of locations.geojson, by row. Safe to use from any thread.
class Zones {
 public:
  explicit Zones(Context& context) : locations_(context.feed.rows<kLocations>()) {}

  /// Whether two zones share some area while neither covers the other. False for kNone, and for a feature without a
  /// sound geometry. Answers are remembered.
  [[nodiscard]] bool overlap(std::int32_t one, std::int32_t other) const;

 private:
  const Geometry::Area& area(std::int32_t zone) const;

  View<kLocations> locations_;
  mutable std::mutex mutex_;
  mutable Geometry geometry_;
  mutable std::map<std::int32_t, Geometry::Area> areas_;
  mutable std::map<std::pair<std::int32_t, std::int32_t>, bool> overlaps_;
};

}  // namespace gateline::gtfs
