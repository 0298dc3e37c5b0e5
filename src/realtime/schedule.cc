#include "realtime/schedule.h"

#include <algorithm>

namespace gateline::realtime {
namespace {

using lake::Type;
using Columns = std::span<const lake::ColumnValues>;

std::int32_t number_in(const lake::ColumnValues& column, std::size_t row) {
  return column.defined[row] != 0 ? static_cast<std::int32_t>(column.integers[row]) : kNone;
}

Result<> read_stops(Schedule& to) {
  return to.each_row(
      "stops", {{"stop_id"}, {"location_type", Type::int32}, {"stop_lat", Type::float64}, {"stop_lon", Type::float64}},
      [&](Columns cells, std::size_t row) {
        to.stops.add(cells[0].texts[row]);
        to.location_types.push_back(static_cast<std::int32_t>(cells[1].integers[row]));
        if (cells[2].defined[row] == 0 || cells[3].defined[row] == 0) return;
        if (!to.area) to.area.emplace();
        to.area->include({cells[2].reals[row], cells[3].reals[row]});
      });
}

Result<> read_trips(Schedule& to) {
  Ids blocks;
  return to.each_row(
      "trips", {{"trip_id"}, {"route_id"}, {"service_id"}, {"direction_id", Type::int32}, {"block_id"}, {"shape_id"}},
      [&](Columns cells, std::size_t row) {
        to.trips_by_hash.insert(hash_bytes(cells[0].texts[row]), static_cast<std::int32_t>(to.trips.size()));
        to.trips.push_back({.route = to.routes.find(cells[1].texts[row]),
                            .service = to.calendar.service(cells[2].texts[row]),
                            .direction = number_in(cells[3], row),
                            .block = cells[4].defined[row] != 0 ? blocks.add(cells[4].texts[row]) : kNone,
                            .shape = cells[5].defined[row] != 0 ? to.shape_ids.add(cells[5].texts[row]) : kNone});
      });
}

Result<> read_windows(Schedule& to) {
  return to.each_row(
      "frequencies",
      {{"trip_id"},
       {"start_secs", Type::int32},
       {"end_secs", Type::int32},
       {"headway_secs", Type::int32},
       {"exact_times", Type::int32}},
      [&](Columns cells, std::size_t row) {
        const std::int32_t trip = to.trip_number(cells[0].texts[row]);
        if (trip == kNone) return;
        to.trips[trip].windows.push_back({number_in(cells[1], row), number_in(cells[2], row),
                                          std::max(1, number_in(cells[3], row)), number_in(cells[4], row) == 1});
      });
}

/// Takes the rows of stop_times, in which those of a trip are together and in order.
class CallReader {
 public:
  CallReader(const Schedule& schedule, StopTimes& to) : schedule_(schedule), to_(to) {}

  void add(Columns cells, std::size_t row) {
    if (!same_id(trip_id_, cells[0].texts[row])) {
      end_trip();
      trip_id_ = cells[0].texts[row];
      trip_ = schedule_.trip_number(trip_id_);
    }
    if (trip_ == kNone) return;
    StopTimes::OfTrip& times = to_.trips[trip_];
    const std::int32_t arrival = number_in(cells[3], row), departure = number_in(cells[4], row);
    if (calls_.empty()) times.first_arrival = arrival;
    if (times.start == kNone) times.start = arrival != kNone ? arrival : departure;
    times.end = std::max(times.end, std::max(arrival, departure));
    calls_.emplace_back(number_in(cells[1], row), schedule_.stops.find(cells[2].texts[row]), arrival != kNone,
                        departure != kNone);
  }

  void end_trip() {
    if (trip_ == kNone) return;
    const auto next = static_cast<std::int32_t>(to_.patterns.size());
    const std::int32_t pattern = patterns_.insert(hash_values<Call>(calls_), next,
                                                  [&](std::int32_t at) { return to_.patterns[at].calls == calls_; });
    to_.trips[trip_].pattern = pattern;
    if (pattern == next) {
      to_.patterns.push_back({calls_});
      std::erase_if(calls_, [](const Call& call) { return call.stop == kNone; });
      std::ranges::sort(calls_, {}, &Call::stop);
      to_.patterns.back().repeats_a_stop = std::ranges::adjacent_find(calls_, {}, &Call::stop) != calls_.end();
    }
    calls_.clear();
  }

 private:
  using Call = StopTimes::Call;

  const Schedule& schedule_;
  StopTimes& to_;
  std::string trip_id_;
  std::int32_t trip_ = kNone;
  std::vector<Call> calls_;
  TagMap patterns_;
};

}  // namespace

Result<StopTimes> StopTimes::read(const Schedule& schedule) {
  StopTimes all{std::vector<OfTrip>(schedule.trips.size())};
  CallReader reader{schedule, all};
  GL_TRY(schedule.each_row("stop_times",
                           {{"trip_id"},
                            {"stop_sequence", Type::int32},
                            {"stop_id"},
                            {"arrival_secs", Type::int32},
                            {"departure_secs", Type::int32}},
                           [&](Columns cells, std::size_t row) { reader.add(cells, row); }));
  reader.end_trip();
  for (std::size_t at = 0; OfTrip& times : all.trips) {
    if (const std::vector<Schedule::Window>& windows = schedule.trips[at++].windows; !windows.empty()) {
      const std::int32_t length = times.end - times.start;
      times.start = std::ranges::min(windows, {}, &Schedule::Window::start).start;
      times.end = std::ranges::max(windows, {}, &Schedule::Window::end).end + length;
    }
    all.last_end = std::max(all.last_end, times.end);
  }
  return all;
}

Result<std::shared_ptr<Schedule>> Schedule::read(const lake::StoredTimetable& timetable, std::string version_id) {
  auto schedule =
      std::make_shared<Schedule>(timetable, GL_TRY(lake::StoredCalendar::read(timetable)), std::move(version_id));
  GL_TRY(schedule->each_row("agency", {{"agency_id"}}, [&](Columns cells, std::size_t row) {
    if (cells[0].defined[row] != 0) schedule->agencies.add(cells[0].texts[row]);
  }));
  GL_TRY(schedule->each_row("routes", {{"route_id"}, {"route_type", Type::int32}}, [&](Columns cells, std::size_t row) {
    schedule->routes.add(cells[0].texts[row]);
    schedule->route_types.push_back(number_in(cells[1], row));
  }));
  GL_TRY(read_stops(*schedule));
  GL_TRY(read_trips(*schedule));
  GL_TRY(read_windows(*schedule));
  return schedule;
}

Result<> Schedule::read(Needs needs) {
  if (needs.stop_times && !stop_times) stop_times = GL_TRY(StopTimes::read(*this));
  if (needs.shapes && !shapes) shapes = GL_TRY(Shapes::read(*this));
  return {};
}

}  // namespace gateline::realtime
