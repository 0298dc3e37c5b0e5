#include <algorithm>
#include <cmath>

#include "realtime/schedule.h"

namespace gateline::realtime {
namespace {

constexpr double kMetresPerDegree = kEarthRadius * kRadiansPerDegree;
/// Between the marks of a shape, in degrees of latitude and longitude added up.
constexpr float kMarkSpacing = 250 / kMetresPerDegree;

/// A plane that touches the Earth at a place, with degrees of latitude as its unit. It is true enough for a mile.
struct Plane {
  explicit Plane(LatLon place) : origin(place), narrowing(std::cos(place.lat * kRadiansPerDegree)) {}

  [[nodiscard]] bool is_near(const Area& area, double degrees) const {
    return origin.lat >= area.low.lat - degrees && origin.lat <= area.high.lat + degrees &&
           (area.low.lon - origin.lon) * narrowing <= degrees && (origin.lon - area.high.lon) * narrowing <= degrees;
  }

  /// From the origin to the segment between two places.
  [[nodiscard]] double squared_distance(LatLon from, LatLon to) const {
    const auto east = [&](double span) {
      return (span > 180 ? span - 360 : span < -180 ? span + 360 : span) * narrowing;
    };
    const double x = east(from.lon - origin.lon), y = from.lat - origin.lat;
    const double dx = east(to.lon - from.lon), dy = to.lat - from.lat;
    const double length = dx * dx + dy * dy;
    const double along = length == 0 ? 0 : std::clamp(-(x * dx + y * dy) / length, 0.0, 1.0);
    return (x + along * dx) * (x + along * dx) + (y + along * dy) * (y + along * dy);
  }

  LatLon origin;
  double narrowing;
};

}  // namespace

void Area::include(LatLon place) {
  low = {std::min(low.lat, place.lat), std::min(low.lon, place.lon)};
  high = {std::max(high.lat, place.lat), std::max(high.lon, place.lon)};
}

bool Area::reaches(LatLon place, double metres) const { return Plane{place}.is_near(*this, metres / kMetresPerDegree); }

Result<Shapes> Shapes::read(const Schedule& schedule) {
  const Ids& ids = schedule.shape_ids;
  Shapes all;
  all.shapes_.resize(ids.size());
  Area area;
  std::size_t points = 0;
  std::int32_t shape = kNone;
  // A shape's points are stored together and in order.
  GL_TRY(schedule.each_row(
      "shapes", {{"shape_id"}, {"shape_pt_lat", lake::Type::float64}, {"shape_pt_lon", lake::Type::float64}},
      [&](std::span<const lake::ColumnValues> cells, std::size_t row) {
        if (cells[1].defined[row] == 0 || cells[2].defined[row] == 0) return;
        const LatLon place{cells[1].reals[row], cells[2].reals[row]};
        area.include(place);
        ++points;
        if (shape == kNone || !same_id(ids[shape], cells[0].texts[row])) shape = ids.find(cells[0].texts[row]);
        if (shape != kNone)
          all.shapes_[shape].points.push_back({static_cast<float>(place.lat), static_cast<float>(place.lon)});
      }));
  if (points > 3) all.area_ = area;
  for (Shape& each : all.shapes_) {
    each.points.shrink_to_fit();
    for (const Place point : each.points) {
      if (each.marks.empty() ||
          std::abs(point.lat - each.marks.back().lat) + std::abs(point.lon - each.marks.back().lon) >= kMarkSpacing)
        each.marks.push_back(point);
    }
    for (std::size_t first = 0; first < each.points.size(); first += kStretch) {
      Area& stretch = each.stretches.emplace_back();
      for (std::size_t at = first; at < std::min(first + kStretch + 1, each.points.size()); ++at)
        stretch.include({each.points[at].lat, each.points[at].lon});
    }
  }
  return all;
}

bool Shapes::passes_within(std::int32_t shape, LatLon place, double metres) const {
  const auto& [points, stretches, marks] = shapes_[shape];
  const Plane plane{place};
  const double degrees = metres / kMetresPerDegree;
  const auto is_near = [&](Place mark) {
    const double north = mark.lat - place.lat;
    if (std::abs(north) > degrees) return false;
    const double east = (mark.lon - place.lon) * plane.narrowing;
    return north * north + east * east <= degrees * degrees;
  };
  if (std::ranges::any_of(marks, is_near)) return true;
  for (std::size_t stretch = 0; stretch < stretches.size(); ++stretch) {
    if (!plane.is_near(stretches[stretch], degrees)) continue;
    for (std::size_t at = stretch * kStretch; at < std::min((stretch + 1) * kStretch, points.size()); ++at) {
      const Place from = points[at], to = points[std::min(at + 1, points.size() - 1)];
      if (plane.squared_distance({from.lat, from.lon}, {to.lat, to.lon}) <= degrees * degrees) return true;
    }
  }
  return points.empty();
}

}  // namespace gateline::realtime
