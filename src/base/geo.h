#pragma once

#include <cmath>
#include <numbers>

/// Geometry on the sphere that the canonical GTFS validator uses.
namespace gateline {

inline constexpr double kEarthRadius = 6'371'010.0;
inline constexpr double kRadiansPerDegree = std::numbers::pi / 180;

struct LatLon {
  double lat = 0;
  double lon = 0;
  auto operator<=>(const LatLon&) const = default;

  [[nodiscard]] bool near_origin() const { return std::abs(lat) <= 1 && std::abs(lon) <= 1; }
  [[nodiscard]] bool near_pole() const { return std::abs(lat) >= 89; }
};

/// A vector from the Earth's centre; of length 1 when it stands for a place.
struct Point {
  double x, y, z;

  static Point of(LatLon place) {
    const double lat = place.lat * kRadiansPerDegree;
    const double lon = place.lon * kRadiansPerDegree;
    return {std::cos(lon) * std::cos(lat), std::sin(lon) * std::cos(lat), std::sin(lat)};
  }
  [[nodiscard]] LatLon lat_lon() const {
    return {std::atan2(z, std::hypot(x, y)) / kRadiansPerDegree, std::atan2(y, x) / kRadiansPerDegree};
  }

  Point operator+(Point b) const { return {x + b.x, y + b.y, z + b.z}; }
  Point operator-(Point b) const { return {x - b.x, y - b.y, z - b.z}; }
  Point operator*(double k) const { return {x * k, y * k, z * k}; }
  bool operator==(const Point&) const = default;
  [[nodiscard]] double dot(Point b) const { return x * b.x + y * b.y + z * b.z; }
  [[nodiscard]] Point cross(Point b) const { return {y * b.z - z * b.y, z * b.x - x * b.z, x * b.y - y * b.x}; }
  [[nodiscard]] double squared() const { return dot(*this); }
  [[nodiscard]] Point unit() const { return *this * (1 / std::sqrt(squared())); }
};

/// Great-circle distance in metres.
inline double metres_between(Point a, Point b) {
  const double squared = (a - b).squared();
  const double chord = std::sqrt(squared);
  // Up to 20 km, two terms of the arcsine's series are exact to a nanometre.
  if (squared < 1e-5) return kEarthRadius * chord * (1 + squared / 24);
  return 2 * kEarthRadius * std::asin(std::fmin(1.0, chord / 2));
}

inline double metres_between(LatLon a, LatLon b) { return metres_between(Point::of(a), Point::of(b)); }

/// The point of the arc from `a` to `b` that is nearest to `place`.
inline Point nearest_on_arc(Point place, Point a, Point b) {
  const Point normal = (b + a).cross(b - a);  // Twice a × b, but precise for points close together.
  if (const double squared = normal.squared(); squared > 0) {
    const Point foot = place - normal * (place.dot(normal) / squared);
    if (normal.cross(a).dot(foot) > 0 && b.cross(normal).dot(foot) > 0) return foot.unit();
  }
  return (place - a).squared() <= (place - b).squared() ? a : b;
}

}  // namespace gateline
