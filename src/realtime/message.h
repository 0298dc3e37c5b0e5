#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "base/time.h"

/// The messages of GTFS-Realtime, under the spec's names. A field that was not sent has no value. Texts refer to the
/// snapshot's bytes, and an enum is its name, or its number in digits if it has none.
namespace gateline::realtime {

struct PosixTime {
  std::int64_t seconds = 0;

  /// From 2005, when GTFS began, to 2100.
  [[nodiscard]] bool is_plausible() const { return seconds >= 1'104'537'600 && seconds < 4'102'444'800; }
  /// From 1970 to 9999, which every engine can hold.
  [[nodiscard]] bool is_storable() const { return seconds >= 0 && seconds < 253'402'300'800; }
  [[nodiscard]] Instant instant() const { return {seconds * kMicrosPerSecond}; }
  auto operator<=>(const PosixTime&) const = default;
};

using Text = std::optional<std::string_view>;
using Number = std::optional<std::int32_t>;
using Time = std::optional<PosixTime>;

inline bool is_blank(const Text& text) { return !text || text->empty(); }

struct FeedHeader {
  Text gtfs_realtime_version, incrementality, feed_version;
  Time timestamp;
};

struct TripDescriptor {
  bool is_given = false;
  Text trip_id, route_id, start_time, start_date, schedule_relationship;
  Number direction_id;
  /// These are of `modified_trip`.
  Text modifications_id, affected_trip_id, modified_start_time, modified_start_date;

  /// Whether it says that the timetable lacks it.
  [[nodiscard]] bool is_new() const { return schedule_relationship == "ADDED" || schedule_relationship == "NEW"; }
};

struct VehicleDescriptor {
  Text id, label, license_plate, wheelchair_accessible;
};

struct StopTimeEvent {
  bool is_given = false;
  /// Whether `time` was sent, though it may since have been set aside.
  bool has_time = false;
  Number delay, uncertainty;
  Time time, scheduled_time;
};

struct StopTimeUpdate {
  /// So that it is not filled with zeros first.
  explicit StopTimeUpdate(std::string_view sent) : bytes(sent) {}

  std::string_view bytes;
  Number stop_sequence;
  Text stop_id, schedule_relationship;
  StopTimeEvent arrival, departure;
  /// Whether any of the rest, which few feeds send, may have a value.
  bool has_more = false;
  Text departure_occupancy_status, assigned_stop_id, stop_headsign, pickup_type, drop_off_type;
};

struct TripProperties {
  Text trip_id, start_date, start_time, shape_id, trip_headsign, trip_short_name;
};

struct TripUpdate {
  TripDescriptor trip;
  VehicleDescriptor vehicle;
  Time timestamp;
  Number delay;
  TripProperties properties;
};

struct CarriageDetails {
  Text id, label, occupancy_status;
  Number occupancy_percentage, carriage_sequence;
};

struct VehiclePosition {
  std::string_view bytes;
  TripDescriptor trip;
  VehicleDescriptor vehicle;
  bool has_position = false;
  std::optional<double> latitude, longitude, bearing, odometer, speed;
  Number current_stop_sequence, occupancy_percentage;
  Text stop_id, current_status, congestion_level, occupancy_status;
  Time timestamp;
  std::vector<CarriageDetails> carriages;
};

struct TimeRange {
  Time start, end;
};

struct EntitySelector {
  Text agency_id, route_id, stop_id;
  Number route_type, direction_id;
  TripDescriptor trip;
};

struct Translation {
  Text text, language;
};

struct LocalizedImage {
  Text url, media_type, language;
};

struct Alert {
  static constexpr std::array<std::string_view, 3> kPeriods{"active_period", "communication_period", "impact_period"};
  static constexpr std::array<std::string_view, 8> kTexts{"url",
                                                          "header_text",
                                                          "description_text",
                                                          "tts_header_text",
                                                          "tts_description_text",
                                                          "image_alternative_text",
                                                          "cause_detail",
                                                          "effect_detail"};

  /// In the order of kPeriods and kTexts.
  std::array<std::vector<TimeRange>, kPeriods.size()> periods;
  std::array<std::vector<Translation>, kTexts.size()> texts;
  std::vector<EntitySelector> informed_entities;
  Text cause, effect, severity_level;
  std::vector<LocalizedImage> images;
};

struct FeedEntity {
  std::string_view bytes;
  Text id;
  std::optional<bool> is_deleted;
  std::optional<TripUpdate> trip_update;
  /// Those of `trip_update`, kept apart so that their memory serves the next entity.
  std::vector<StopTimeUpdate> stop_time_updates;
  std::optional<VehiclePosition> vehicle;
  std::optional<Alert> alert;
  /// shape, stop or trip_modifications, if it holds one; these are not decoded.
  std::string_view other_kind;
};

}  // namespace gateline::realtime
