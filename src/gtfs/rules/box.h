#pragma once

#include <algorithm>

#include "base/geo.h"

/// What the searches for nearby points and segments share. They compare the squares of chords, which need no root.
namespace gateline::gtfs {

inline double squared_chord(double metres) {
  const double chord = 2 * std::sin(std::clamp(metres / kEarthRadius, 0.0, std::numbers::pi) / 2);
  return chord * chord;
}

struct Box {
  Point low, high;

  void include(const Box& other) { *this = {lower(low, other.low), higher(high, other.high)}; }
  [[nodiscard]] double squared_to_nearest(Point place) const {
    return (higher(low, lower(place, high)) - place).squared();
  }
  [[nodiscard]] double squared_to_furthest(Point place) const { return higher(high - place, place - low).squared(); }

 private:
  static Point lower(Point a, Point b) { return {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)}; }
  static Point higher(Point a, Point b) { return {std::max(a.x, b.x), std::max(a.y, b.y), std::max(a.z, b.z)}; }
};

}  // namespace gateline::gtfs
