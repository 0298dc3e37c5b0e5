#include <algorithm>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/streamed.h"

/// shape_dist_traveled must rise along each trip and each shape.
namespace gateline::gtfs {
namespace {

constexpr Rule kStalledTrip =
    error("decreasing_or_equal_stop_time_distance", Domain::spatial, Loss::cell, Reason::implausible,
          "tripId,stopId,csvRowNumber,shapeDistTraveled,stopSequence,prevCsvRowNumber,prevShapeDistTraveled,"
          "prevStopSequence",
          "shape_dist_traveled does not rise from one stop of a trip to the next.",
          "Measure every stop from the start of the shape, in one unit and with enough decimals to tell stops apart.");
constexpr std::string_view kShapeStepSample =
    "shapeId,csvRowNumber,shapeDistTraveled,shapePtSequence,prevCsvRowNumber,prevShapeDistTraveled,prevShapePtSequence";
constexpr std::string_view kShapeMoveSample =
    "shapeId,csvRowNumber,shapeDistTraveled,shapePtSequence,prevCsvRowNumber,prevShapeDistTraveled,prevShapePtSequence,"
    "actualDistanceBetweenShapePoints";
constexpr Rule kBackwardShape =
    error("decreasing_shape_distance", Domain::spatial, Loss::cell, Reason::implausible, kShapeStepSample,
          "shape_dist_traveled falls from one point of a shape to the next.",
          "Measure every point from the start of the shape, and check the order of shape_pt_sequence.");
constexpr Rule kStalledShape =
    error("equal_shape_distance_diff_coordinates", Domain::spatial, Loss::cell, Reason::implausible, kShapeMoveSample,
          "A shape moves on to another place, but its shape_dist_traveled stays the same.",
          "Measure the distances again, or write them with more decimals.")
        .tunable(1.11, "metres");
constexpr Rule kBarelyStalledShape =
    warning("equal_shape_distance_diff_coordinates_distance_below_threshold", Domain::spatial, kShapeMoveSample,
            "Two points of a shape that lie very close together have the same shape_dist_traveled.",
            "Remove one of them, or write the distances with more decimals.");
constexpr Rule kRepeatedPoint = warning("equal_shape_distance_same_coordinates", Domain::spatial, kShapeStepSample,
                                        "A point of a shape repeats the one before it.", "Remove the repeated point.");
constexpr Rule kBackwardAcrossGap =
    error("decreasing_distance_across_gap", Domain::spatial, Loss::cell, Reason::implausible,
          "filename,csvRowNumber,shapeDistTraveled,prevCsvRowNumber,prevShapeDistTraveled",
          "shape_dist_traveled falls along a trip or shape, with rows that have none in between.",
          "Measure every distance from the start of the shape, in one unit.")
        .ours();

/// Of these positions, in order, those outside a longest subsequence in which `rises` holds at every step.
template <class Rises>
std::vector<std::size_t> outside_rising(std::span<const std::size_t> positions, Reals distances, const Rises& rises) {
  // ends[n] is the lowest distance that closes a subsequence of n + 1.
  std::vector<double> ends;
  std::vector<std::size_t> lengths;
  for (const std::size_t at : positions) {
    const auto end = std::ranges::lower_bound(ends, distances[at], rises);
    lengths.push_back(end - ends.begin() + 1);
    (end == ends.end() ? ends.emplace_back() : *end) = distances[at];
  }
  std::vector<std::size_t> outside;
  for (std::size_t wanted = ends.size(), n = positions.size(); n-- > 0;) {
    if (lengths[n] == wanted) {
      --wanted;
    } else {
      outside.push_back(positions[n]);
    }
  }
  return outside;
}

/// Walks the rows of a trip or shape for which `counts(position)` holds. `report(from, to)` is given the neighbours
/// whose distance does not rise, and returns the rule that it raised, if any. Beside the cells that findings cost,
/// as few others go as will leave the rest rising: of 1, 50, 3, 4, a finding names the 3, and the 50 cannot stay.
template <const Table& T, class Counts, class Report, class Rises>
void check_distances(const Group<T>& rows, Ints sequences, const Counts& counts, const Report& report,
                     const Rises& rises, Findings& out) {
  const std::span<const double> all = rows.reals("shape_dist_traveled");
  if (std::ranges::adjacent_find(all, std::greater_equal{}) == all.end()) return;

  const Reals distances{rows, "shape_dist_traveled"};
  thread_local std::vector<std::size_t> standing;
  standing.clear();
  const Rule* cause = nullptr;
  std::optional<std::size_t> last;
  bool gap = false;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (!counts(at) || !sequences.has(at)) continue;
    const bool after_gap = std::exchange(gap, !distances.has(at));
    if (gap) continue;
    const Rule* raised = nullptr;
    if (last && !after_gap && distances[at] <= distances[*last]) {
      raised = report(rows[*last], rows[at]);
    } else if (last && distances[at] < distances[*last]) {
      raised = &kBackwardAcrossGap;
      out.add<kBackwardAcrossGap>(rows[at].at("shape_dist_traveled"), T.file, rows[at].line(), distances[at],
                                  rows[*last].line(), distances[*last]);
    }
    // A row that repeats a sequence number is never published.
    const bool doomed = last && sequences[at] == sequences[*last];
    last = at;
    if (doomed) continue;
    if (raised != nullptr && raised->cost.loss == Loss::cell) {
      cause = raised;
    } else {
      standing.push_back(at);
    }
  }
  if (cause == nullptr) return;
  for (const std::size_t at : outside_rising(standing, distances, rises)) {
    out.also_lose(*cause, rows[at].at("shape_dist_traveled"));
  }
}

void check_trip(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  // A Flex zone is no point on the shape.
  const auto is_stop = [stops = Ints{trip, "stop_id"}](std::size_t at) { return !stops.blank(at); };
  const auto report = [&](Row<kStopTimes> from, Row<kStopTimes> to) {
    out.add<kStalledTrip>(to.at("shape_dist_traveled"), trip.id, to.text("stop_id"), to.line(),
                          to.real("shape_dist_traveled"), to.integer("stop_sequence"), from.line(),
                          from.real("shape_dist_traveled"), from.integer("stop_sequence"));
    return &kStalledTrip;
  };
  check_distances(trip, {trip, "stop_sequence"}, is_stop, report, std::less{}, out);
}

const Rule* report_step(const Shape& shape, Row<kShapes> from, Row<kShapes> to, Findings& out) {
  const LatLon start{from.real("shape_pt_lat"), from.real("shape_pt_lon")};
  const LatLon end{to.real("shape_pt_lat"), to.real("shape_pt_lon")};
  const auto report = [&](const Rule& rule, auto... metres) {
    // For a falling distance, the canonical samples call the later point the previous one.
    const auto [point, previous] = &rule == &kBackwardShape ? std::pair{from, to} : std::pair{to, from};
    out.add(rule, Where{to.at("shape_dist_traveled")}.near(end), shape.id, point.line(),
            point.real("shape_dist_traveled"), point.integer("shape_pt_sequence"), previous.line(),
            previous.real("shape_dist_traveled"), previous.integer("shape_pt_sequence"), metres...);
    return &rule;
  };
  if (to.real("shape_dist_traveled") < from.real("shape_dist_traveled")) return report(kBackwardShape);
  for (const Row point : {from, to}) {
    if (!point.has("shape_pt_lat") || !point.has("shape_pt_lon")) return nullptr;
  }
  if (start == end) return report(kRepeatedPoint);
  const double metres = metres_between(start, end);
  return report(metres >= out.threshold(kStalledShape) ? kStalledShape : kBarelyStalledShape, metres);
}

void check_shape(const Feed& /*feed*/, const Shape& shape, Findings& out) {
  const auto report = [&](Row<kShapes> from, Row<kShapes> to) { return report_step(shape, from, to, out); };
  check_distances(
      shape, {shape, "shape_pt_sequence"}, [](std::size_t /*at*/) { return true; }, report, std::less_equal{}, out);
}

}  // namespace

Checks distance_traveled_checks() {
  return {
      {{&kStalledTrip, &kBackwardAcrossGap}, {&kStopTimes}, on_each_trip<check_trip>},
      {{&kBackwardShape, &kStalledShape, &kBarelyStalledShape, &kRepeatedPoint, &kBackwardAcrossGap},
       {&kShapes},
       on_each_shape<check_shape>},
  };
}

}  // namespace gateline::gtfs
