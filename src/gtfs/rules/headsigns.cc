#include <algorithm>
#include <atomic>
#include <mutex>
#include <numeric>
#include <string>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/listings.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kHeadsignOnTheWay =
    info("trip_headsign_matches_intermediate_stop", Domain::referential,
         "csvRowNumber,tripId,tripHeadsign,stopId1,stopSequence,stopId2",
         "A trip's headsign names a stop before its last, which misleads those who board after that stop.",
         "Name the final destination, or change the sign along the way with stop_headsign.");

/// The canonical validator ends this check, for all later rows of trips.txt too, at the first round trip with a
/// headsign. Which row that is shows only when every trip has passed, so the findings wait until then.
class Headsigns {
 public:
  explicit Headsigns(Context& context)
      : stops_(context.feed.rows<kStops>()), trips_(context.feed.rows<kTrips>()), end_(trips_.size()) {
    if (!any_cell(trips_, "trip_headsign", CellState::filled)) return;
    context.before.emplace_back([this](Findings& /*out*/) {
      counts_.resize(trips_.size());
      names_.reserve(stops_.size());
      for (const Row stop : stops_) names_.push_back(key_of(stop.text("stop_name")));
    });
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) { check(trips); });
    context.after.emplace_back([this](Findings& out) { report(out); });
  }

 private:
  struct Hit {
    std::int32_t trip, sequence, stop;
    std::string last_stop_id;
    auto operator<=>(const Hit&) const = default;
  };

  static std::uint64_t key_of(std::string_view name) { return hash_bytes(fold_case(name)); }

  void check(std::span<const Trip> trips) {
    const KeyIndex& ids = trips_.index("trip_id");
    std::vector<Hit> hits;
    std::size_t end = end_;
    std::string_view headsign;
    std::uint64_t key = 0;
    for (const Trip& trip : trips) {
      if (trip.size() < 2) continue;
      for_each_listing(ids, trip.trip, [&](std::int32_t row) {
        const std::string_view text = trips_[row].text("trip_headsign");
        if (text.empty() || std::cmp_greater_equal(row, end)) return;
        if (is_round(trip)) end = row;
        if (text != headsign) key = key_of(text);
        headsign = text;
        find_hits(trip, row, key, hits);
      });
    }
    const std::scoped_lock lock{mutex_};
    end_ = std::min<std::size_t>(end_, end);
    hits_.append_range(hits | std::views::as_rvalue);
    if (hits_.size() > 2 * Notice::kMostSamples) keep_first_hits();
  }

  static bool is_round(const Trip& trip) {
    return !trip.front().broken("stop_id") && trip.front().text("stop_id") == trip.back().text("stop_id");
  }

  void find_hits(const Trip& trip, std::int32_t row, std::uint64_t headsign, std::vector<Hit>& hits) {
    const std::span<const std::int32_t> stops = trip.ints("stop_id");
    for (std::size_t at = 0; at + 1 < stops.size(); ++at) {
      if (stops[at] == kNone || names_[stops[at]] != headsign) continue;
      ++counts_[row];
      hits.emplace_back(row, trip[at].integer("stop_sequence"), stops[at], std::string{trip.back().text("stop_id")});
    }
  }

  void keep_first_hits() {
    if (hits_.size() <= Notice::kMostSamples) return;
    std::ranges::nth_element(hits_, hits_.begin() + Notice::kMostSamples);
    hits_.resize(Notice::kMostSamples);
  }

  void report(Findings& out) {
    keep_first_hits();
    std::erase_if(hits_, [&](const Hit& hit) { return std::cmp_greater_equal(hit.trip, end_.load()); });
    for (const Hit& hit : hits_) {
      const Row trip = trips_[hit.trip];
      out.add<kHeadsignOnTheWay>(trip.at("trip_headsign"), trip.line(), trip.text("trip_id"),
                                 trip.text("trip_headsign"), stops_[hit.stop].text("stop_id"), hit.sequence,
                                 hit.last_stop_id);
    }
    const std::span counted = std::span{counts_}.first(end_);
    out.add_unsampled(kHeadsignOnTheWay, kTrips,
                      std::accumulate(counted.begin(), counted.end(), std::uint64_t{0}) - hits_.size());
  }

  View<kStops> stops_;
  View<kTrips> trips_;
  /// By stop, a hash of its name that ignores case.
  std::vector<std::uint64_t> names_;
  /// By row of trips.txt, how many stops match.
  std::vector<std::uint32_t> counts_;
  std::mutex mutex_;
  /// The first row of trips.txt that is known to be a round trip.
  std::atomic<std::size_t> end_;
  /// Enough of the matches to fill the samples.
  std::vector<Hit> hits_;
};

}  // namespace

Checks headsign_checks() { return {{{&kHeadsignOnTheWay}, {&kStops, &kTrips, &kStopTimes}, with_state<Headsigns>}}; }

}  // namespace gateline::gtfs
