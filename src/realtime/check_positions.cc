#include <algorithm>
#include <cmath>

#include "realtime/checker.h"

namespace gateline::realtime {
namespace {

constexpr double kTrainSpeed = 100;

bool is_train(const Placement& placement, const Text& route_id) {
  if (placement.schedule == nullptr) return false;
  const std::int32_t route =
      placement.trip != nullptr ? placement.trip->route : placement.schedule->routes.find(route_id.value_or(""));
  if (route == kNone) return false;
  const std::int32_t type = placement.schedule->route_types[route];
  return type == 1 || type == 2 || type == 12 || type / 100 == 1 || type / 100 == 3 || type / 100 == 4;
}

std::string spelt(const std::optional<double>& number) {
  return number ? formatted("{}", static_cast<float>(*number)) : "absent";
}

}  // namespace

void Checker::check_position(VehiclePosition& position, const Placement& placement) {
  check_timestamp(position.timestamp);
  check_trip(position.trip, position.vehicle, placement);
  if (!is_blank(position.vehicle.id)) {
    const std::int32_t known = vehicles_.size();
    if (vehicles_.add(*position.vehicle.id) < known) out_.add("E052", "vehicle.id is {}", *position.vehicle.id);
  }
  const Schedule* const schedule = placement.schedule;
  if (position.stop_id && schedule != nullptr)
    check_stop(*position.stop_id, schedule->stops.find(*position.stop_id), *schedule);
  if (!position.has_position) return;

  if (const auto speed = position.speed; speed && !(*speed >= 0 && *speed <= most_speed_)) {
    if (!(*speed >= 0 && *speed <= kTrainSpeed && is_train(placement, position.trip.route_id)))
      out_.add("W004", "speed is {}", static_cast<float>(*speed));
  }
  if (const auto bearing = position.bearing; bearing && !(*bearing >= 0 && *bearing <= 360)) {
    if (lose("E027", "position.bearing", "bearing is " + spelt(bearing), bytes_, true)) position.bearing.reset();
  }
  if (position.latitude && position.longitude && std::abs(*position.latitude) <= 90 &&
      std::abs(*position.longitude) <= 180) {
    if (schedule != nullptr) check_place(position, placement);
  } else if (lose("E026", "position",
                  formatted("latitude is {} and longitude {}", spelt(position.latitude), spelt(position.longitude)),
                  bytes_, true)) {
    position.latitude = position.longitude = std::nullopt;
  }
}

void Checker::check_place(const VehiclePosition& position, const Placement& placement) {
  const LatLon place{*position.latitude, *position.longitude};
  const Schedule& schedule = *placement.schedule;
  const std::optional<Area>& area = schedule.shapes->area() ? schedule.shapes->area() : schedule.area;
  if (area && !area->reaches(place, area_margin_)) {
    out_.add("E028", "it is at {:.5f}, {:.5f}", place.lat, place.lon);
    return;
  }
  const Schedule::Trip* const trip = placement.trip;
  // A modified or replaced trip has a shape of its own.
  if (trip == nullptr || trip->shape == kNone || position.trip.affected_trip_id ||
      position.trip.schedule_relationship == "REPLACEMENT")
    return;
  if (!schedule.shapes->passes_within(trip->shape, place, shape_margin_))
    strays_.push_back({entity_id_, *position.trip.trip_id, schedule.routes[trip->route], place});
}

}  // namespace gateline::realtime
