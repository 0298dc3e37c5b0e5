#pragma once

#include <algorithm>
#include <span>

#include "realtime/message.h"

/// The one declaration of each table: `out(name, value)` is a column that is the same in all of an entity's rows, and
/// `out.each(name, items, get)` one that has a row for each item. The type of the value gives that of the column.
namespace gateline::realtime {

/// What every row of a snapshot has.
struct Stamp {
  Text run_id, snapshot_id;
  std::optional<Instant> snapshot_time, fetch_timestamp;
  FeedHeader header;
};

struct RowHead {
  const Stamp& stamp;
  const FeedEntity& entity;
  Number entity_index;
  std::optional<Date> service_date;
  std::optional<bool> service_date_inferred;
  Text schedule_version_id;
};

/// An alert's lists, as JSON.
struct AlertLists {
  std::array<Text, Alert::kPeriods.size()> periods;
  Text translations, images;
};

template <class Out>
void head_columns(Out& out, const RowHead& head) {
  out("snapshot_id", head.stamp.snapshot_id);
  out("snapshot_time", head.stamp.snapshot_time);
  out("feed_timestamp", head.stamp.header.timestamp);
  out("fetch_timestamp", head.stamp.fetch_timestamp);
  out("feed_version", head.stamp.header.feed_version);
  out("incrementality", head.stamp.header.incrementality);
  out("entity_index", head.entity_index);
  out.number_rows("row_index");
  out("entity_id", head.entity.id);
  out("is_deleted", head.entity.is_deleted);
  out("service_date", head.service_date);
  out("service_date_inferred", head.service_date_inferred);
  out("schedule_version_id", head.schedule_version_id);
  out("run_id", head.stamp.run_id);
}

template <class Out>
void trip_columns(Out& out, const TripDescriptor& trip, const VehicleDescriptor& vehicle) {
  out("trip_id", trip.trip_id);
  out("route_id", trip.route_id);
  out("direction_id", trip.direction_id);
  out("start_time", trip.start_time);
  out("start_date", trip.start_date);
  out("schedule_relationship", trip.schedule_relationship);
  out("modifications_id", trip.modifications_id);
  out("affected_trip_id", trip.affected_trip_id);
  out("modified_start_time", trip.modified_start_time);
  out("modified_start_date", trip.modified_start_date);
  out("vehicle_id", vehicle.id);
  out("vehicle_label", vehicle.label);
  out("license_plate", vehicle.license_plate);
  out("wheelchair_accessible", vehicle.wheelchair_accessible);
}

template <class Out>
void position_columns(Out& out, const RowHead& head, const VehiclePosition& position, const Text& carriages) {
  head_columns(out, head);
  trip_columns(out, position.trip, position.vehicle);
  out("timestamp", position.timestamp);
  out("latitude", position.latitude);
  out("longitude", position.longitude);
  out("bearing", position.bearing);
  out("odometer", position.odometer);
  out("speed", position.speed);
  out("current_stop_sequence", position.current_stop_sequence);
  out("stop_id", position.stop_id);
  out("current_status", position.current_status);
  out("congestion_level", position.congestion_level);
  out("occupancy_status", position.occupancy_status);
  out("occupancy_percentage", position.occupancy_percentage);
  out("multi_carriage_details", carriages);
}

template <class Out>
void update_columns(Out& out, const RowHead& head, const TripUpdate& update, std::span<const StopTimeUpdate> stops) {
  using Stop = const StopTimeUpdate&;
  head_columns(out, head);
  trip_columns(out, update.trip, update.vehicle);
  out("trip_timestamp", update.timestamp);
  out("trip_delay", update.delay);
  out("new_trip_id", update.properties.trip_id);
  out("new_start_date", update.properties.start_date);
  out("new_start_time", update.properties.start_time);
  out("shape_id", update.properties.shape_id);
  out("trip_headsign", update.properties.trip_headsign);
  out("trip_short_name", update.properties.trip_short_name);
  out.each("stop_sequence", stops, [](Stop stop) -> auto& { return stop.stop_sequence; });
  out.each("stop_id", stops, [](Stop stop) -> auto& { return stop.stop_id; });
  out.each("arrival_delay", stops, [](Stop stop) -> auto& { return stop.arrival.delay; });
  out.each("arrival_time", stops, [](Stop stop) -> auto& { return stop.arrival.time; });
  out.each("arrival_uncertainty", stops, [](Stop stop) -> auto& { return stop.arrival.uncertainty; });
  out.each("arrival_scheduled_time", stops, [](Stop stop) -> auto& { return stop.arrival.scheduled_time; });
  out.each("departure_delay", stops, [](Stop stop) -> auto& { return stop.departure.delay; });
  out.each("departure_time", stops, [](Stop stop) -> auto& { return stop.departure.time; });
  out.each("departure_uncertainty", stops, [](Stop stop) -> auto& { return stop.departure.uncertainty; });
  out.each("departure_scheduled_time", stops, [](Stop stop) -> auto& { return stop.departure.scheduled_time; });
  const auto rare = std::ranges::any_of(stops, &StopTimeUpdate::has_more) ? stops : stops.first(0);
  out.each("departure_occupancy_status", rare, [](Stop stop) -> auto& { return stop.departure_occupancy_status; });
  out.each("stop_schedule_relationship", stops, [](Stop stop) -> auto& { return stop.schedule_relationship; });
  out.each("assigned_stop_id", rare, [](Stop stop) -> auto& { return stop.assigned_stop_id; });
  out.each("stop_headsign", rare, [](Stop stop) -> auto& { return stop.stop_headsign; });
  out.each("pickup_type", rare, [](Stop stop) -> auto& { return stop.pickup_type; });
  out.each("drop_off_type", rare, [](Stop stop) -> auto& { return stop.drop_off_type; });
}

template <class Out>
void alert_columns(Out& out, const RowHead& head, const Alert& alert, const AlertLists& lists) {
  using Selector = const EntitySelector&;
  head_columns(out, head);
  out("cause", alert.cause);
  out("effect", alert.effect);
  out("severity_level", alert.severity_level);
  const TimeRange first = alert.periods[0].empty() ? TimeRange{} : alert.periods[0].front();
  out("active_period_start", first.start);
  out("active_period_end", first.end);
  out("active_periods", lists.periods[0]);
  out("communication_periods", lists.periods[1]);
  out("impact_periods", lists.periods[2]);
  for (std::size_t at = 0; at < Alert::kTexts.size(); ++at)
    out(Alert::kTexts[at], alert.texts[at].empty() ? Text{} : alert.texts[at].front().text);
  out("translations", lists.translations);
  out("images", lists.images);
  const std::span<const EntitySelector> informed = alert.informed_entities;
  out.each("agency_id", informed, [](Selector each) -> auto& { return each.agency_id; });
  out.each("route_id", informed, [](Selector each) -> auto& { return each.route_id; });
  out.each("route_type", informed, [](Selector each) -> auto& { return each.route_type; });
  out.each("direction_id", informed, [](Selector each) -> auto& { return each.direction_id; });
  out.each("stop_id", informed, [](Selector each) -> auto& { return each.stop_id; });
  out.each("trip_id", informed, [](Selector each) -> auto& { return each.trip.trip_id; });
  out.each("trip_route_id", informed, [](Selector each) -> auto& { return each.trip.route_id; });
  out.each("trip_direction_id", informed, [](Selector each) -> auto& { return each.trip.direction_id; });
  out.each("trip_start_time", informed, [](Selector each) -> auto& { return each.trip.start_time; });
  out.each("trip_start_date", informed, [](Selector each) -> auto& { return each.trip.start_date; });
  out.each("trip_schedule_relationship", informed,
           [](Selector each) -> auto& { return each.trip.schedule_relationship; });
  out.each("modifications_id", informed, [](Selector each) -> auto& { return each.trip.modifications_id; });
  out.each("affected_trip_id", informed, [](Selector each) -> auto& { return each.trip.affected_trip_id; });
  out.each("modified_start_time", informed, [](Selector each) -> auto& { return each.trip.modified_start_time; });
  out.each("modified_start_date", informed, [](Selector each) -> auto& { return each.trip.modified_start_date; });
}

}  // namespace gateline::realtime
