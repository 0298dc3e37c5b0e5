#include <algorithm>
#include <array>
#include <limits>
#include <vector>

#include "gtfs/rules/cells.h"
#include "gtfs/rules/stop_places.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr std::string_view kSpeedSample =
    "tripCsvRowNumber,tripId,routeId,speedKph,distanceKm,csvRowNumber1,stopSequence1,stopId1,stopName1,departureTime1,"
    "csvRowNumber2,stopSequence2,stopId2,stopName2,arrivalTime2";
constexpr Rule kFastHop = warning("fast_travel_between_consecutive_stops", Domain::temporal, kSpeedSample,
                                  "A trip gets from one stop to the next faster than its kind of vehicle can.",
                                  "Check the times, the places of the two stops and the route_type.");
constexpr Rule kFastStretch = warning("fast_travel_between_far_stops", Domain::temporal, kSpeedSample,
                                      "A trip covers a long stretch faster than its kind of vehicle can.",
                                      "Check the times, the places of the stops along the stretch and the route_type.")
                                  .tunable(10, "km");

constexpr std::int32_t kMinute = 60;
constexpr double kKphPerMetreASecond = 3.6;

double top_speed_kph(std::int32_t route_type) {
  switch (route_type) {
    case 0:  // Tram
      return 100;
    case 2:  // Rail
      return 500;
    case 1:   // Metro
    case 3:   // Bus
    case 11:  // Trolleybus
    case 12:  // Monorail
      return 150;
    case 4:  // Ferry
      return 80;
    case 5:  // Cable tram
      return 30;
    case 6:  // Aerial lift
    case 7:  // Funicular
      return 50;
    default:
      return 200;
  }
}

bool on_the_minute(std::int32_t time) { return time % kMinute == 0; }

/// The longest that a ride can have taken, given that timetables round to the minute.
std::int32_t seconds_allowed(std::int32_t departure, std::int32_t arrival) {
  if (arrival <= departure) return kMinute;
  return arrival - departure + (on_the_minute(departure) && on_the_minute(arrival) ? kMinute : 0);
}

/// The distances between the stops of a trip. Those of the trip before often serve again.
class Course {
 public:
  explicit Course(const StopPlaces& places) : places_(places) {}

  void follow(std::span<const std::int32_t> stops) {
    if (std::ranges::equal(stops, stops_)) return;
    stops_ = stops;
    hops_.assign(stops.size(), 0);
    along_.assign(stops.size(), 0);
    std::int32_t from = stops.front();
    for (std::size_t at = 1; at < stops.size(); ++at) {
      if (places_.has(stops[at])) {
        if (!places_.broken(from)) hops_[at] = metres_between(places_[from], places_[stops[at]]);
        from = stops[at];
      }
      along_[at] = along_[at - 1] + hops_[at];
    }
  }

  [[nodiscard]] std::size_t size() const { return stops_.size(); }
  [[nodiscard]] bool is_known(std::size_t at) const { return stops_[at] != kNone; }
  [[nodiscard]] bool is_placed(std::size_t at) const { return places_.has(stops_[at]); }
  [[nodiscard]] Point place(std::size_t at) const { return places_[stops_[at]]; }
  /// Metres from the first stop, by way of those between.
  [[nodiscard]] double along(std::size_t at) const { return along_[at]; }
  /// Metres in a straight line, for two stops that have places.
  [[nodiscard]] double between(std::size_t from, std::size_t to) const {
    return from + 1 == to ? hops_[to] : metres_between(place(from), place(to));
  }

 private:
  const StopPlaces& places_;
  std::span<const std::int32_t> stops_;
  std::vector<double> hops_, along_;
};

/// One trip against the top speed of its route.
class Ride {
 public:
  Ride(const Feed& feed, const Trip& trip, const Course& course, double top_kph, Findings& out)
      : feed_(feed),
        trip_(trip),
        course_(course),
        arrivals_(trip, "arrival_time"),
        departures_(trip, "departure_time"),
        top_speed_(top_kph / kKphPerMetreASecond),
        out_(out) {}

  void check_hops() const {
    // As in the canonical validator, a stop that cannot start a hop ends the check.
    const auto can_start = [&](std::size_t at) { return departures_.has(at) && course_.is_placed(at); };
    if (!can_start(0)) return;
    for (std::size_t from = 0, to = 1; to < course_.size(); ++to) {
      if (!arrivals_.has(to) || !course_.is_placed(to)) continue;
      const double metres = course_.between(from, to);
      if (too_fast(from, to, metres)) report(kFastHop, from, to, metres);
      if (!departures_.has(to)) return;
      from = to;
    }
  }

