#include "realtime/schedule.h"

#include <algorithm>

namespace gateline::realtime {
namespace {

using lake::Type;
using Columns = std::span<const lake::ColumnValues>;

std::int32_t number_in(const lake::ColumnValues& column, std::size_t row) {
  return column.defined[row] != 0 ? static_cast<std::int32_t>(column.integers[row]) : kNone;
}

class Loader {
 public:
  Loader(const lake::StoredTimetable& timetable, Schedule& schedule) : timetable_(timetable), to_(schedule) {}

  Result<> read() {
    GL_TRY(each_row("agency", {{"agency_id"}}, [&](Columns cells, std::size_t row) {
      if (cells[0].defined[row] != 0) to_.agencies.add(cells[0].texts[row]);
    }));
    GL_TRY(each_row("routes", {{"route_id"}, {"route_type", Type::int32}}, [&](Columns cells, std::size_t row) {
      to_.routes.add(cells[0].texts[row]);
      to_.route_types.push_back(number_in(cells[1], row));
    }));
    GL_TRY(read_stops());
    GL_TRY(read_trips());
    GL_TRY(read_calls());
    GL_TRY(read_windows());
    for (const Schedule::Trip& trip : to_.trips) to_.last_end = std::max(to_.last_end, trip.end);
    return {};
  }

 private:
  /// No lock is held, so a table may turn out to be of a version that is taking this one's place.
  template <class Visit>
  Result<> each_row(std::string_view table, std::vector<lake::ColumnSpec> columns, const Visit& visit) {
    columns.push_back({"version_id"});
    bool is_replaced = false;
    GL_TRY(timetable_.each_row(table, columns, [&](Columns cells, std::size_t row) {
      if (row == 0) is_replaced |= cells.back().texts[0] != to_.version_id;
      visit(cells, row);
    }));
    if (is_replaced) return fail(Blame::outside, "the timetable {} is being replaced; try again", timetable_.feed_id);
    return {};
  }

  Result<> read_stops() {
    return each_row(
        "stops",
        {{"stop_id"}, {"location_type", Type::int32}, {"stop_lat", Type::float64}, {"stop_lon", Type::float64}},
        [&](Columns cells, std::size_t row) {
          to_.stops.add(cells[0].texts[row]);
          to_.location_types.push_back(static_cast<std::int32_t>(cells[1].integers[row]));
          if (cells[2].defined[row] == 0 || cells[3].defined[row] == 0) return;
          if (!to_.area) to_.area.emplace();
          to_.area->include({cells[2].reals[row], cells[3].reals[row]});
        });
  }

  Result<> read_trips() {
    Ids blocks;
    return each_row(
        "trips", {{"trip_id"}, {"route_id"}, {"service_id"}, {"direction_id", Type::int32}, {"block_id"}, {"shape_id"}},
        [&](Columns cells, std::size_t row) {
          to_.trip_ids.add(cells[0].texts[row]);
          to_.trips.push_back({.route = to_.routes.find(cells[1].texts[row]),
                               .service = to_.calendar.service(cells[2].texts[row]),
                               .direction = number_in(cells[3], row),
                               .block = cells[4].defined[row] != 0 ? blocks.add(cells[4].texts[row]) : kNone,
                               .shape = cells[5].defined[row] != 0 ? to_.shape_ids.add(cells[5].texts[row]) : kNone});
        });
  }

  /// A trip's stop times are stored together and in order.
  Result<> read_calls() {
    std::int32_t trip = kNone;
    GL_TRY(each_row("stop_times",
                    {{"trip_id"},
                     {"stop_sequence", Type::int32},
                     {"stop_id"},
                     {"arrival_secs", Type::int32},
                     {"departure_secs", Type::int32}},
                    [&](Columns cells, std::size_t row) {
                      if (trip == kNone || !same_id(to_.trip_ids[trip], cells[0].texts[row])) {
                        end_trip(trip);
                        trip = to_.trip_ids.find(cells[0].texts[row]);
                        if (trip == kNone) return;
                      }
                      Schedule::Trip& stored = to_.trips[trip];
                      const std::int32_t arrival = number_in(cells[3], row), departure = number_in(cells[4], row);
                      if (calls_.empty()) stored.first_arrival = arrival;
                      if (stored.start == kNone) stored.start = arrival != kNone ? arrival : departure;
                      stored.end = std::max({stored.end, arrival, departure});
                      calls_.push_back({number_in(cells[1], row), to_.stops.find(cells[2].texts[row]), arrival != kNone,
                                        departure != kNone});
                    }));
    end_trip(trip);
    return {};
  }

  void end_trip(std::int32_t trip) {
    if (trip == kNone) return;
    const auto next = static_cast<std::int32_t>(to_.patterns.size());
    const std::int32_t pattern = patterns_.insert(hash_values<Schedule::Call>(calls_), next,
                                                  [&](std::int32_t at) { return to_.patterns[at].calls == calls_; });
    to_.trips[trip].pattern = pattern;
    if (pattern == next) {
      to_.patterns.push_back({calls_});
      std::erase_if(calls_, [](const Schedule::Call& call) { return call.stop == kNone; });
      std::ranges::sort(calls_, {}, &Schedule::Call::stop);
      to_.patterns.back().repeats_a_stop =
          std::ranges::adjacent_find(calls_, {}, &Schedule::Call::stop) != calls_.end();
    }
    calls_.clear();
  }

  Result<> read_windows() {
    GL_TRY(each_row("frequencies",
                    {{"trip_id"},
                     {"start_secs", Type::int32},
                     {"end_secs", Type::int32},
                     {"headway_secs", Type::int32},
                     {"exact_times", Type::int32}},
                    [&](Columns cells, std::size_t row) {
                      const std::int32_t trip = to_.trip_ids.find(cells[0].texts[row]);
                      if (trip == kNone) return;
                      to_.trips[trip].windows.push_back({number_in(cells[1], row), number_in(cells[2], row),
                                                         std::max(1, number_in(cells[3], row)),
                                                         number_in(cells[4], row) == 1});
                    }));
    for (Schedule::Trip& trip : to_.trips) {
      if (trip.windows.empty()) continue;
      const std::int32_t length = trip.end - trip.start;
      trip.start = std::ranges::min(trip.windows, {}, &Schedule::Window::start).start;
      trip.end = std::ranges::max(trip.windows, {}, &Schedule::Window::end).end + length;
    }
    return {};
  }

  const lake::StoredTimetable& timetable_;
  Schedule& to_;
  std::vector<Schedule::Call> calls_;
  TagMap patterns_;
};

}  // namespace

Result<std::shared_ptr<Schedule>> Schedule::read(const lake::StoredTimetable& timetable, std::string version_id) {
  auto schedule = std::make_shared<Schedule>(GL_TRY(lake::StoredCalendar::read(timetable)), std::move(version_id));
  GL_TRY(Loader{timetable, *schedule}.read());
  return schedule;
}

}  // namespace gateline::realtime
