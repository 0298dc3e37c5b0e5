#pragma once

#include <cstdint>
#include <vector>

#include "base/geo.h"

namespace gateline::gtfs {

class Context;

/// The network, simplified for a small map. Its size is bounded, however large the feed.
struct Sketch {
  /// From the top left corner. It may lie outside the frame.
  struct Pixel {
    std::int32_t x, y;
    auto operator<=>(const Pixel&) const = default;
  };
  using Line = std::vector<Pixel>;

  /// An equirectangular view of the bulk of the stops.
  struct Frame {
    static constexpr std::int32_t kWidth = 2000;
    std::int32_t height = 0;
    LatLon centre;
    double pixels_per_lat = 0;
    double pixels_per_lon = 0;

    [[nodiscard]] Pixel project(LatLon place) const;
    [[nodiscard]] bool holds(Pixel at) const { return at.x >= 0 && at.x <= kWidth && at.y >= 0 && at.y <= height; }
    [[nodiscard]] double metres_per_pixel() const { return kEarthRadius * kRadiansPerDegree / pixels_per_lat; }
  };

  Frame frame;
  /// Those in the frame, thinned out where they crowd. Without any, there is no map.
  std::vector<Pixel> stops;
  std::vector<Line> lines;
  /// Whether there were more shapes than fit, so that `lines` is a sample.
  bool sampled = false;
};

/// Adds the hooks that fill `sketch`.
void draw_network(Context& context, Sketch& sketch);

}  // namespace gateline::gtfs
