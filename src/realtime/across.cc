#include "realtime/across.h"

#include <algorithm>

namespace gateline::realtime {

/// The distinct assignments of one side.
class Claims::Index {
 public:
  explicit Index(const Assignments& assignments) {
    assignments.each([&](std::string_view trip_id, std::string_view vehicle_id) {
      const std::int32_t trip = trip_id.empty() ? kNone : trips.add(trip_id);
      const std::int32_t vehicle = vehicle_id.empty() ? kNone : vehicles.add(vehicle_id);
      if (trip != kNone && vehicle != kNone &&
          pairs_.insert(tag(trip, vehicle), std::ssize(pairs)) == std::ssize(pairs))
        pairs.push_back({trip, vehicle});
    });
    vehicle_of.resize(trips.size(), kNone);
    trip_of.resize(vehicles.size(), kNone);
    for (const auto [trip, vehicle] : pairs) {
      vehicle_of[trip] = vehicle;
      trip_of[vehicle] = trip;
    }
  }

  static std::uint64_t tag(std::uint32_t first, std::uint32_t second) { return std::uint64_t{first} << 32 | second; }
  [[nodiscard]] bool has(std::int32_t trip, std::int32_t vehicle) const {
    return pairs_.find(tag(trip, vehicle)) != kNone;
  }

  Ids trips, vehicles;
  std::vector<std::array<std::int32_t, 2>> pairs;
  /// One of them, or kNone.
  std::vector<std::int32_t> vehicle_of, trip_of;

 private:
  TagMap pairs_;
};

void Claims::Assignments::add(std::string_view trip, std::string_view vehicle) {
  const std::size_t middle = (bytes_ += trip).size();
  ends_.push_back({middle, (bytes_ += vehicle).size()});
}

void Claims::Assignments::each(const std::function<void(std::string_view, std::string_view)>& visit) const {
  const std::string_view bytes = bytes_;
  for (std::size_t start = 0; const auto [middle, end] : ends_) {
    visit(bytes.substr(start, middle - start), bytes.substr(middle, end - middle));
    start = end;
  }
}

void Claims::add(const TripUpdate& update) {
  const Text& relationship = update.trip.schedule_relationship;
  // No vehicle runs a trip that is called off.
  if (relationship == "CANCELED" || relationship == "DELETED") return;
  const Text& trip = relationship == "DUPLICATED" ? update.properties.trip_id : update.trip.trip_id;
  if (!is_blank(trip)) updates_.add(*trip, update.vehicle.id.value_or(""));
}

void Claims::add(const VehiclePosition& position) {
  if (!is_blank(position.vehicle.id)) positions_.add(position.trip.trip_id.value_or(""), *position.vehicle.id);
}

void Claims::add(const Alert& alert) {
  if (alert.effect != "DETOUR") return;
  const std::size_t detour = detours_.size();
  detours_.push_back(alert.periods[2].empty() ? alert.periods[0] : alert.periods[2]);
  for (const EntitySelector& selector : alert.informed_entities) {
    if (selector.trip.trip_id) {
      detoured_trips_[std::string{*selector.trip.trip_id}].push_back(detour);
    } else if (const Text route = selector.route_id ? selector.route_id : selector.trip.route_id) {
      detoured_routes_[std::string{*route}].push_back(detour);
    }
  }
}

Claims Claims::of(const Snapshot& snapshot) {
  Claims claims;
  FeedEntity entity;
  Texts texts;
  for (const std::string_view bytes : snapshot.entities) {
    if (bytes.size() > kMostEntityBytes || decode_entity(bytes, entity, texts).is_broken) continue;
    if (entity.trip_update) claims.add(*entity.trip_update);
    if (entity.vehicle) claims.add(*entity.vehicle);
    if (entity.alert) claims.add(*entity.alert);
  }
  return claims;
}

void Claims::compare_updates_with(const Claims& other, const Schedule* schedule, Findings& out) const {
  if (updates_.empty() || other.positions_.empty()) return;
  const Index updates{updates_}, positions{other.positions_};
  out.entity_id = {};
  const auto lacks = [&](const Ids& these, const Ids& those, std::string_view what, std::string_view there) {
    for (std::int32_t at = 0; at < these.size(); ++at) {
      if (those.find(these[at]) == kNone) out.add("W003", "{} {} has no {}", what, these[at], there);
    }
  };
  const auto block_of = [&](std::string_view trip_id) {
    const Schedule::Trip* const trip = schedule != nullptr ? schedule->trip(trip_id) : nullptr;
    return trip != nullptr ? trip->block : kNone;
  };

  out.part = kUpdates;
  lacks(updates.trips, positions.trips, "trip", "position");
  lacks(updates.vehicles, positions.vehicles, "vehicle", "position");
  TagMap blocks;
  for (const auto [trip, vehicle] : updates.pairs) {
    if (const std::int32_t block = block_of(updates.trips[trip]); block != kNone)
      blocks.insert(Index::tag(block, vehicle), 0);
    const std::int32_t theirs = positions.trips.find(updates.trips[trip]);
    if (theirs == kNone || positions.has(theirs, positions.vehicles.find(updates.vehicles[vehicle]))) continue;
    out.add("E047", "trip {} has vehicle {} in the updates, and {} in the positions", updates.trips[trip],
            updates.vehicles[vehicle], positions.vehicles[positions.vehicle_of[theirs]]);
  }

  out.part = kPositions;
  lacks(positions.trips, updates.trips, "trip", "update");
  lacks(positions.vehicles, updates.vehicles, "vehicle", "update");
  for (const auto [trip, vehicle] : positions.pairs) {
    const std::int32_t theirs = updates.vehicles.find(positions.vehicles[vehicle]);
    if (theirs == kNone || updates.has(updates.trips.find(positions.trips[trip]), theirs)) continue;
    // The updates may have gone on to the next trip of its block.
    if (blocks.find(Index::tag(block_of(positions.trips[trip]), theirs)) != kNone) continue;
    out.add("E047", "vehicle {} has trip {} in the positions, and {} in the updates", positions.vehicles[vehicle],
            positions.trips[trip], updates.trips[updates.trip_of[theirs]]);
  }
}

bool Claims::excuses(const Stray& stray, PosixTime when) const {
  const auto holds = [&](const TimeRange& period) {
    return period.start.value_or(when) <= when && when <= period.end.value_or(when);
  };
  const auto stands = [&](std::size_t detour) {
    return detours_[detour].empty() || std::ranges::any_of(detours_[detour], holds);
  };
  const auto is_among = [&](const Detoured& detoured, std::string_view id) {
    const auto found = detoured.find(id);
    return found != detoured.end() && std::ranges::any_of(found->second, stands);
  };
  return is_among(detoured_trips_, stray.trip_id) || is_among(detoured_routes_, stray.route_id);
}

}  // namespace gateline::realtime
