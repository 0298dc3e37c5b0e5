#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/stop_patterns.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kUnusedTrip =
    warning("unused_trip", Domain::referential, "tripId,csvRowNumber", "A trip has no stop times.",
            "Add its rows to stop_times.txt, or remove the trip.");
constexpr Rule kUnusableTrip = warning("unusable_trip", Domain::referential, "csvRowNumber,tripId",
                                       "A trip has fewer than two stop times, so nobody can ride it.",
                                       "Add the missing stops, or remove the trip.");

class TripUsage {
 public:
  explicit TripUsage(Context& context) : trips_(context.feed.rows<kTrips>()), calls_(trips_.size()) {
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      for (const Trip& trip : trips) {
        if (trip.trip != kNone) calls_[trip.trip] = trip.size() == 1 ? Calls::one : Calls::several;
      }
    });
    context.after.emplace_back([this](Findings& out) { report(out); });
  }

 private:
  enum class Calls : std::uint8_t { none, one, several };

  void report(Findings& out) const {
    const KeyIndex& ids = trips_.index("trip_id");
    for (const Row trip : trips_) {
      const std::int32_t first = ids.first(trip.index());
      if (first == kNone || calls_[first] == Calls::several) continue;
      out.add<kUnusableTrip>(trip.at("trip_id"), trip.line(), trip.text("trip_id"));
      if (first == trip.index() && calls_[first] == Calls::none) {
        out.add<kUnusedTrip>(trip.at("trip_id"), trip.text("trip_id"), trip.line());
      }
    }
  }

  View<kTrips> trips_;
  std::vector<Calls> calls_;
};

constexpr Rule kDuplicateTrips =
    warning("duplicate_trips", Domain::temporal,
            "tripId1,tripId2,csvRowNumberTripId1FirstStopTime,csvRowNumberTripId2FirstStopTime",
            "Two trips of one service call at the same stops at the same times.",
            "Remove one of them, unless two vehicles really run together.")
        .newer();

class DuplicateTrips {
 public:
  explicit DuplicateTrips(Context& context)
      : trips_(context.feed.rows<kTrips>()), timetables_(trips_.size()), first_lines_(trips_.size(), 0) {
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      const bool all_known = trips.empty() || is_known(batch_of(trips.front()));
      for (const Trip& trip : trips) {
        if (trip.trip != kNone && (all_known || is_known(trip))) note(trip);
      }
    });
    context.after.emplace_back([this](Findings& out) { report(out); });
  }

 private:
  static bool is_known(const RowRange<kStopTimes>& calls) {
    return all_filled(calls, "stop_id") && !any_cell(calls, "arrival_time", CellState::broken) &&
           !any_cell(calls, "departure_time", CellState::broken);
  }

  void note(const Trip& trip) {
    const Row row = trips_[trip.trip];
    if (row.parent("service_id") == kNone) return;
    const std::uint64_t calls = hash_values(trip.ints("arrival_time"), hash_stops(trip) + row.parent("service_id"));
    timetables_[trip.trip] = hash_values(trip.ints("departure_time"), calls);
    first_lines_[trip.trip] = trip.front().line();
  }

  void report(Findings& out) const {
    constexpr std::size_t kAhead = 16;
    TagMap seen{trips_.size()};
    for (const Row trip : trips_) {
      const std::int32_t row = trip.index();
      if (row + kAhead < trips_.size() && first_lines_[row + kAhead] != 0) seen.prefetch(timetables_[row + kAhead]);
      if (first_lines_[row] == 0) continue;
      if (const std::int32_t first = seen.insert(timetables_[row], row); first != row) {
        out.add<kDuplicateTrips>(trip.at("trip_id"), trips_[first].text("trip_id"), trip.text("trip_id"),
                                 first_lines_[first], first_lines_[row]);
      }
    }
  }

  View<kTrips> trips_;
  /// By trip: a hash of its service, stops and times, and the line of its first stop time or 0 if it has no hash.
  Buffer<std::uint64_t> timetables_;
  Buffer<std::uint32_t> first_lines_;
};

}  // namespace

Checks trip_usage_checks() {
  return {
      {{&kUnusedTrip, &kUnusableTrip}, {&kTrips, &kStopTimes}, with_state<TripUsage>},
      {{&kDuplicateTrips}, {&kTrips, &kStopTimes}, with_state<DuplicateTrips>},
  };
}

}  // namespace gateline::gtfs
