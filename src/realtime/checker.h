#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "realtime/findings.h"
#include "realtime/service_days.h"
#include "realtime/snapshot.h"

namespace gateline::realtime {

/// What is set aside: a whole snapshot, an entity, or a field of one.
struct SetAside {
  Part part;
  /// The entity's place in the snapshot, from 1; or 0.
  std::uint32_t entity;
  const Rule* rule;
  bool is_whole;
  std::string field, message;
  std::string_view original;
};

/// A vehicle that is far from its trip's shape, which is a finding unless an alert tells of a detour.
struct Stray {
  std::string_view entity_id, trip_id, route_id;
  LatLon place;
};

/// Applies the rules that need only one snapshot and the timetable. What it sets aside, it takes out of the message.
class Checker {
 public:
  Checker(const Policy& policy, const Snapshot& snapshot, std::optional<Instant> fetched, Findings& out,
          std::vector<SetAside>& set_aside, std::vector<Stray>& strays);

  /// Returns the header as it is to be stored.
  FeedHeader check_header();
  /// Says what the following checks are about. `number` is from 1.
  void begin(const FeedEntity& entity, std::uint32_t number, Part part);
  /// Those that cost no more than a cell.
  void check_oddities(std::span<const Oddity> oddities);
  void check_deletion(const FeedEntity& entity);
  void check_position(VehiclePosition& position, const Placement& placement);
  void check_update(TripUpdate& update, std::span<StopTimeUpdate> stops, const Placement& placement);
  void check_alert(Alert& alert, const Schedule* schedule);

 private:
  class TripChecker;

  void check_trip(const TripDescriptor& trip, const VehicleDescriptor& vehicle, const Placement& placement);
  void check_against_timetable(const TripDescriptor& trip, const VehicleDescriptor& vehicle,
                               const Placement& placement);
  void check_descriptor(const TripDescriptor& trip, const Schedule* schedule, const Schedule::Trip* scheduled);
  void check_selector(const EntitySelector& selector, const Schedule* schedule);
  void check_place(const VehiclePosition& position, const Placement& placement);
  void check_timestamp(Time& timestamp);
  void check_not_ahead(PosixTime time);
  /// `stop` is the result of looking the ID up.
  void check_stop(std::string_view id, std::int32_t stop, const Schedule& schedule);
  /// For a time that is not plausible.
  void reject_time(Time& time, std::string field, std::string_view original);
  /// Notes a finding that costs a cell. False if the config lets the value stay, and it `can_stay`.
  bool lose(Code code, std::string field, const std::string& detail, std::string_view original, bool can_stay);

  const Policy& policy_;
  const Snapshot& snapshot_;
  std::optional<Instant> fetched_;
  Findings& out_;
  std::vector<SetAside>& set_aside_;
  std::vector<Stray>& strays_;
  double most_ahead_, most_speed_, area_margin_, shape_margin_;
  /// The header's, if it is plausible.
  Time built_;
  std::uint32_t number_ = 0;
  std::string_view bytes_, entity_id_;
  Ids vehicles_;
  /// Those that the snapshot itself defines; found on first need.
  std::optional<Ids> added_stops_;
};

/// W008, for a snapshot that was fetched or found unchanged.
void check_age(PosixTime built, Instant fetched, const Policy& policy, Findings& out);

}  // namespace gateline::realtime
