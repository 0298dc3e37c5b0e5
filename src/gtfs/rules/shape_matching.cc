#include <algorithm>
#include <optional>
#include <unordered_set>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/placement.h"
#include "gtfs/rules/shape_index.h"
#include "gtfs/rules/stop_patterns.h"
#include "gtfs/rules/stop_places.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr std::string_view kTooFarSample =
    "tripCsvRowNumber,shapeId,tripId,stopTimeCsvRowNumber,stopId,stopName,match,geoDistanceToShape";
constexpr Rule kTooFar =
    warning("stop_too_far_from_shape", Domain::spatial, kTooFarSample,
            "A stop lies far from the shape of a trip that serves it. The ends of a rail trip are allowed four times "
            "the distance.",
            "Correct the place of the stop or the course of the shape, or give the trip the right shape_id.")
        .tunable(100, "metres");
constexpr Rule kTooFarByDistance =
    warning("stop_too_far_from_shape_using_user_distance", Domain::spatial, kTooFarSample,
            "The point of the shape that a stop's shape_dist_traveled picks out is far from the stop.",
            "Measure the distance again, in the unit that shapes.txt uses.")
        .tunable(100, "metres");
constexpr Rule kTooManyMatches =
    warning("stop_has_too_many_matches_for_shape", Domain::spatial,
            "tripCsvRowNumber,shapeId,tripId,stopTimeCsvRowNumber,stopId,stopName,match,matchCount",
            "A shape passes a stop so many times that it is unclear on which pass the trip calls there.",
            "Remove zigzags and repeated loops from the shape.")
        .tunable(20, "passes");
constexpr Rule kOutOfOrder = warning(
    "stops_match_shape_out_of_order", Domain::spatial,
    "tripCsvRowNumber,shapeId,tripId,stopTimeCsvRowNumber1,stopId1,stopName1,match1,stopTimeCsvRowNumber2,stopId2,"
    "stopName2,match2",
    "A trip calls at two stops in one order, but its shape passes them in the other.",
    "Check the stop_sequence, the places of the two stops and the direction of the shape.");

/// Trains are long, and so are the stations at which they start and end.
constexpr double kRailTerminusFactor = 4;
constexpr std::int32_t kRail = 2;
/// A shape that loops passes its stops about as often as it has points, so the memory for passes grows with those.
constexpr std::size_t kPassesKept = 1 << 18, kPassesKeptPerPoint = 2;

/// Lays the stop patterns of one shape after another along their shape: once by the places of the stops alone, and
/// again by shape_dist_traveled where both have it.
class Matcher {
 public:
  Matcher(const Feed& feed, const StopPlaces& places, Findings& out)
      : feed_(feed),
        places_(places),
        out_(out),
        reach_(out.threshold(kTooFar)),
        reach_by_distance_(out.threshold(kTooFarByDistance)),
        most_matches_(out.threshold(kTooManyMatches)) {}

  void check(const Shape& shape, std::span<const StopPatterns::Use* const> uses) {
    if (uses.empty() || !load(shape)) return;
    for (const StopPatterns::Use* use : uses) {
      const std::optional route = feed_.rows<kRoutes>().get(feed_.rows<kTrips>()[use->trip].parent("route_id"));
      if (!route) continue;
      use_ = use;
      is_rail_ = route->integer("route_type") == kRail;
      match_by_place();
      if (index_.has_distances() && use->pattern->distance(size() - 1) > 0) match_by_distance();
    }
  }

 private:
  bool load(const Shape& shape) {
    const Reals lats{shape, "shape_pt_lat"}, lons{shape, "shape_pt_lon"}, distances{shape, "shape_dist_traveled"};
    index_.clear();
    for (std::size_t at = 0; at < shape.size(); ++at) {
      if (lats.has(at) && lons.has(at)) index_.add({lats[at], lons[at]}, distances[at]);
    }
    if (index_.empty()) return false;
    index_.finish();
    forget_passes();
    reported_.clear();
    return true;
  }

  [[nodiscard]] std::size_t size() const { return use_->pattern->stops.size(); }
  [[nodiscard]] std::int32_t stop(std::size_t at) const { return use_->pattern->stops[at]; }
  [[nodiscard]] bool is_rail_terminus(std::size_t at) const { return is_rail_ && (at == 0 || at + 1 == size()); }
  [[nodiscard]] double reach(std::size_t at) const { return reach_ * (is_rail_terminus(at) ? kRailTerminusFactor : 1); }

  void forget_passes() {
    passes_.clear();
    pass_starts_ = {0};
    nearest_passes_.clear();
    known_places_ = TagMap{64};
  }

  /// Where the shape passes a stop, until the next call. That is worked out once for each place, as memory allows.
  std::span<const Match> passes(std::size_t at) {
    if (passes_.size() > kPassesKept + kPassesKeptPerPoint * index_.size()) forget_passes();
    const Point place = places_[stop(at)];
    const auto next = static_cast<std::int32_t>(pass_starts_.size() - 1);
    const std::int32_t known = known_places_.insert(hash_bytes(bytes_of(place), is_rail_terminus(at) ? 1 : 0), next);
    if (known == next) {
      index_.approaches(place, reach(at), passes_);
      pass_starts_.push_back(passes_.size());
    }
    const std::span found{passes_.data() + pass_starts_[known], passes_.data() + pass_starts_[known + 1]};
    const bool too_many = static_cast<double>(found.size()) > most_matches_;
    if (known == next) nearest_passes_.push_back(too_many ? &nearest_of(found) - found.data() : 0);
    if (too_many && is_reportable(at)) report(kTooManyMatches, at, found[nearest_passes_[known]], found.size());
    return found;
  }

