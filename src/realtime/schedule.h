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
  IdMap map_;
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

/// The shapes of a timetable, by Schedule::shapes.
class Shapes {
 public:
  static Result<Shapes> read(const lake::StoredTimetable& timetable, const Ids& ids);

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
  };
  static constexpr std::size_t kStretch = 16;

  std::vector<Shape> shapes_;
  std::optional<Area> area_;
};

/// What the rules need of one version of a timetable. Trips that call alike share their calls.
struct Schedule {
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
  /// A row of frequencies.txt.
  struct Window {
    std::int32_t start, end, headway;
    bool is_exact;
  };
  struct Trip {
    std::int32_t route = kNone, service = kNone, direction = kNone, block = kNone, shape = kNone, pattern = kNone;
    /// In seconds of its service day; kNone where the timetable has none. A trip with windows spans them all.
    std::int32_t first_arrival = kNone, start = kNone, end = kNone;
    std::vector<Window> windows;
  };

  static Result<std::shared_ptr<Schedule>> read(const lake::StoredTimetable& timetable, std::string version_id);

  [[nodiscard]] const Trip* trip(std::string_view id) const {
    const std::int32_t number = trip_ids.find(id);
    return number == kNone ? nullptr : &trips[number];
  }

  lake::StoredCalendar calendar;
  std::string version_id;
  Ids agencies, routes, stops, trip_ids, shape_ids;
  std::vector<std::int32_t> route_types, location_types;
  std::vector<Trip> trips;
  std::vector<Pattern> patterns;
  /// Of the stops, if any has a place.
  std::optional<Area> area;
  /// The latest end of a trip.
  std::int32_t last_end = 0;
  /// Read only once there are positions to check.
  std::optional<Shapes> shapes;
};

}  // namespace gateline::realtime
