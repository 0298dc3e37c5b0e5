#pragma once

#include <array>
#include <optional>
#include <type_traits>

#include "gtfs/check.h"

/// Rules that apply to several tables, and the terms that checks share.
namespace gateline::gtfs {

/// The values of stops.location_type.
enum LocationType : std::int8_t { kStop, kStation, kEntrance, kGenericNode, kBoardingArea };

/// What every number that an enumeration does not list counts as, in comparisons and samples.
inline constexpr int kUnlisted = -1;
/// Stands for a broken cell, of which nothing can be said.
inline constexpr int kUnreadable = -2;

/// The value of an enumeration: 0 if blank, kUnlisted or kUnreadable.
template <const Table& T>
int choice(Row<T> row, std::type_identity_t<Name<T, integer_kind>> name) {
  if (!row.has(name)) return row.blank(name) ? 0 : kUnreadable;
  const int value = row.integer(name);
  return value >= 0 && value < 32 && (T.fields[name.slot].listed >> value & 1) != 0 ? value : kUnlisted;
}

inline int location_type(Row<kStops> stop) { return choice(stop, "location_type"); }

/// The canonical validator's name for a location type.
inline std::string_view location_type_name(int type) {
  constexpr std::array<std::string_view, 5> kNames{"STOP", "STATION", "ENTRANCE", "GENERIC_NODE", "BOARDING_AREA"};
  return type >= 0 ? kNames[type] : "UNRECOGNIZED";
}

/// Of two fields that go together, the one that is blank while the other is filled.
template <const Table& T>
std::optional<Name<T>> missing_half(Row<T> row, std::type_identity_t<Name<T>> one, decltype(one) other) {
  if (row.has(one) && row.blank(other)) return other;
  if (row.has(other) && row.blank(one)) return one;
  return std::nullopt;
}

/// The stop's own coordinates, if it has both.
inline std::optional<LatLon> place_of(Row<kStops> stop) {
  if (!stop.has("stop_lat") || !stop.has("stop_lon")) return std::nullopt;
  return LatLon{stop.real("stop_lat"), stop.real("stop_lon")};
}

/// The same, unless they are near the origin or a pole.
inline std::optional<LatLon> credible_place_of(Row<kStops> stop) {
  const auto place = place_of(stop);
  return place && !place->near_origin() && !place->near_pole() ? place : std::nullopt;
}

/// A cell of a stop, with the stop's place for the map.
inline Where on_map(Row<kStops> stop, Name<kStops> name) {
  Where where{stop.at(name)};
  where.place = place_of(stop);
  return where;
}

inline constexpr Rule kRangeOutOfOrder =
    error("start_and_end_range_out_of_order", Domain::temporal, Loss::row, Reason::bad_timestamp,
          "filename,csvRowNumber,entityId,startFieldName,startValue,endFieldName,endValue",
          "A period ends before it starts, or a vehicle departs before it arrives.",
          "Correct or swap the two values. After midnight, times count on: 25:10:00.");
inline constexpr Rule kRangeEqual = error(
    "start_and_end_range_equal", Domain::temporal, Loss::row, Reason::bad_timestamp,
    "filename,csvRowNumber,entityId,startFieldName,endFieldName,value",
    "A period starts and ends at the same time, so it covers nothing.", "Give it a later end, or remove the row.");

inline constexpr std::string_view kPointSample =
    "filename,csvRowNumber,featureIndex,entityId,latFieldName,latFieldValue,lonFieldName,lonFieldValue";
inline constexpr Rule kPointNearOrigin =
    error("point_near_origin", Domain::spatial, Loss::cell, Reason::implausible, kPointSample,
          "A point lies within a degree of latitude 0, longitude 0, which is open sea.",
          "Give its real position. Zeros often stand in for coordinates that were never entered.");
inline constexpr Rule kPointNearPole =
    error("point_near_pole", Domain::spatial, Loss::cell, Reason::implausible, kPointSample,
          "A point lies within a degree of the North or South Pole.",
          "Give its real position, and check that latitude and longitude are not swapped.");

/// A row's ID for a sample, if its table has a key of one field.
using EntityId = std::optional<std::string_view>;

/// Reports a pair of times or dates in the wrong order. `cost` replaces the rule's own.
template <const Table& T, bool (*Fits)(const Field&)>
void report_out_of_order(Row<T> row, Name<T, Fits> start, Name<T, Fits> end, EntityId id, Cost cost, Findings& out) {
  const auto value = [row](Name<T, Fits> name) {
    if constexpr (Fits == date_kind) {
      return row.date(name);
    } else {
      return row.time(name);
    }
  };
  Where where = Where{row.at(end)}.costing(cost);
  if (cost.loss == Loss::cell) where.second_slot = start.slot;
  out.add<kRangeOutOfOrder>(where, T.file, row.line(), id, start.text(), value(start), end.text(), value(end));
}

/// Reports a point near the origin or a pole, given that both cells are filled. With Loss::cell both go.
template <const Table& T>
void check_origin_and_pole(Row<T> row, std::type_identity_t<Name<T, real_kind>> lat, decltype(lat) lon, EntityId id,
                           Loss loss, Findings& out) {
  const LatLon place{row.real(lat), row.real(lon)};
  if (!place.near_origin() && !place.near_pole()) return;
  Where where = Where{row.at(lat)}.costing({Tier::p1, loss}).near(place);
  if (loss == Loss::cell) where.second_slot = lon.slot;
  out.add(place.near_origin() ? kPointNearOrigin : kPointNearPole, where, T.file, row.line(), std::nullopt, id,
          lat.text(), place.lat, lon.text(), place.lon);
}

}  // namespace gateline::gtfs