  void match_by_place() {
    placement_.clear();
    bool all_near = true;
    for (std::size_t at = 0; at < size(); ++at) {
      const std::span<const Match> found = passes(at);
      all_near = all_near && !found.empty();
      if (all_near) placement_.add(found);
      if (!found.empty() || !is_reportable(at) || reported_.contains(stop_id(at))) continue;
      const Match match = index_.nearest(places_[stop(at)]);
      // A shape of one point has no segment to pass a stop with, however near it is.
      if (match.away > reach(at)) report_too_far(kTooFar, at, match);
    }
    if (all_near) report_clash();
  }

  void match_by_distance() {
    placement_.clear();
    std::vector<std::pair<std::size_t, Match>> far;
    for (std::size_t at = 0, from = 0; at < size(); ++at) {
      if (const double distance = use_->pattern->distance(at); distance > 0) {
        const Match match = index_.at_distance(distance, places_[stop(at)], from);
        placement_.add({&match, 1});
        if (match.away > reach_by_distance_) far.emplace_back(at, match);
      } else {
        const std::span<const Match> found = passes(at);
        if (found.empty()) return;
        placement_.add(found);
      }
    }
    if (placement_.clash()) return report_clash();
    // Of the stops without a distance, only the first can have been allowed more than the usual reach.
    if (placement_.first().away > reach_by_distance_) report_too_far(kTooFarByDistance, 0, placement_.first());
    for (const auto& [at, match] : far) report_too_far(kTooFarByDistance, at, match);
  }

  void report_clash() {
    const std::optional<Placement::Clash>& clash = placement_.clash();
    if (!clash || !is_reportable(clash->stop)) return;
    const std::size_t before = clash->stop - 1;
    report(kOutOfOrder, clash->stop, clash->match, use_->line(before), stop_id(before), stop_name(before),
           clash->before.place.lat_lon());
  }

  [[nodiscard]] std::string_view stop_id(std::size_t at) const {
    return stop(at) == kNone ? use_->pattern->ids[at] : feed_.rows<kStops>()[stop(at)].text("stop_id");
  }
  [[nodiscard]] std::string_view stop_name(std::size_t at) const {
    return stop(at) == kNone ? "" : feed_.rows<kStops>()[stop(at)].text("stop_name");
  }
  /// A Flex zone has no place on the shape, and unreadable coordinates have been reported.
  [[nodiscard]] bool is_reportable(std::size_t at) const { return !stop_id(at).empty() && !places_.broken(stop(at)); }

  /// Reports a stop once for each shape.
  void report_too_far(const Rule& rule, std::size_t at, const Match& match) {
    if (is_reportable(at) && reported_.insert(stop_id(at)).second) report(rule, at, match, match.away);
  }

  template <class... More>
  void report(const Rule& rule, std::size_t at, const Match& match, const More&... more) {
    const Row trip = feed_.rows<kTrips>()[use_->trip];
    const Point place = places_.has(stop(at)) ? places_[stop(at)] : match.place;
    out_.add(rule, Where{kStopTimes, use_->line(at)}.near(place.lat_lon()), trip.line(), trip.text("shape_id"),
             trip.text("trip_id"), use_->line(at), stop_id(at), stop_name(at), match.place.lat_lon(), more...);
  }

  const Feed& feed_;
  const StopPlaces& places_;
  Findings& out_;
  double reach_, reach_by_distance_, most_matches_;

  // The shape at hand.
  ShapeIndex index_;
  std::vector<Match> passes_;
  /// Where the passes of each known place begin, and which of them is the nearest if they are too many.
  std::vector<std::size_t> pass_starts_, nearest_passes_;
  TagMap known_places_;
  std::unordered_set<std::string_view> reported_;

  // The pattern at hand.
  const StopPatterns::Use* use_ = nullptr;
  bool is_rail_ = false;
  Placement placement_;
};

void start_matching(Context& context) {
  // Without stops every call would be reported, on top of its broken reference.
  if (context.feed.rows<kStops>().empty()) return;
  context.shapes.emplace_back(
      [&feed = context.feed, &places = context.shared<StopPlaces>(), &patterns = context.shared<StopPatterns>()](
          std::span<const Shape> shapes, Findings& out) {
        Matcher matcher{feed, places, out};
        for (const Shape& shape : shapes) matcher.check(shape, patterns.on(shape));
      });
}

}  // namespace

Checks shape_matching_checks() {
  return {{{&kTooFar, &kTooFarByDistance, &kTooManyMatches, &kOutOfOrder},
           {&kStops, &kRoutes, &kTrips, &kStopTimes, &kShapes},
           start_matching}};
}

}  // namespace gateline::gtfs
