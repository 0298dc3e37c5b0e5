#pragma once

#include <limits>
#include <optional>
#include <vector>

#include "gtfs/check.h"

namespace gateline::gtfs {

inline constexpr std::string_view kStrayPointSample = "filename,csvRowNumber,entityId,latFieldValue,lonFieldValue";
inline constexpr Rule kPointFarFromFeed =
    warning("point_far_from_feed", Domain::spatial, kStrayPointSample,
            "A stop or shape point lies far outside the area that the rest of the feed serves.",
            "Look for a missing minus sign, a misplaced decimal point, or latitude and longitude swapped.")
        .ours()
        .tunable(500, "km");
inline constexpr Rule kPointOutsideBounds =
    warning("point_outside_bounds", Domain::spatial, kStrayPointSample,
            "A stop or shape point lies outside the box that was declared for the feed.",
            "Correct its coordinates, or widen the box if the service has grown.")
        .ours();

/// The area that a feed serves, judged by its stops. Safe to read from any thread.
///
/// Nine in ten stops lie in the feed's core. A point is suspect if it is further from the centre than the threshold
/// and than three times the core's radius. It is reported if a change of sign or a swap of its coordinates would put
/// it in the core, or if it is also beyond every outlying group of stops.
class Extent {
 public:
  explicit Extent(Context& context);

  /// A few comparisons, true of nearly every point. If it is true, check() would find nothing.
  [[nodiscard]] bool surely_holds(LatLon place) const {
    return place.lat >= safe_.south_west.lat && place.lat <= safe_.north_east.lat &&
           place.lon >= safe_.south_west.lon && place.lon <= safe_.north_east.lon;
  }

  /// Raises the two rules above. `id` is the stop's or the shape's. Passes over a point near the origin or a pole.
  void check(Position cell, std::string_view id, LatLon place, Findings& out) const;

 private:
  void measure(const std::vector<Point>& stops, double threshold);
  void admit_outlying_groups(const std::vector<Point>& stops, double threshold);
  void inscribe_safe_box();
  [[nodiscard]] bool mirrors_core(LatLon place) const;

  std::optional<Bounds> declared_;
  Bounds safe_{{-90, -180}, {90, 180}};
  Point centre_{1, 0, 0};
  /// Distances from the centre, in metres.
  double core_ = 0;
  double suspect_ = std::numeric_limits<double>::infinity();
  double reach_ = std::numeric_limits<double>::infinity();
};

}  // namespace gateline::gtfs
