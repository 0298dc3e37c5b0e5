#include <algorithm>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/stop_patterns.h"
#include "gtfs/rules/streamed.h"

/// The shape_dist_traveled of a trip against that of its shape.
namespace gateline::gtfs {
namespace {

constexpr std::string_view kOverrunSample =
    "tripId,shapeId,maxTripDistanceTraveled,maxShapeDistanceTraveled,geoDistanceToShape";
constexpr Rule kOverrun =
    error("trip_distance_exceeds_shape_distance", Domain::spatial, Loss::nothing, Reason::out_of_range, kOverrunSample,
          "By shape_dist_traveled a trip ends past the end of its shape, and its last stop is not at that end.",
          "Extend the shape to the last stop, and use one unit in stop_times.txt and shapes.txt.")
        .tunable(11.1, "metres");
constexpr Rule kSlightOverrun =
    warning("trip_distance_exceeds_shape_distance_below_threshold", Domain::spatial, kOverrunSample,
            "By shape_dist_traveled a trip ends past the end of its shape, though its last stop is at that end.",
            "Give the last stop the shape's final distance. The two files may round differently.");
constexpr Rule kUnmeasuredShape = info(
    "trip_with_shape_dist_traveled_but_no_shape_distances", Domain::spatial,
    "tripCsvRowNumber,tripId,shapeId,stopTimeCsvRowNumber",
    "A trip gives shape_dist_traveled, but some or all points of its shape do not, so its distances are of no use.",
    "Fill in shape_dist_traveled for every point of the shape.");

void check_overruns(const Feed& feed, const StopPatterns& patterns, const Shape& shape, Findings& out) {
  const std::span<const double> distances = shape.reals("shape_dist_traveled");
  if (distances.empty() || any_cell(shape, "shape_dist_traveled", CellState::broken)) return;
  const Row end = shape[std::ranges::max_element(distances) - distances.begin()];
  const double length = end.real("shape_dist_traveled");
  if (length == 0 || !end.has("shape_pt_lat") || !end.has("shape_pt_lon")) return;

  const View trips = feed.rows<kTrips>();
  const KeyIndex& shapes = trips.index("shape_id");
  const double tolerance = out.threshold(kOverrun);
  const Point end_point = Point::of({end.real("shape_pt_lat"), end.real("shape_pt_lon")});
  for (std::int32_t row = shape.trip; row != kNone; row = shapes.next(row)) {
    const StopPattern* pattern = patterns.of(row);
    if (pattern == nullptr || pattern->distances.empty() || pattern->distances.back() <= length) continue;
    const std::optional stop = feed.rows<kStops>().get(pattern->stops.back());
    if (!stop || stop->broken("stop_lat") || stop->broken("stop_lon")) continue;
    const LatLon place{stop->real("stop_lat"), stop->real("stop_lon")};
    const double metres = metres_between(end_point, Point::of(place));
    out.add(metres > tolerance ? kOverrun : kSlightOverrun, Where{trips[row].at("shape_id")}.near(place),
            trips[row].text("trip_id"), shape.id, pattern->distances.back(), length, metres);
  }
}

void start_overruns(Context& context) {
  context.shapes.emplace_back(
      [&feed = context.feed, &patterns = context.shared<StopPatterns>()](std::span<const Shape> shapes, Findings& out) {
        for (const Shape& shape : shapes) check_overruns(feed, patterns, shape, out);
      });
}

class UnmeasuredShapes {
 public:
  explicit UnmeasuredShapes(Context& context) : trips_(context.feed.rows<kTrips>()), measured_lines_(trips_.size(), 0) {
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      for (const Trip& trip : trips) note(trip);
    });
    context.shapes.emplace_back([this](std::span<const Shape> shapes, Findings& out) {
      for (const Shape& shape : shapes) check(shape, out);
    });
  }

 private:
  void note(const Trip& trip) {
    const std::span<const CellState> states = trip.states("shape_dist_traveled");
    const auto first = std::ranges::find(states, CellState::filled);
    if (trip.trip != kNone && first != states.end()) measured_lines_[trip.trip] = trip[first - states.begin()].line();
  }

  void check(const Shape& shape, Findings& out) const {
    if (!any_cell(shape, "shape_dist_traveled", CellState::blank)) return;
    const KeyIndex& shapes = trips_.index("shape_id");
    for (std::int32_t row = shape.trip; row != kNone; row = shapes.next(row)) {
      if (measured_lines_[row] == 0) continue;
      const Row trip = trips_[row];
      out.add<kUnmeasuredShape>(trip.at("shape_id"), trip.line(), trip.text("trip_id"), shape.id, measured_lines_[row]);
    }
  }

  View<kTrips> trips_;
  /// By trip, the line of its first stop time with a distance, or 0.
  Buffer<std::uint32_t> measured_lines_;
};

}  // namespace

Checks trip_distance_checks() {
  return {
      {{&kOverrun, &kSlightOverrun}, {&kStops, &kTrips, &kStopTimes, &kShapes}, start_overruns},
      {{&kUnmeasuredShape}, {&kTrips, &kStopTimes, &kShapes}, with_state<UnmeasuredShapes>},
  };
}

}  // namespace gateline::gtfs
