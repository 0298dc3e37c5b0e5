#include <algorithm>
#include <optional>
#include <unordered_set>
#include <vector>

#include "gtfs/rules/cells.h"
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
  /// Part of `matches_`, in order along the shape.
  struct Choices {
    std::size_t begin, end;
    [[nodiscard]] bool empty() const { return begin == end; }
  };
  /// The best way to place the stops so far that ends at the match `last`.
  struct Chain {
    std::size_t first, last;
    /// The sum of the distances from the stops to their matches.
    double cost;
  };

  bool load(const Shape& shape) {
    const Reals lats{shape, "shape_pt_lat"}, lons{shape, "shape_pt_lon"}, distances{shape, "shape_dist_traveled"};
    index_.clear();
    for (std::size_t at = 0; at < shape.size(); ++at) {
      if (lats.has(at) && lons.has(at)) index_.add(Point::of({lats[at], lons[at]}), distances[at]);
    }
    if (index_.empty()) return false;
    index_.finish();
    matches_.clear();
    known_.clear();
    known_index_ = TagMap{64};
    reported_.clear();
    return true;
  }

  [[nodiscard]] std::size_t size() const { return use_->pattern->stops.size(); }
  [[nodiscard]] std::int32_t stop(std::size_t at) const { return use_->pattern->stops[at]; }
  [[nodiscard]] bool is_rail_terminus(std::size_t at) const { return is_rail_ && (at == 0 || at + 1 == size()); }
  [[nodiscard]] double reach(std::size_t at) const { return reach_ * (is_rail_terminus(at) ? kRailTerminusFactor : 1); }
  [[nodiscard]] std::span<const Match> matches(Choices choices) const {
    return std::span{matches_}.subspan(choices.begin, choices.end - choices.begin);
  }
  [[nodiscard]] const Match& nearest(Choices choices) const {
    return *std::ranges::min_element(matches(choices), {}, &Match::away);
  }

  /// Where the shape passes a stop, which is worked out once for all its patterns.
  Choices passes(std::size_t at) {
    const auto tag = static_cast<std::uint64_t>(stop(at)) * 2 + (is_rail_terminus(at) ? 1 : 0);
    const std::size_t known = known_index_.insert(tag, static_cast<std::int32_t>(known_.size()));
    if (known == known_.size()) {
      const std::size_t begin = matches_.size();
      index_.approaches(places_[stop(at)], reach(at), matches_);
      known_.emplace_back(begin, matches_.size());
    }
    const Choices choices = known_[known];
    if (const std::size_t count = choices.end - choices.begin;
        static_cast<double>(count) > most_matches_ && is_reportable(at)) {
      report(kTooManyMatches, at, nearest(choices), count);
    }
    return choices;
  }

  void match_by_place() {
    choices_.clear();
    for (std::size_t at = 0; at < size(); ++at) {
      choices_.push_back(passes(at));
      if (!choices_.back().empty() || !is_reportable(at) || reported_.contains(stop_id(at))) continue;
      const Match match = index_.nearest(places_[stop(at)]);
      // A shape of one point has no segment to pass a stop with, however near it is.
      if (match.away > reach(at)) report_too_far(kTooFar, at, match);
    }
    if (std::ranges::none_of(choices_, &Choices::empty)) put_in_order();
  }

  void match_by_distance() {
    choices_.clear();
    std::size_t from = 0;
    for (std::size_t at = 0; at < size(); ++at) {
      if (const double distance = use_->pattern->distance(at); distance > 0) {
        matches_.push_back(index_.at_distance(distance, places_[stop(at)], from));
        choices_.emplace_back(matches_.size() - 1, matches_.size());
      } else if (choices_.emplace_back(passes(at)).empty()) {
        return;
      }
    }
    const std::optional<Chain> best = put_in_order();
    for (std::size_t at = 0; best && at < size(); ++at) {
      // Of the stops without a distance, only the first can have been allowed more than the usual reach.
      if (at > 0 && use_->pattern->distance(at) == 0) continue;
      const Match& match = matches_[at == 0 ? best->first : choices_[at].begin];
      if (match.away > reach_by_distance_ && is_reportable(at)) report_too_far(kTooFarByDistance, at, match);
    }
  }

  /// Picks one of the choices of each stop so that none lies behind the one before, as near to the stops as can be.
  /// If that cannot be done, reports the first stop that has no place left.
  std::optional<Chain> put_in_order() {
    chains_.clear();
    for (std::size_t match = choices_[0].begin; match < choices_[0].end; ++match) {
      chains_.emplace_back(match, match, matches_[match].away);
    }
    for (std::size_t at = 1; at < size(); ++at) {
      longer_.clear();
      const Chain* cheapest = nullptr;
      auto chain = chains_.begin();
      for (std::size_t match = choices_[at].begin; match < choices_[at].end; ++match) {
        for (; chain != chains_.end() && matches_[chain->last].along <= matches_[match].along; ++chain) {
          if (cheapest == nullptr || chain->cost < cheapest->cost) cheapest = &*chain;
        }
        if (cheapest != nullptr) longer_.emplace_back(cheapest->first, match, cheapest->cost + matches_[match].away);
      }
      if (longer_.empty()) {
        const Match& before = matches_[std::ranges::min(chains_, {}, &Chain::cost).last];
        if (is_reportable(at)) {
          report(kOutOfOrder, at, nearest(choices_[at]), use_->line(at - 1), stop_id(at - 1), stop_name(at - 1),
                 before.place.lat_lon());
        }
        return std::nullopt;
      }
      std::swap(chains_, longer_);
    }
    return std::ranges::min(chains_, {}, &Chain::cost);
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
    if (reported_.insert(stop_id(at)).second) report(rule, at, match, match.away);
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
  std::vector<Match> matches_;
  std::vector<Choices> known_;
  TagMap known_index_;
  std::unordered_set<std::string_view> reported_;

  // The pattern at hand.
  const StopPatterns::Use* use_ = nullptr;
  bool is_rail_ = false;
  /// By stop.
  std::vector<Choices> choices_;
  std::vector<Chain> chains_, longer_;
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
