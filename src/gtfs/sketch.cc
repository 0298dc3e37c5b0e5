#include "gtfs/sketch.h"

#include <geos_c.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "base/hash.h"
#include "gtfs/check.h"
#include "gtfs/rules/common.h"

namespace gateline::gtfs {
namespace {

using Pixel = Sketch::Pixel;
using Line = Sketch::Line;
using Frame = Sketch::Frame;

constexpr std::size_t kMostStops = 12'000;
constexpr std::size_t kMostLinePoints = 60'000;
constexpr std::size_t kMostPointsOfALine = 4'000;
/// In pixels, of which a screen shows about two in one.
constexpr double kTolerance = 1.2;

/// How far east of another a longitude is, the short way round.
double east_of(double origin, double lon) {
  const double offset = lon - origin;
  if (std::abs(offset) <= 180) return offset;
  return offset - std::copysign(360.0, offset);
}

/// The least and greatest value, leaving out the few that lie far from the rest.
std::pair<double, double> bulk_of(std::vector<double> values) {
  const auto ranked = [&](std::size_t rank) {
    std::ranges::nth_element(values, values.begin() + static_cast<std::ptrdiff_t>(rank));
    return values[rank];
  };
  const std::size_t strays = values.size() < 4 ? 0 : std::max<std::size_t>(1, values.size() / 100);
  const double low = ranked(strays);
  const double high = ranked(values.size() - 1 - strays);
  // A few kilometres are never far, however close together the rest is.
  const double reach = std::max(0.75 * (high - low), 0.05);
  std::erase_if(values, [&](double value) { return value < low - reach || value > high + reach; });
  const auto [least, greatest] = std::ranges::minmax(values);
  return {least, greatest};
}

Frame frame_around(std::vector<LatLon> places) {
  const auto middle = places.begin() + std::ssize(places) / 2;
  std::ranges::nth_element(places, middle, {}, &LatLon::lon);
  std::vector<double> lats, lons;
  for (const LatLon place : places) {
    lats.push_back(place.lat);
    lons.push_back(east_of(middle->lon, place.lon));
  }
  const auto [south, north] = bulk_of(std::move(lats));
  const auto [west, east] = bulk_of(std::move(lons));

  constexpr double kMargin = 1.12, kLeastDegrees = 0.005, kTallest = 0.7 * Frame::kWidth,
                   kFlattest = 0.35 * Frame::kWidth;
  Frame frame{.centre = {(south + north) / 2, east_of(0, middle->lon + (west + east) / 2)}};
  const double narrowing = std::max(0.05, std::cos(frame.centre.lat * kRadiansPerDegree));
  const double tall = std::max(north - south, kLeastDegrees) * kMargin;
  const double wide = std::max((east - west) * narrowing, kLeastDegrees) * kMargin;
  frame.pixels_per_lat = std::min(Frame::kWidth / wide, kTallest / tall);
  frame.pixels_per_lon = frame.pixels_per_lat * narrowing;
  frame.height = static_cast<std::int32_t>(std::max(kFlattest, tall * frame.pixels_per_lat));
  return frame;
}

void draw_stops(const Feed& feed, Sketch& sketch) {
  std::vector<LatLon> places;
  for (const auto stop : feed.rows<kStops>()) {
    if (const auto place = place_of(stop)) places.push_back(*place);
  }
  if (places.empty()) return;
  sketch.frame = frame_around(places);
  // One stop for each square of a grid, which grows coarser until they are few enough.
  for (std::int32_t side = 4; side == 4 || sketch.stops.size() > kMostStops; side *= 2) {
    const std::int32_t across = Frame::kWidth / side + 1;
    std::vector<bool> taken(static_cast<std::size_t>(across) * (sketch.frame.height / side + 1));
    sketch.stops.clear();
    for (const LatLon place : places) {
      const Pixel at = sketch.frame.project(place);
      if (!sketch.frame.holds(at)) continue;
      auto square = taken[at.y / side * across + at.x / side];
      if (!square) sketch.stops.push_back(at);
      square = true;
    }
  }
}

/// The points of a shape that lie at least `step` pixels apart, and its last.
Line spaced(const Shape& shape, const Frame& frame, std::int32_t step) {
  Line line;
  Pixel at{};
  for (const auto point : shape) {
    if (!point.has("shape_pt_lat") || !point.has("shape_pt_lon")) continue;
    at = frame.project({point.real("shape_pt_lat"), point.real("shape_pt_lon")});
    if (line.empty() || std::abs(at.x - line.back().x) + std::abs(at.y - line.back().y) >= step) line.push_back(at);
  }
  if (!line.empty() && at != line.back()) line.push_back(at);
  return line;
}

/// Douglas-Peucker, for a line of two points or more. Empty if GEOS fails.
Line simplified(const Line& line, GEOSContextHandle_t geos) {
  const auto destroy = [geos](GEOSGeometry* geometry) { GEOSGeom_destroy_r(geos, geometry); };
  using Geometry = std::unique_ptr<GEOSGeometry, decltype(destroy)>;
  std::vector<double> xy;
  xy.reserve(2 * line.size());
  for (const Pixel at : line) xy.insert(xy.end(), {static_cast<double>(at.x), static_cast<double>(at.y)});
  const Geometry whole{
      GEOSGeom_createLineString_r(geos, GEOSCoordSeq_copyFromBuffer_r(geos, xy.data(), line.size(), 0, 0)), destroy};
  const Geometry simple{whole ? GEOSSimplify_r(geos, whole.get(), kTolerance) : nullptr, destroy};
  if (!simple) return {};
  Line kept(std::max(0, GEOSGetNumCoordinates_r(geos, simple.get())));
  GEOSCoordSeq_copyToBuffer_r(geos, GEOSGeom_getCoordSeq_r(geos, simple.get()), xy.data(), 0, 0);
  for (std::size_t at = 0; at < kept.size(); ++at) {
    kept[at] = {static_cast<std::int32_t>(xy[2 * at]), static_cast<std::int32_t>(xy[2 * at + 1])};
  }
  return kept;
}

Line line_of(const Shape& shape, const Frame& frame, GEOSContextHandle_t geos) {
  std::int32_t step = 4;
  Line line = spaced(shape, frame, step);
  while (line.size() > kMostPointsOfALine) line = spaced(shape, frame, step *= 4);
  if (line.size() < 2 || std::ranges::none_of(line, [&](Pixel at) { return frame.holds(at); })) return {};
  return simplified(line, geos);
}

/// Keeps the distinct lines with the lowest hashes that fit, which does not depend on the order that they come in.
class LineSample {
 public:
  void add(const Line& line) {
    const std::uint64_t hash = hash_values<Pixel>(line);
    const std::scoped_lock lock{mutex_};
    if (hash >= cut_off_ || lines_.contains(hash)) return;
    points_ += line.size();
    lines_.emplace(hash, line);
    while (points_ > kMostLinePoints) {
      const auto last = lines_.extract(std::prev(lines_.end()));
      cut_off_ = last.key();
      points_ -= last.mapped().size();
    }
  }