  /// Reports the first stop that is reached too fast from one more than `least` metres back.
  void check_stretches(double least) const {
    if (!may_have_fast_stretch(least)) return;
    // A stop's lead is how far it is ahead of a vehicle that has gone at top speed since midnight. A stretch is too
    // fast if the lead grows along it, so it is enough to know the lowest lead of the stops that are far enough back.
    const auto lead = [&](std::size_t at, std::int32_t time) { return course_.along(at) - top_speed_ * time; };
    // For an arrival on the minute, and for any other.
    double lowest_rounded = std::numeric_limits<double>::infinity();
    double lowest = lowest_rounded;
    const auto admit = [&](std::size_t from) {
      if (!departures_.has(from)) return;
      const double its = lead(from, departures_[from]);
      lowest = std::min(lowest, its);
      lowest_rounded = std::min(lowest_rounded, its + (on_the_minute(departures_[from]) ? top_speed_ * kMinute : 0));
    };
    constexpr double kRounding = 1e-3;
    for (std::size_t from = 0, to = 0; to < course_.size(); ++to) {
      if (!course_.is_known(to)) {
        // The canonical validator gives up at an unknown stop: on arriving, or on leaving it too fast for any distance.
        if (arrivals_.has(to)) return;
        admit(to);
      }
      if (!arrivals_.has(to)) continue;
      while (from < to && course_.along(to) - course_.along(from) > least) admit(from++);
      const double reached = lead(to, arrivals_[to]) + kRounding;
      if (reached > lowest && (reached > lowest_rounded || !on_the_minute(arrivals_[to])) && ends_at(to, least)) return;
    }
  }

 private:
  /// A quick test that few trips pass: over a stretch that is too fast, a trip gains half the length of the stretch on
  /// a vehicle that goes at half the top speed.
  [[nodiscard]] bool may_have_fast_stretch(double least) const {
    if (course_.along(course_.size() - 1) <= least) return false;
    const double pace = top_speed_ / 2;
    double lowest = std::numeric_limits<double>::infinity();
    for (std::size_t at = 0; at < course_.size(); ++at) {
      if (arrivals_.has(at) && course_.along(at) - pace * arrivals_[at] - lowest > least / 2) return true;
      if (departures_.has(at)) lowest = std::min(lowest, course_.along(at) - pace * departures_[at]);
    }
    return false;
  }

  [[nodiscard]] bool too_fast(std::size_t from, std::size_t to, double metres) const {
    // The first test needs no division, and nearly always settles it.
    const std::int32_t seconds = arrivals_[to] - departures_[from];
    return metres > top_speed_ * (seconds > 0 ? seconds : kMinute) &&
           metres > top_speed_ * seconds_allowed(departures_[from], arrivals_[to]);
  }

  /// Looks for the shortest stretch to this stop that is too fast, and returns whether there was one.
  [[nodiscard]] bool ends_at(std::size_t to, double least) const {
    for (std::size_t from = to; from-- > 0;) {
      const double metres = course_.along(to) - course_.along(from);
      if (!departures_.has(from) || !too_fast(from, to, metres)) continue;
      if (!course_.is_known(from)) return true;
      if (metres > least) {
        report(kFastStretch, from, to, metres);
        return true;
      }
    }
    return false;
  }

  void report(const Rule& rule, std::size_t from, std::size_t to, double metres) const {
    const Row trip = feed_.rows<kTrips>()[trip_.trip];
    const Row start = trip_[from], end = trip_[to];
    const auto name = [&](Row<kStopTimes> call) {
      return feed_.rows<kStops>()[call.parent("stop_id")].text("stop_name");
    };
    Where where{end.at("arrival_time")};
    if (course_.is_placed(to)) where.place = course_.place(to).lat_lon();
    out_.add(rule, where, trip.line(), trip_.id, trip.text("route_id"),
             metres / seconds_allowed(departures_[from], arrivals_[to]) * kKphPerMetreASecond, metres / 1000,
             start.line(), start.integer("stop_sequence"), start.text("stop_id"), name(start),
             start.time("departure_time"), end.line(), end.integer("stop_sequence"), end.text("stop_id"), name(end),
             end.time("arrival_time"));
  }

  const Feed& feed_;
  const Trip& trip_;
  const Course& course_;
  Ints arrivals_, departures_;
  /// In metres a second.
  double top_speed_;
  Findings& out_;
};

void check_speeds(const Feed& feed, const StopPlaces& places, std::span<const Trip> trips, Findings& out) {
  const double least = out.threshold(kFastStretch) * 1000;
  Course course{places};
  for (const Trip& trip : trips) {
    if (trip.trip == kNone || !trip.has_column("stop_id")) continue;
    const std::optional route = feed.rows<kRoutes>().get(feed.rows<kTrips>()[trip.trip].parent("route_id"));
    if (!route || !route->has("route_type")) continue;
    course.follow(trip.ints("stop_id"));
    const Ride ride{feed, trip, course, top_speed_kph(route->integer("route_type")), out};
    ride.check_hops();
    ride.check_stretches(least);
  }
}

void start_speeds(Context& context) {
  context.trips.emplace_back(
      [&feed = context.feed, &places = context.shared<StopPlaces>()](std::span<const Trip> trips, Findings& out) {
        check_speeds(feed, places, trips, out);
      });
}

}  // namespace

Checks travel_speed_checks() {
  return {{{&kFastHop, &kFastStretch}, {&kStops, &kRoutes, &kTrips, &kStopTimes}, start_speeds}};
}

}  // namespace gateline::gtfs
