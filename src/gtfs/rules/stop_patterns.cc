#include "gtfs/rules/stop_patterns.h"

#include <algorithm>

#include "gtfs/rules/listings.h"

namespace gateline::gtfs {
namespace {

bool has_unknown_stop(const Trip& trip) {
  std::int32_t bits = 0;
  for (const std::int32_t stop : trip.ints("stop_id")) bits |= stop;
  return bits == kNone;
}

StopPattern pattern_of(const Trip& trip) {
  StopPattern pattern{.stops{std::from_range, trip.ints("stop_id")},
                      .distances{std::from_range, trip.reals("shape_dist_traveled")}};
  if (has_unknown_stop(trip)) {
    for (const Row call : trip) pattern.ids.emplace_back(call.text("stop_id"));
  }
  return pattern;
}

std::vector<std::uint32_t> lines_of(const Trip& trip) {
  auto lines = trip | std::views::transform(&Row<kStopTimes>::line);
  const std::uint32_t first = trip.front().line();
  if (std::ranges::equal(lines, std::views::iota(first, first + static_cast<std::uint32_t>(trip.size()))))
    return {first};
  return {std::from_range, lines};
}

}  // namespace

std::uint64_t hash_stops(const Trip& trip) {
  std::uint64_t hash = hash_values(trip.ints("stop_id"));
  if (has_unknown_stop(trip)) {
    for (const Row call : trip) hash = hash_bytes(call.text("stop_id"), hash);
  }
  return hash;
}

StopPatterns::StopPatterns(Context& context) : trips_(context.feed.rows<kTrips>()), use_of_trip_(trips_.size(), kNone) {
  if (context.feed.rows<kShapes>().absent()) return;
  context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) { note(trips); });
}

void StopPatterns::note(std::span<const Trip> trips) {
  struct Sighting {
    const Trip* trip;
    std::uint64_t hash;
    std::int32_t row, shape;
  };
  const KeyIndex& ids = trips_.index("trip_id");
  const KeyIndex& shapes = trips_.index("shape_id");
  std::vector<Sighting> sightings;
  sightings.reserve(trips.size());
  for (const Trip& trip : trips) {
    if (!trip.has_column("stop_id")) return;
    const std::uint64_t hash = hash_values(trip.reals("shape_dist_traveled"), hash_stops(trip));
    for_each_listing(ids, trip.trip, [&](std::int32_t row) {
      if (shapes.first(row) != kNone) sightings.emplace_back(&trip, hash, row, shapes.first(row));
    });
  }
  const std::scoped_lock lock{mutex_};
  for (const auto& [trip, hash, row, shape] : sightings) note(*trip, hash, row, shape);
}

void StopPatterns::note(const Trip& trip, std::uint64_t hash, std::int32_t row, std::int32_t shape) {
  const std::int32_t use = use_index_.insert(hash ^ mix(shape), static_cast<std::int32_t>(uses_.size()));
  if (std::cmp_equal(use, uses_.size())) {
    const std::int32_t pattern = pattern_index_.insert(hash, static_cast<std::int32_t>(patterns_.size()));
    if (std::cmp_equal(pattern, patterns_.size())) patterns_.push_back(pattern_of(trip));
    uses_.emplace_back(&patterns_[pattern], row, lines_of(trip));
  } else if (row < uses_[use].trip) {
    uses_[use].trip = row;
    uses_[use].lines = lines_of(trip);
  }
  use_of_trip_[row] = use;
}

std::vector<const StopPatterns::Use*> StopPatterns::on(const Shape& shape) const {
  const KeyIndex& shapes = trips_.index("shape_id");
  std::vector<const Use*> uses;
  for (std::int32_t row = shape.trip; row != kNone; row = shapes.next(row)) {
    if (const std::int32_t use = use_of_trip_[row]; use != kNone && uses_[use].trip == row) uses.push_back(&uses_[use]);
  }
  return uses;
}

}  // namespace gateline::gtfs
