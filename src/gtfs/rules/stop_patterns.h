#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

#include "gtfs/check.h"

namespace gateline::gtfs {

/// Equal for trips that name the same stops in the same order, whether or not stops.txt has them.
std::uint64_t hash_stops(const Trip& trip);

/// A list of stops and their shape_dist_traveled, which most trips share with many others.
struct StopPattern {
  /// Rows of stops.txt, or kNone.
  std::vector<std::int32_t> stops;
  /// Empty if the file has no such column.
  std::vector<double> distances;
  /// Each stop_id as written. Empty unless stops.txt lacks one of them.
  std::vector<std::string> ids;

  /// 0 where none is given.
  [[nodiscard]] double distance(std::size_t at) const { return distances.empty() ? 0 : distances[at]; }
};

/// What the shape checks need of stop_times.txt. Read it only once that file has passed.
class StopPatterns {
 public:
  /// A pattern on one shape, with the first row of trips.txt that has both.
  struct Use {
    const StopPattern* pattern;
    std::int32_t trip;
    /// The lines of that trip's stop times, or just the first if they follow each other.
    std::vector<std::uint32_t> lines;

    [[nodiscard]] std::uint32_t line(std::size_t at) const { return lines.size() > 1 ? lines[at] : lines.front() + at; }
  };

  explicit StopPatterns(Context& context);

  /// In the order of trips.txt.
  [[nodiscard]] std::vector<const Use*> on(const Shape& shape) const;
  /// Null if that row of trips.txt has no shape or no stop times.
  [[nodiscard]] const StopPattern* of(std::int32_t trip) const {
    return use_of_trip_[trip] == kNone ? nullptr : uses_[use_of_trip_[trip]].pattern;
  }

 private:
  void note(std::span<const Trip> trips);
  void note(const Trip& trip, std::uint64_t hash, std::int32_t row, std::int32_t shape);

  View<kTrips> trips_;
  std::mutex mutex_;
  std::deque<StopPattern> patterns_;
  std::vector<Use> uses_;
  /// By hash, and by hash and shape.
  TagMap pattern_index_, use_index_;
  Buffer<std::int32_t> use_of_trip_;
};

}  // namespace gateline::gtfs
