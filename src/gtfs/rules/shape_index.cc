#include "gtfs/rules/shape_index.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>

namespace gateline::gtfs {
namespace {

constexpr std::size_t kLeafSegments = 8;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

}  // namespace

void ShapeIndex::clear() {
  places_.clear();
  distances_.clear();
}

void ShapeIndex::add(LatLon place, double distance) {
  places_.push_back(Point::of(place));
  distances_.push_back(distance);
}

void ShapeIndex::finish() {
  along_.assign(places_.size(), 0);
  for (std::size_t at = 1; at < places_.size(); ++at) {
    along_[at] = along_[at - 1] + metres_between(places_[at - 1], places_[at]);
    distances_[at] = std::max(distances_[at - 1], distances_[at]);
  }

  const std::size_t segments = places_.size() - 1;
  const std::size_t leaves = std::bit_ceil((segments + kLeafSegments - 1) / kLeafSegments);
  constexpr Point kFar{kInfinity, kInfinity, kInfinity};
  boxes_.assign(2 * leaves, {kFar, kFar * -1});
  for (std::size_t first = 0; first < segments; first += kLeafSegments) {
    const std::size_t last = std::min(first + kLeafSegments, segments);
    Box box{places_[first], places_[first]};
    for (std::size_t at = first + 1; at <= last; ++at) box.include({places_[at], places_[at]});
    // An arc of θ radians strays at most θ²/8 from its chord. A few micrometres more cover rounding.
    const double angle = (along_[last] - along_[first]) / kEarthRadius;
    const Point margin = Point{1, 1, 1} * (angle * angle / 8 + 1e-12);
    boxes_[leaves + first / kLeafSegments] = {box.low - margin, box.high + margin};
  }
  for (std::size_t node = 2 * leaves - 1; node > 1; --node) boxes_[node / 2].include(boxes_[node]);
}

template <class Visit>
void ShapeIndex::search(Point stop, const double& reach, const Visit& visit) const {
  const std::size_t leaves = boxes_.size() / 2;
  std::size_t node = 1;
  do {
    if (boxes_[node].squared_to_nearest(stop) <= reach) {
      if (node < leaves) {
        node *= 2;
        continue;
      }
      const std::size_t first = (node - leaves) * kLeafSegments;
      const std::size_t end = std::min(first + kLeafSegments, places_.size() - 1);
      for (std::size_t segment = first; segment < end; ++segment) visit(foot(stop, segment));
    }
    // On to the next sibling of this node or of an ancestor. Past the last, that leads back to the root.
    ++node;
    node >>= std::countr_zero(node);
  } while (node > 1);
}

inline ShapeIndex::Foot ShapeIndex::foot(Point stop, std::size_t segment) const {
  const Point a = places_[segment];
  const Point b = places_[segment + 1];
  const double to_a = (stop - a).squared();
  const double to_b = (stop - b).squared();
  // Most segments lie wholly ahead of the stop or behind it: the triangle that they make with it is obtuse at one end.
  if (std::abs(to_a - to_b) >= (b - a).squared()) return to_a <= to_b ? Foot{a, to_a, segment} : Foot{b, to_b, segment};
  const Point place = nearest_on_arc(stop, a, b);
  return {place, (stop - place).squared(), segment};
}

Match ShapeIndex::match(Point stop, const Foot& foot) const {
  return {foot.place, along_[foot.segment] + metres_between(places_[foot.segment], foot.place),
          metres_between(stop, foot.place)};
}

void ShapeIndex::approaches(Point stop, double metres, std::vector<Match>& found) const {
  const double reach = squared_chord(metres);
  std::optional<Foot> best;
  Foot previous{};
  search(stop, reach, [&](const Foot& here) {
    if (here.squared > reach) return;
    // An approach ends where the shape leaves the circle, or turns back towards the stop after drawing away.
    const double to_joint = (stop - places_[here.segment]).squared();
    const bool turned_back = to_joint > previous.squared && here.squared < to_joint;
    if (best && (here.segment != previous.segment + 1 || turned_back)) {
      found.push_back(match(stop, *best));
      best.reset();
    }
    if (!best || here.squared < best->squared) best = here;
    previous = here;
  });
  if (best) found.push_back(match(stop, *best));
}

Match ShapeIndex::nearest(Point stop) const {
  // Starting from the best of a sample of points lets the search pass over most boxes.
  Foot best{places_.front(), (stop - places_.front()).squared(), 0};
  const std::size_t stride = places_.size() / 64 + 1;
  for (std::size_t at = stride; at < places_.size(); at += stride) {
    if (const double squared = (stop - places_[at]).squared(); squared < best.squared)
      best = {places_[at], squared, at};
  }
  search(stop, best.squared, [&](const Foot& here) {
    if (here.squared < best.squared) best = here;
  });
  return match(stop, best);
}

Match ShapeIndex::at_distance(double distance, Point stop, std::size_t& from) const {
  const auto beyond =
      std::upper_bound(distances_.begin() + static_cast<std::ptrdiff_t>(from) + 1, distances_.end(), distance);
  from = beyond - distances_.begin() - 1;
  Point place = places_[from];
  double along = along_[from];
  if (beyond != distances_.end() && distance > distances_[from]) {
    // The canonical validator takes distances this close for equal.
    constexpr double kTolerance = 32e-9;
    const double step = *beyond - distances_[from];
    const double length = along_[from + 1] - along;
    if (length > 0 && step > kTolerance * std::max(1.0, *beyond)) {
      const double share = (distance - distances_[from]) / step;
      const double angle = length / kEarthRadius;
      place = (place * std::sin((1 - share) * angle) + places_[from + 1] * std::sin(share * angle)).unit();
      along += share * length;
    }
  }
  return {place, along, metres_between(stop, place)};
}

}  // namespace gateline::gtfs
