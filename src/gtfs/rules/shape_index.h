#pragma once

#include <cstdint>
#include <vector>

#include "gtfs/rules/box.h"

namespace gateline::gtfs {

/// A place on a shape that a stop could be.
struct Match {
  Point place;
  /// Metres from the start of the shape.
  double along;
  /// Metres from the stop.
  double away;
};

/// One shape, under a hierarchy of boxes so that a stop is compared only with the segments around it.
class ShapeIndex {
 public:
  /// Starts another shape, keeping the memory of the last.
  void clear();
  /// Appends a point with its shape_dist_traveled. One below an earlier point's counts as equal to that.
  void add(LatLon place, double distance);
  /// Ends the shape, which must have a point.
  void finish();

  [[nodiscard]] bool empty() const { return places_.empty(); }
  [[nodiscard]] std::size_t size() const { return places_.size(); }
  [[nodiscard]] bool has_distances() const { return distances_.back() > 0; }

  /// Appends, in order along the shape, the nearest place of each separate approach to within `metres` of a stop.
  void approaches(Point stop, double metres, std::vector<Match>& found) const;
  [[nodiscard]] Match nearest(Point stop) const;
  /// The place that has this shape_dist_traveled, but not before the point `from`, which is moved up to it.
  Match at_distance(double distance, Point stop, std::size_t& from) const;

 private:
  /// The nearest point of one segment, and the square of the chord to it.
  struct Foot {
    Point place;
    double squared;
    std::size_t segment;
  };

  [[nodiscard]] Foot foot(Point stop, std::size_t segment) const;
  [[nodiscard]] Match match(Point stop, const Foot& foot) const;
  /// Visits in order each segment whose box is within `reach`, a squared chord that `visit` may lower.
  template <class Visit>
  void search(Point stop, const double& reach, const Visit& visit) const;

  std::vector<Point> places_;
  std::vector<double> along_, distances_;
  /// A complete binary tree: the root is at 1, the children of n at 2n and 2n + 1, and the leaves in the second half.
  std::vector<Box> boxes_;
};

}  // namespace gateline::gtfs
