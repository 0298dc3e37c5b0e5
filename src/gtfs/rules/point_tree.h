#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "gtfs/rules/box.h"

namespace gateline::gtfs {

/// Finds the points near a place. It is a k-d tree, which can count a crowd without visiting its members.
class PointTree {
 public:
  struct Entry {
    Point point;
    std::int32_t row;
  };

  explicit PointTree(std::vector<Entry> entries);

  /// A disc on the globe, without its edge.
  struct Disc {
    Point centre;
    double chord_squared;

    static Disc of_radius(double metres) { return {{}, squared_chord(metres)}; }
    [[nodiscard]] Disc around(Point place) const { return {place, chord_squared}; }
    [[nodiscard]] bool holds(Point place) const { return (place - centre).squared() < chord_squared; }
  };

  [[nodiscard]] std::int64_t count(const Disc& disc) const;
  /// In no particular order.
  [[nodiscard]] std::vector<std::int32_t> rows(const Disc& disc) const;

 private:
  void build(std::size_t node, std::span<Entry> entries);
  template <class Take>
  void search(std::size_t node, std::span<const Entry> entries, const Disc& disc, const Take& take) const;

  std::vector<Entry> entries_;
  /// The children of node n are 2n + 1 and 2n + 2, each with half of its entries.
  std::vector<Box> boxes_;
};

}  // namespace gateline::gtfs
