#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/geo.h"
#include "base/id_map.h"
#include "lake/calendar.h"

namespace gateline::realtime {

/// Numbers IDs from 0, in order of first use.
class Ids {
 public:
  Ids() = default;
  explicit Ids(std::size_t expected) : map_(expected) {}

  std::int32_t add(std::string_view id) {
    const std::int32_t number = map_.insert(id, size(), [this](std::int32_t at) { return (*this)[at]; });
    if (number == size()) starts_.push_back((bytes_ += id).size());
    return number;
  }
  /// kNone if there is no such ID.
  [[nodiscard]] std::int32_t find(std::string_view id) const {
    return map_.find(id, [this](std::int32_t at) { return (*this)[at]; });
  }
  std::string_view operator[](std::int32_t number) const {
    return {bytes_.data() + starts_[number], starts_[number + 1] - starts_[number]};
  }
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(starts_.size() - 1); }

 private:
  IdMap map_ = IdMap{};
  std::string bytes_;
  std::vector<std::size_t> starts_{0};
};

/// A box of latitudes and longitudes.
struct Area {
  LatLon low{90, 180}, high{-90, -180};

  void include(LatLon place);
  /// Whether a place is inside it, once it is widened.
  [[nodiscard]] bool reaches(LatLon place, double metres) const;
};

struct Schedule;

/// The shapes of a timetable, by Schedule::shape_ids.
class Shapes {
 public:
  static Result<Shapes> read(const Schedule& schedule);

  /// True also for a shape without points.
  [[nodiscard]] bool passes_within(std::int32_t shape, LatLon place, double metres) const;
  /// None if there are too few points to span one.
  [[nodiscard]] const std::optional<Area>& area() const { return area_; }

 private:
  /// As exact as a position is.
  struct Place {
    float lat, lon;
  };
  struct Shape {
    std::vector<Place> points;
    /// Around each kStretch segments.
    std::vector<Area> stretches;
    /// Some of the points, a short way apart. Most vehicles are near one, which settles it.
    std::vector<Place> marks;
  };
  static constexpr std::size_t kStretch = 16;

  std::vector<Shape> shapes_;
  std::optional<Area> area_;
};

/// When and where the trips of a timetable call. Trips that call alike share their calls.
struct StopTimes {
  struct Call {
    std::int32_t sequence;
    /// kNone for a zone of flexible service.
    std::int32_t stop;
    std::int16_t has_arrival, has_departure;

    bool operator==(const Call&) const = default;
  };
  struct Pattern {
    std::vector<Call> calls;
    bool repeats_a_stop = false;
  };
  struct OfTrip {
    std::int32_t pattern = kNone;
    /// In seconds of its service day; kNone where the timetable has none. A trip with windows spans them all.
    std::int32_t first_arrival = kNone, start = kNone, end = kNone;
  };

  static Result<StopTimes> read(const Schedule& schedule);

  /// In the order of Schedule::trips.
  std::vector<OfTrip> trips;
  std::vector<Pattern> patterns;
  /// The latest end of a trip.
  std::int32_t last_end = 0;
};

/// What the rules need of one version of a timetable.
struct Schedule {
  /// A row of frequencies.txt.
  struct Window {
    std::int32_t start, end, headway;
    bool is_exact;
  };
  struct Trip {
    std::int32_t route = kNone, service = kNone, direction = kNone, block = kNone, shape = kNone;
    std::vector<Window> windows;
  };
  /// The large tables, which are read only once an entity needs them.
  struct Needs {
    bool stop_times = false, shapes = false;
  };

  static Result<std::shared_ptr<Schedule>> read(const lake::StoredTimetable& timetable, std::string version_id);
  /// Other threads may meanwhile use what was read before.
  Result<> read(Needs needs);

  /// kNone, or null, if there is no such trip.
  [[nodiscard]] std::int32_t trip_number(std::string_view id) const { return trips_by_hash.find(hash_bytes(id)); }
  [[nodiscard]] const Trip* trip(std::string_view id) const {
    const std::int32_t number = trip_number(id);
    return number == kNone ? nullptr : &trips[number];
  }
  [[nodiscard]] const StopTimes::OfTrip& times_of(const Trip& trip) const {
    GL_ASSERT(stop_times.has_value());
    return stop_times->trips[&trip - trips.data()];
  }

  /// No lock is held, so a table may turn out to be of a version that is taking this one's place.
  template <class Visit>
  Result<> each_row(std::string_view table, std::vector<lake::ColumnSpec> columns, const Visit& visit) const {
    columns.push_back({"version_id"});
    bool is_replaced = false;
    GL_TRY(stored.each_row(table, columns, [&](std::span<const lake::ColumnValues> cells, std::size_t row) {
      if (row == 0) is_replaced |= cells.back().texts[0] != version_id;
      visit(cells, row);
    }));
    if (is_replaced) return fail(Blame::outside, "the timetable {} is being replaced; try again", stored.feed_id);
    return {};
  }

  lake::StoredTimetable stored;
  lake::StoredCalendar calendar;
  std::string version_id;
  Ids agencies, routes, stops, shape_ids;
  std::vector<std::int32_t> route_types, location_types;
  std::vector<Trip> trips;
  /// A trip is known by 64 bits of hash alone: comparing its ID too would cost each entity two more cache misses.
  TagMap trips_by_hash = TagMap{};
  /// Of the stops, if any has a place.
  std::optional<Area> area;
  std::optional<StopTimes> stop_times;
  std::optional<Shapes> shapes;
};

}  // namespace gateline::realtime
