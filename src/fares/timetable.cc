#include "fares/timetable.h"

#include <algorithm>

namespace gateline::fares {
namespace {

using lake::Type;
using Columns = std::span<const lake::ColumnValues>;

std::int32_t number(const lake::ColumnValues& column, std::size_t row) {
  return static_cast<std::int32_t>(column.integers[row]);
}

/// The position of a list among those that are kept, to which it is added if it is new.
template <class T>
std::int32_t intern(const std::vector<T>& list, std::vector<std::vector<T>>& kept, TagMap& index) {
  const auto same = [&](std::int32_t at) {
    return std::ranges::equal(std::as_bytes(std::span{kept[at]}), std::as_bytes(std::span{list}));
  };
  const std::int32_t at = index.insert(hash_values(std::span{list}), static_cast<std::int32_t>(kept.size()), same);
  if (at == std::ssize(kept)) kept.push_back(list);
  return at;
}

/// Takes stop times, which are stored a trip at a time and in order.
class TripBuilder {
 public:
  explicit TripBuilder(Timetable& timetable) : timetable_(timetable) {}

  void add(std::string_view trip_id, Timetable::Call call, std::optional<Timetable::Times> times) {
    if (!same_id(trip_id, trip_id_)) {
      finish();
      trip_id_ = trip_id;
    }
    if (!times && calls_.empty()) return;
    calls_.push_back(call);
    times_.push_back(times.value_or(Timetable::Times{}));
    if (!times) return;
    if (calls_.size() > timed_ + 1) interpolate();
    timed_ = calls_.size();
  }

  void finish() {
    calls_.resize(timed_);
    times_.resize(timed_);
    if (const std::int32_t key = timetable_.trip_ids.find(trip_id_); key != kNone && timed_ >= 2) {
      Timetable::Trip& trip = timetable_.trips[key];
      trip.begin = times_.front().departure;
      trip.end = times_.back().arrival;
      for (Timetable::Times& times : times_) times = {times.arrival - trip.begin, times.departure - trip.begin};
      calls_.back().boards = 0;
      trip.pattern = intern(calls_, timetable_.patterns, patterns_);
      trip.timing = intern(times_, timetable_.timings, timings_);
    }
    calls_.clear();
    times_.clear();
    timed_ = 0;
  }

 private:
  /// Shares out, by distance, the time between the last two calls that have one.
  void interpolate() {
    std::vector<float> along{0};
    for (std::size_t at = timed_; at < calls_.size(); ++at) {
      const float step = Surroundings{calls_[at - 1].place}.to(calls_[at].place).length();
      along.push_back(along.back() + (step > 1 ? step : 1));
    }
    const std::int32_t left = times_[timed_ - 1].departure;
    const float pace = static_cast<float>(times_.back().arrival - left) / along.back();
    for (std::size_t at = timed_; at + 1 < calls_.size(); ++at)
      times_[at].arrival = times_[at].departure = left + static_cast<std::int32_t>(pace * along[at - timed_ + 1]);
  }

