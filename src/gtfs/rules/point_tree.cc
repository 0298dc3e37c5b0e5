#include "gtfs/rules/point_tree.h"

#include <algorithm>
#include <array>
#include <bit>

namespace gateline::gtfs {
namespace {

constexpr std::size_t kLeafEntries = 16;
constexpr std::array kAxes{&Point::x, &Point::y, &Point::z};

}  // namespace

PointTree::PointTree(std::vector<Entry> entries)
    : entries_(std::move(entries)), boxes_(2 * std::bit_ceil(entries_.size() / kLeafEntries + 1)) {
  if (!entries_.empty()) build(0, entries_);
}

void PointTree::build(std::size_t node, std::span<Entry> entries) {
  Box box{entries.front().point, entries.front().point};
  for (const Entry& entry : entries) box.include({entry.point, entry.point});
  boxes_[node] = box;
  if (entries.size() <= kLeafEntries) return;
  const auto longest = std::ranges::max(kAxes, {}, [size = box.high - box.low](auto axis) { return size.*axis; });
  const std::size_t half = entries.size() / 2;
  std::ranges::nth_element(entries, entries.begin() + std::ssize(entries) / 2, {},
                           [longest](const Entry& entry) { return entry.point.*longest; });
  build(2 * node + 1, entries.first(half));
  build(2 * node + 2, entries.subspan(half));
}

template <class Take>
void PointTree::search(std::size_t node, std::span<const Entry> entries, const Disc& disc, const Take& take) const {
  const Box& box = boxes_[node];
  if (box.squared_to_nearest(disc.centre) >= disc.chord_squared) return;
  if (box.squared_to_furthest(disc.centre) < disc.chord_squared) {
    take(entries);
  } else if (entries.size() > kLeafEntries) {
    search(2 * node + 1, entries.first(entries.size() / 2), disc, take);
    search(2 * node + 2, entries.subspan(entries.size() / 2), disc, take);
  } else {
    for (const Entry& entry : entries) {
      if (disc.holds(entry.point)) take({&entry, 1});
    }
  }
}

std::int64_t PointTree::count(const Disc& disc) const {
  std::int64_t count = 0;
  search(0, entries_, disc, [&](std::span<const Entry> found) { count += std::ssize(found); });
  return count;
}

std::vector<std::int32_t> PointTree::rows(const Disc& disc) const {
  std::vector<std::int32_t> rows;
  search(0, entries_, disc, [&](std::span<const Entry> found) {
    for (const Entry& entry : found) rows.push_back(entry.row);
  });
  return rows;
}

}  // namespace gateline::gtfs
