#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/hash.h"
#include "gtfs/rules/cells.h"
#include "gtfs/rules/ongoing.h"
#include "gtfs/rules/services.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kOverlap =
    error("block_trips_with_overlapping_stop_times", Domain::temporal, Loss::nothing, Reason::conflict,
          "csvRowNumberA,tripIdA,serviceIdA,csvRowNumberB,tripIdB,serviceIdB,blockId,intersection",
          "Two trips of one block run at the same time on the same date, which one vehicle cannot do.",
          "Give one of them another block_id, or correct its times or service.");

/// The time that a trip spends at its first or last stop.
struct Stay {
  std::int32_t arrival, departure;
  auto operator<=>(const Stay&) const = default;
};

struct Ends {
  Stay first, last;
};

class BlockOverlaps {
 public:
  explicit BlockOverlaps(Context& context)
      : trips_(context.feed.rows<kTrips>()), services_(context.shared<Services>()) {
    if (trips_.index("block_id").distinct() == 0) return;
    ends_.resize(trips_.size());
    timed_.resize(trips_.size());
    alike_.resize(services_.size(), kNone);
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      for (const Trip& trip : trips) note(trip);
    });
    context.after.emplace_back([this](Findings& out) {
      const KeyIndex& blocks = trips_.index("block_id");
      for (const Row trip : trips_) {
        if (blocks.first(trip.index()) == trip.index()) check_block(trip.index(), out);
      }
    });
  }

 private:
  static constexpr std::size_t kMostRemembered = 1 << 20;

  struct Run {
    Ends ends;
    std::int32_t trip;
  };

  void note(const Trip& trip) {
    if (trip.trip == kNone) return;
    const Ints arrivals{trip, "arrival_time"}, departures{trip, "departure_time"};
    const std::size_t last = trip.size() - 1;
    ends_[trip.trip] = {{arrivals[0], departures[0]}, {arrivals[last], departures[last]}};
    timed_[trip.trip] =
        static_cast<std::uint8_t>(arrivals.has(0) && departures.has(0) && arrivals.has(last) && departures.has(last));
  }

  void gather_runs(std::int32_t block) {
    const KeyIndex& ids = trips_.index("trip_id");
    const KeyIndex& blocks = trips_.index("block_id");
    runs_.clear();
    for (std::int32_t row = block; row != kNone; row = blocks.next(row)) {
      const std::int32_t trip = ids.first(row);
      if (trip != kNone && timed_[trip] != 0) runs_.emplace_back(ends_[trip], row);
    }
    std::ranges::sort(runs_, {}, [](const Run& run) {
      return std::tuple{run.ends.first.arrival, run.ends.last.departure, run.trip};
    });
  }

  /// Counts the pairs a service at a time, since a feed that puts all its trips in one block has billions.
  void check_block(std::int32_t block, Findings& out) {
    gather_runs(block);
    ongoing_.clear();
    // One trip may hand over to the next during a stay that both of them list. These count such stays by service.
    std::map<std::pair<std::int32_t, Stay>, std::size_t> handovers;
    for (const auto& [at, run] : std::views::enumerate(runs_)) {
      const auto [first, last] = run.ends;
      const std::int32_t service = first_alike(Services::of(trips_[run.trip]));
      for (const Ongoing::Lane& lane : ongoing_.after(first.arrival)) {
        const std::optional<Date> date = shared_date(lane.kind, service);
        if (!date) continue;
        const auto handover = handovers.find({lane.kind, first});
        const std::size_t overlaps = lane.spans.size() - (handover == handovers.end() ? 0 : handover->second);
        if (overlaps > 0) report(lane, overlaps, run, *date, out);
      }
      ongoing_.add(service, {last.departure, static_cast<std::int32_t>(at)});
      if (last.arrival < last.departure) ++handovers[{service, last}];
    }
  }

  void report(const Ongoing::Lane& lane, std::size_t overlaps, const Run& later, Date date, Findings& out) {
    const Row b = trips_[later.trip];
    for (const Ongoing::Span& span : lane.spans) {
      if (samples_ == Notice::kMostSamples) break;
      if (runs_[span.item].ends.last == later.ends.first) continue;
      const Row a = trips_[runs_[span.item].trip];
      out.add<kOverlap>(b.at("block_id"), a.line(), a.text("trip_id"), a.text("service_id"), b.line(),
                        b.text("trip_id"), b.text("service_id"), a.text("block_id"), date);
      ++samples_;
      --overlaps;
    }
    out.add_unsampled(kOverlap, kTrips, overlaps);
  }

  /// The first service seen that has the same dates. Some feeds have one for each trip.
  std::int32_t first_alike(std::int32_t service) {
    if (service == kNone) return kNone;
    if (alike_[service] != kNone) return alike_[service];
    const auto fields = [](const DateRun& run) {
      return std::array<int, 3>{run.first.days, run.last.days, run.weekdays};
    };
    std::uint64_t hash = 0;
    for (const DateRun& run : services_.dates(service)) hash = hash_bytes(bytes_of(fields(run)), hash);
    return alike_[service] = by_dates_.insert(hash, service, [&](std::int32_t other) {
      return std::ranges::equal(services_.dates(service), services_.dates(other), {}, fields, fields);
    });
  }

  std::optional<Date> shared_date(std::int32_t one, std::int32_t other) {
    const std::span<const DateRun> a = services_.dates(one), b = services_.dates(other);
    if (a.empty() || b.empty() || a.back().last < b.front().first || b.back().last < a.front().first)
      return std::nullopt;
    if (shared_dates_.size() == kMostRemembered) shared_dates_.clear();
    const auto [known, is_new] =
        shared_dates_.try_emplace(std::int64_t{std::min(one, other)} << 32 | std::max(one, other));
    if (is_new) known->second = services_.first_shared_date(one, other);
    return known->second;
  }

  View<kTrips> trips_;
  const Services& services_;
  /// By trip. Its ends count only if all four times are given.
  Buffer<Ends> ends_;
  std::vector<std::uint8_t> timed_;

  std::vector<Run> runs_;
  Ongoing ongoing_;
  /// By service, what first_alike() has found.
  std::vector<std::int32_t> alike_;
  TagMap by_dates_;
  std::unordered_map<std::int64_t, std::optional<Date>> shared_dates_;
  std::size_t samples_ = 0;
};

}  // namespace

Checks block_overlap_checks() {
  return {{{&kOverlap}, {&kTrips, &kStopTimes, &kCalendar, &kCalendarDates}, with_state<BlockOverlaps>}};
}

}  // namespace gateline::gtfs
