#pragma once

#include <optional>
#include <span>

#include "fares/names.h"
#include "fares/place.h"
#include "lake/calendar.h"

namespace gateline::fares {

/// What alignment needs of a version of a timetable. Trips that call at the same stops share a pattern, and those
/// that take as long share their times, so it is far smaller than stop_times.
struct Timetable {
  struct Stop {
    Place place;
    /// A station, an entrance or another place at which no vehicle calls.
    bool is_station = false;
    std::vector<std::int32_t> platforms;
    /// A pattern, and the position of a call in it.
    std::vector<std::pair<std::int32_t, std::int32_t>> calls;
  };
  struct Call {
    std::int32_t stop, sequence;
    /// 0 at a trip's end and where there is no pickup.
    std::int32_t boards;
    Place place;
  };
  /// Seconds from a trip's first departure.
  struct Times {
    std::int32_t arrival, departure;
  };
  /// Runs of a trip, which leave every `headway` seconds from `first` to `last`. Most trips have just one.
  struct Departures {
    std::int32_t trip, first, last, headway = 1;
    bool is_exact = true;
  };
  struct Trip {
    std::int32_t route = kNone, service = kNone, block = kNone;
    /// kNone for a trip without two timed stops, such as one on demand.
    std::int32_t pattern = kNone, timing = kNone;
    /// From its first departure to its last arrival, over all its runs.
    std::int32_t begin = 0, end = 0;
    std::vector<Departures> frequencies;
  };

  /// Until it is called, this is the timetable of a day that has none.
  Result<> read(const lake::StoredTimetable& stored);

  [[nodiscard]] std::int32_t duration(const Trip& trip) const { return timings[trip.timing].back().arrival; }
  /// The stops that are called at and lie within so many metres north or south.
  [[nodiscard]] std::span<const std::int32_t> stops_abreast(Place place, float metres) const;

  std::string version_id;
  std::optional<lake::StoredCalendar> calendar;
  Names stop_ids, trip_ids, route_ids, block_ids;
  std::vector<Stop> stops;
  std::vector<Trip> trips;
  std::vector<std::vector<Call>> patterns;
  std::vector<std::vector<Times>> timings;
  std::vector<std::int32_t> stops_by_latitude;
  /// When the last trip of any day ends.
  std::int32_t latest = 0;
};

}  // namespace gateline::fares
