#pragma once

#include <vector>

#include "base/geo.h"
#include "gtfs/check.h"

namespace gateline::gtfs {

/// Where each row of stops.txt is: at its own coordinates, or else at its parent's or grandparent's. Every function
/// also takes kNone. Safe to read from any thread.
class StopPlaces {
 public:
  explicit StopPlaces(Context& context);

  [[nodiscard]] bool has(std::int32_t stop) const { return states_[stop + 1] == CellState::filled; }
  /// Whether it has no place because a coordinate could not be read, which has been reported.
  [[nodiscard]] bool broken(std::int32_t stop) const { return states_[stop + 1] == CellState::broken; }
  /// Latitude 0, longitude 0 for a stop without a place, which is where the canonical validator puts it.
  [[nodiscard]] Point operator[](std::int32_t stop) const { return points_[stop + 1]; }

 private:
  std::vector<Point> points_;
  std::vector<CellState> states_;
};

}  // namespace gateline::gtfs