  Timetable& timetable_;
  std::string trip_id_;
  std::vector<Timetable::Call> calls_;
  std::vector<Timetable::Times> times_;
  /// How many calls there are up to the last that has a time.
  std::size_t timed_ = 0;
  TagMap patterns_, timings_;
};

Result<> read_stops(const lake::StoredTimetable& stored, Timetable& timetable) {
  const auto key_of = [&](std::string_view id) {
    const std::int32_t key = timetable.stop_ids.key(id);
    timetable.stops.resize(timetable.stop_ids.size());
    return key;
  };
  return stored.each_row("stops",
                         {{"stop_id"},
                          {"stop_lat", Type::float64},
                          {"stop_lon", Type::float64},
                          {"location_type", Type::int32},
                          {"parent_station"}},
                         [&](Columns columns, std::size_t row) {
                           const std::int32_t key = key_of(columns[0].texts[row]);
                           const std::int32_t parent = key_of(columns[4].texts[row]);
                           if (key == kNone) return;
                           Timetable::Stop& stop = timetable.stops[key];
                           stop.place = Place::of(columns[1].defined[row] != 0 && columns[2].defined[row] != 0,
                                                  columns[1].reals[row], columns[2].reals[row]);
                           stop.is_station = columns[3].integers[row] != 0;
                           if (parent != kNone && !stop.is_station) timetable.stops[parent].platforms.push_back(key);
                         });
}

Result<> read_stop_times(const lake::StoredTimetable& stored, Timetable& timetable) {
  enum Column : std::uint8_t { trip_id, stop_id, sequence, arrival, departure, pickup };
  const std::vector<lake::ColumnSpec> wanted{{"trip_id"},
                                             {"stop_id"},
                                             {"stop_sequence", Type::int32},
                                             {"arrival_secs", Type::int32},
                                             {"departure_secs", Type::int32},
                                             {"pickup_type", Type::int32}};
  TripBuilder builder{timetable};
  GL_TRY(stored.each_row("stop_times", wanted, [&](Columns columns, std::size_t row) {
    const std::int32_t stop = timetable.stop_ids.find(columns[stop_id].texts[row]);
    if (stop == kNone) return;
    const lake::ColumnValues& arrives = columns[columns[arrival].defined[row] != 0 ? arrival : departure];
    const lake::ColumnValues& leaves = columns[columns[departure].defined[row] != 0 ? departure : arrival];
    builder.add(
        columns[trip_id].texts[row],
        {stop, number(columns[sequence], row), columns[pickup].integers[row] == 1 ? 0 : 1, timetable.stops[stop].place},
        arrives.defined[row] != 0 ? std::optional{Timetable::Times{number(arrives, row), number(leaves, row)}}
                                  : std::nullopt);
  }));
  builder.finish();
  return {};
}

Result<> read_frequencies(const lake::StoredTimetable& stored, Timetable& timetable) {
  return stored.each_row("frequencies",
                         {{"trip_id"},
                          {"start_secs", Type::int32},
                          {"end_secs", Type::int32},
                          {"headway_secs", Type::int32},
                          {"exact_times", Type::int32}},
                         [&](Columns columns, std::size_t row) {
                           const std::int32_t key = timetable.trip_ids.find(columns[0].texts[row]);
                           const std::int32_t first = number(columns[1], row);
                           const std::int32_t headway = number(columns[3], row);
                           if (key == kNone || timetable.trips[key].pattern == kNone || headway <= 0) return;
                           const std::int32_t last =
                               first + std::max(0, number(columns[2], row) - 1 - first) / headway * headway;
                           Timetable::Trip& trip = timetable.trips[key];
                           const bool is_first = trip.frequencies.empty();
                           trip.begin = is_first ? first : std::min(trip.begin, first);
                           trip.end = std::max(is_first ? 0 : trip.end, last + timetable.duration(trip));
                           trip.frequencies.push_back({key, first, last, headway, columns[4].integers[row] == 1});
                         });
}

}  // namespace

Result<> Timetable::read(const lake::StoredTimetable& stored) {
  const lake::StoredCalendar& services = calendar.emplace(GL_TRY(lake::StoredCalendar::read(stored)));
  GL_TRY(read_stops(stored, *this));
  GL_TRY(stored.each_row(
      "trips", {{"trip_id"}, {"route_id"}, {"service_id"}, {"block_id"}}, [&](Columns columns, std::size_t row) {
        if (trip_ids.key(columns[0].texts[row]) != std::ssize(trips)) return;
        trips.push_back({route_ids.key(columns[1].texts[row]), services.service(columns[2].texts[row]),
                         block_ids.key(columns[3].texts[row])});
      }));
  GL_TRY(read_stop_times(stored, *this));
  GL_TRY(read_frequencies(stored, *this));

  for (const Trip& trip : trips) latest = std::max(latest, trip.end);
  for (std::int32_t pattern = 0; pattern < std::ssize(patterns); ++pattern) {
    for (std::int32_t at = 0; at < std::ssize(patterns[pattern]); ++at)
      stops[patterns[pattern][at].stop].calls.emplace_back(pattern, at);
  }
  for (std::int32_t stop = 0; stop < std::ssize(stops); ++stop) {
    if (!stops[stop].calls.empty() && stops[stop].place.is_known()) stops_by_latitude.push_back(stop);
  }
  std::ranges::sort(stops_by_latitude, {}, [&](std::int32_t stop) { return std::pair{stops[stop].place.lat, stop}; });
  return {};
}

std::span<const std::int32_t> Timetable::stops_abreast(Place place, float metres) const {
  const auto latitude = [&](std::int32_t stop) { return stops[stop].place.lat; };
  const float degrees = (metres + 1) / kMetresPerDegree;
  return {std::ranges::lower_bound(stops_by_latitude, place.lat - degrees, {}, latitude),
          std::ranges::upper_bound(stops_by_latitude, place.lat + degrees, {}, latitude)};
}

}  // namespace gateline::fares
