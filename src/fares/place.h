#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/geo.h"

/// Geometry over a few streets, where the ground is flat and floats, as GTFS-Realtime has them, are enough.
namespace gateline::fares {

inline constexpr float kMetresPerDegree = kEarthRadius * kRadiansPerDegree;

/// It is NaN where it is not known, which keeps a position to 16 bytes.
struct Place {
  float lat = std::numeric_limits<float>::quiet_NaN(), lon = lat;

  /// A receiver without a fix says 0, 0.
  static Place of(bool is_given, double lat, double lon) {
    return is_given && (lat != 0 || lon != 0) ? Place{static_cast<float>(lat), static_cast<float>(lon)} : Place{};
  }
  [[nodiscard]] bool is_known() const { return !std::isnan(lat); }
};

/// In metres.
struct Offset {
  float east = 0, north = 0;

  Offset operator-(Offset other) const { return {east - other.east, north - other.north}; }
  Offset operator*(float factor) const { return {east * factor, north * factor}; }
  [[nodiscard]] float dot(Offset other) const { return east * other.east + north * other.north; }
  [[nodiscard]] float length() const { return std::sqrt(dot(*this)); }
};

/// A map of what is around a place.
class Surroundings {
 public:
  explicit Surroundings(Place centre)
      : centre_(centre),
        metres_east_(kMetresPerDegree * std::cos(centre.lat * static_cast<float>(kRadiansPerDegree))) {}

  [[nodiscard]] Offset to(Place place) const {
    float degrees = place.lon - centre_.lon;
    if (std::abs(degrees) > 180) degrees -= std::copysign(360.0F, degrees);
    return {degrees * metres_east_, (place.lat - centre_.lat) * kMetresPerDegree};
  }
  [[nodiscard]] Place at(Offset offset) const {
    return {centre_.lat + offset.north / kMetresPerDegree, centre_.lon + offset.east / metres_east_};
  }

 private:
  Place centre_;
  float metres_east_;
};

}  // namespace gateline::fares
