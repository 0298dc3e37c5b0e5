#include "gtfs/rules/extent.h"

#include <algorithm>

#include "gtfs/rules/common.h"
#include "gtfs/rules/point_tree.h"
#include "gtfs/rules/stop_places.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

/// Fewer stops than this cannot outvote a wrong one, and are no group.
constexpr std::int64_t kQuorum = 3;
constexpr double kCoreShare = 0.9;
constexpr double kRadiiToSuspect = 3;
/// Enough for the outskirts of a small network.
constexpr double kLeastCore = 50'000;
/// A median needs no more.
constexpr std::size_t kMostMeasured = 4096;

/// The value of `measure` that this share of the points does not exceed.
template <class Measure>
double quantile(const std::vector<Point>& points, double share, const Measure& measure) {
  std::vector<double> values(std::min(points.size(), kMostMeasured));
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = std::invoke(measure, points[at * points.size() / values.size()]);
  }
  const auto nth = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

bool contains(const Bounds& box, LatLon place) {
  const auto& [south, west] = box.south_west;
  const auto& [north, east] = box.north_east;
  if (place.lat < south || place.lat > north) return false;
  return west <= east ? place.lon >= west && place.lon <= east : place.lon >= west || place.lon <= east;
}

void check_stops(const Context& context, const Extent& extent, Findings& out) {
  for (const auto stop : context.feed.rows<kStops>()) {
    const auto place = place_of(stop);
    if (place && !extent.surely_holds(*place)) extent.check(stop.at("stop_lat"), stop.text("stop_id"), *place, out);
  }
}

}  // namespace

Extent::Extent(Context& context) : declared_(context.settings.bounds) {
  const StopPlaces& places = context.shared<StopPlaces>();
  std::vector<Point> stops;
  stops.reserve(context.feed.rows<kStops>().size());
  for (const auto stop : context.feed.rows<kStops>()) {
    if (credible_place_of(stop)) stops.push_back(places[stop.index()]);
  }
  if (std::ssize(stops) >= kQuorum) {
    const double threshold = 1000 * context.settings.policy.threshold(kPointFarFromFeed);
    measure(stops, threshold);
    admit_outlying_groups(stops, threshold);
  }
  inscribe_safe_box();
}

void Extent::measure(const std::vector<Point>& stops, double threshold) {
  const Point median{quantile(stops, 0.5, &Point::x), quantile(stops, 0.5, &Point::y), quantile(stops, 0.5, &Point::z)};
  centre_ = median.squared() > 0 ? median.unit() : stops.front();
  const double radius = quantile(stops, kCoreShare, [&](Point stop) { return metres_between(stop, centre_); });
  core_ = std::max(kLeastCore, 2 * radius);
  reach_ = suspect_ = std::max(threshold, kRadiiToSuspect * radius);
}

void Extent::admit_outlying_groups(const std::vector<Point>& stops, double threshold) {
  const auto inner = PointTree::Disc::of_radius(suspect_).around(centre_);
  std::vector<PointTree::Entry> credible;
  std::vector<Point> outlying;
  for (const Point stop : stops) {
    if (!inner.holds(stop) && !mirrors_core(stop.lat_lon())) outlying.push_back(stop);
  }
  if (outlying.empty()) return;
  for (const Point stop : stops) {
    if (inner.holds(stop)) credible.push_back({stop, kNone});
  }
  for (const Point stop : outlying) credible.push_back({stop, kNone});
  const PointTree tree{std::move(credible)};
  const auto vicinity = PointTree::Disc::of_radius(threshold);
  const auto distance = [&](Point stop) { return metres_between(stop, centre_); };
  std::ranges::sort(outlying, std::greater{}, distance);
  const auto furthest =
      std::ranges::find_if(outlying, [&](Point stop) { return tree.count(vicinity.around(stop)) >= kQuorum; });
  if (furthest != outlying.end()) reach_ = distance(*furthest) + threshold;
}

void Extent::inscribe_safe_box() {
  // Going along the centre's parallel and then along a meridian is no shorter than going straight.
  const LatLon centre = centre_.lat_lon();
  const double lat_span = suspect_ / 2 / kEarthRadius / kRadiansPerDegree;
  const double lon_span = lat_span / std::cos(centre.lat * kRadiansPerDegree);
  Bounds allowed = declared_.value_or(safe_);
  // Of a box across the 180th meridian, take the part on the centre's side.
  if (allowed.south_west.lon > allowed.north_east.lon) {
    if (centre.lon >= allowed.south_west.lon) {
      allowed.north_east.lon = 180;
    } else {
      allowed.south_west.lon = -180;
    }
  }
  safe_ = {{std::max(allowed.south_west.lat, centre.lat - lat_span),
            std::max(allowed.south_west.lon, centre.lon - lon_span)},
           {std::min(allowed.north_east.lat, centre.lat + lat_span),
            std::min(allowed.north_east.lon, centre.lon + lon_span)}};
}

bool Extent::mirrors_core(LatLon place) const {
  const auto [lat, lon] = place;
  const auto in_core = [&](LatLon image) { return metres_between(Point::of(image), centre_) <= core_; };
  return in_core({-lat, lon}) || in_core({lat, -lon}) || in_core({-lat, -lon}) || in_core({lon, lat});
}

void Extent::check(Position cell, std::string_view id, LatLon place, Findings& out) const {
  if (place.near_origin() || place.near_pole()) return;
  const auto report = [&](const Rule& rule) {
    const Where where = Where{cell}.near(place);
    out.add(rule, where, where.table->file, where.line, id, place.lat, place.lon);
  };
  if (declared_ && !contains(*declared_, place)) report(kPointOutsideBounds);
  const double metres = metres_between(Point::of(place), centre_);
  if (metres > reach_ || (metres > suspect_ && mirrors_core(place))) report(kPointFarFromFeed);
}

Checks extent_checks() {
  return {{{&kPointFarFromFeed, &kPointOutsideBounds}, {&kStops}, on_model<Extent, check_stops>}};
}

}  // namespace gateline::gtfs
