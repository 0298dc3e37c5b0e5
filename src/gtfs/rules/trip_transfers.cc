#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/common.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kStopNotOnTrip =
    error("transfer_with_invalid_trip_and_stop", Domain::referential, Loss::row, Reason::broken_reference,
          "csvRowNumber,tripFieldName,tripId,stopFieldName,stopId",
          "A transfer names a trip together with a stop or station at which that trip does not call.",
          "Correct the trip or the stop.");
constexpr Rule kMidTripInSeat =
    warning("transfer_with_suspicious_mid_trip_in_seat", Domain::referential,
            "csvRowNumber,tripIdFieldName,tripId,stopIdFieldName,stopId",
            "An in-seat transfer is not at the end of the trip that it leaves, or the start of the one that it joins.",
            "Check the stop. This is right only where vehicles split or join along the way.");

/// The stops of one trip, and the stations that they are in.
class Visits {
 public:
  void reset(const Trip& trip, const View<kStops>& stops) {
    stops_.assign_range(trip.ints("stop_id"));
    std::erase(stops_, kNone);
    stations_.clear();
    for (const std::int32_t stop : stops_) stations_.push_back(stops[stop].parent("parent_station"));
    std::ranges::sort(stops_);
    std::ranges::sort(stations_);
  }

  [[nodiscard]] bool calls_at(Row<kStops> stop) const { return std::ranges::binary_search(stops_, stop.index()); }
  /// Whether riders can change to or from the trip there.
  [[nodiscard]] bool serves(Row<kStops> place) const {
    const int type = location_type(place);
    return type == kStop ? calls_at(place) : type == kStation && std::ranges::binary_search(stations_, place.index());
  }

 private:
  std::vector<std::int32_t> stops_, stations_;
};

class TripTransfers {
 public:
  explicit TripTransfers(Context& context)
      : stops_(context.feed.rows<kStops>()), transfers_(context.feed.rows<kTransfers>()) {
    for (Side& side : sides_) {
      if (!any_cell(transfers_, side.trip, CellState::filled)) continue;
      context.before.emplace_back([this, &side](Findings& /*out*/) {
        side.by_trip.emplace(transfers_.batch(), side.trip.slot);
        side.verdicts.resize(transfers_.size());
      });
      context.trips.emplace_back([this, &side](std::span<const Trip> trips, Findings& /*out*/) {
        Visits visits;
        for (const Trip& trip : trips) judge(side, trip, visits);
      });
      context.after.emplace_back([this, &side](Findings& out) { report(side, out); });
    }
  }

 private:
  struct Verdict {
    bool served = false;
    bool mid_trip = false;
  };
  struct Side {
    Name<kTransfers, reference_kind> trip, stop;
    bool leaves_trip;
    std::optional<KeyIndex> by_trip;
    /// By transfer.
    std::vector<Verdict> verdicts;
  };

  void judge(Side& side, const Trip& trip, Visits& visits) const {
    std::int32_t row = side.by_trip ? side.by_trip->find(trip.id) : kNone;
    if (row == kNone) return;
    visits.reset(trip, stops_);
    const bool unreadable = any_cell(trip, "stop_id", CellState::broken);

    const std::int32_t terminus = (side.leaves_trip ? trip.back() : trip.front()).parent("stop_id");
    for (; row != kNone; row = side.by_trip->next(row)) {
      if (const std::optional stop = stops_.get(transfers_[row].parent(side.stop))) {
        side.verdicts[row] = {.served = unreadable || visits.serves(*stop),
                              .mid_trip = !unreadable && stop->index() != terminus && visits.calls_at(*stop)};
      }
    }
  }

  void report(const Side& side, Findings& out) const {
    for (const Row transfer : transfers_) {
      const std::optional stop = stops_.get(transfer.parent(side.stop));
      if (!stop) continue;
      const auto report = [&](const Rule& rule) {
        out.add(rule, transfer.at(side.stop), transfer.line(), side.trip.text(), transfer.text(side.trip),
                side.stop.text(), transfer.text(side.stop));
      };
      const Verdict verdict = side.verdicts[transfer.index()];
      if (!verdict.served && transfer.parent(side.trip) != kNone && !stop->broken("location_type"))
        report(kStopNotOnTrip);
      const std::int32_t type = transfer.integer("transfer_type");
      if (verdict.mid_trip && (type == 4 || type == 5)) report(kMidTripInSeat);
    }
  }

  View<kStops> stops_;
  View<kTransfers> transfers_;
  std::array<Side, 2> sides_{{{"from_trip_id", "from_stop_id", true}, {"to_trip_id", "to_stop_id", false}}};
};

}  // namespace

Checks trip_transfer_checks() {
  return {
      {{&kStopNotOnTrip, &kMidTripInSeat}, {&kStops, &kTrips, &kStopTimes, &kTransfers}, with_state<TripTransfers>}};
}

}  // namespace gateline::gtfs