  void move_to(Sketch& sketch) {
    for (auto& [hash, line] : lines_) sketch.lines.push_back(std::move(line));
    sketch.sampled = cut_off_ != kNoCutOff;
  }

 private:
  static constexpr std::uint64_t kNoCutOff = std::numeric_limits<std::uint64_t>::max();

  std::mutex mutex_;
  std::map<std::uint64_t, Line> lines_;
  std::size_t points_ = 0;
  std::uint64_t cut_off_ = kNoCutOff;
};

}  // namespace

Pixel Frame::project(LatLon place) const {
  return {static_cast<std::int32_t>(kWidth / 2.0 + east_of(centre.lon, place.lon) * pixels_per_lon),
          static_cast<std::int32_t>(height / 2.0 + (centre.lat - place.lat) * pixels_per_lat)};
}

void draw_network(Context& context, Sketch& sketch) {
  const auto sample = std::make_shared<LineSample>();
  context.before.emplace_back([&feed = context.feed, &sketch](Findings& /*out*/) { draw_stops(feed, sketch); });
  context.shapes.emplace_back([sample, &sketch](std::span<const Shape> shapes, Findings& /*out*/) {
    if (sketch.stops.empty()) return;
    const std::unique_ptr<GEOSContextHandle_HS, void (*)(GEOSContextHandle_t)> geos{GEOS_init_r(), GEOS_finish_r};
    for (const Shape& shape : shapes) {
      if (const Line line = line_of(shape, sketch.frame, geos.get()); line.size() > 1) sample->add(line);
    }
  });
  context.after.emplace_back([sample, &sketch](Findings& /*out*/) { sample->move_to(sketch); });
}

}  // namespace gateline::gtfs
