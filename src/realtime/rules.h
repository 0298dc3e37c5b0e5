#pragma once

#include <array>

#include "quality/rule.h"

/// The rules of MobilityData's GTFS-Realtime validator under their codes, and gateline's own about decoding.
namespace gateline::realtime {

inline constexpr std::string_view kSampleFields = "snapshotId,entityId,detail";

/// A breach that leaves the observation as it is.
constexpr Rule breach(std::string_view code, Domain domain, std::string_view summary, std::string_view fix) {
  return error(code, domain, Loss::nothing, Reason::unknown, kSampleFields, summary, fix);
}
constexpr Rule loses(Loss loss, Reason reason, Rule rule) {
  return rule.with(&Rule::cost, Cost{Tier::p1, loss}).with(&Rule::reason, reason);
}
constexpr Rule advice(std::string_view code, Domain domain, std::string_view summary, std::string_view fix) {
  return warning(code, domain, kSampleFields, summary, fix);
}

/// In order of code. Find one with `Code`.
inline constexpr auto kRules = [] {
  using enum Domain;
  return std::to_array<Rule>({
      loses(Loss::cell, Reason::bad_timestamp,
            breach("E001", temporal,
                   "A time is not in POSIX seconds between 2005 and 2100. An alert's period may run to 9999.",
                   "Send seconds since 1970 in UTC, not milliseconds, and leave out a time that is not known.")),
      breach("E002", temporal, "A trip's stop time updates are not in the order of its stops.",
             "Sort them by stop_sequence, with each stop once."),
      breach("E003", referential, "A trip_id is not in the timetable, and the trip is not marked as new.",
             "Publish the timetable that the feed is built on, or mark the trip NEW."),
      breach("E004", referential, "A route_id is not in the timetable.", "Use the route_id of routes.txt."),
      breach("E006", format, "A trip that runs on a headway lacks its start_date or start_time.",
             "Give both: they tell the runs of the trip apart."),
      breach("E009", format, "A trip visits a stop twice, and one of its updates has no stop_sequence.",
             "Give every update its stop_sequence."),
      breach("E011", referential, "A stop_id is not in the timetable.", "Use the stop_id of stops.txt."),
      breach("E012", temporal, "An entity's timestamp is later than the header's.",
             "Stamp the header last, and keep the vehicles' clocks in step."),
      breach("E013", format, "A trip that runs on a headway has a schedule_relationship other than UNSCHEDULED.",
             "Send UNSCHEDULED, or leave the field out."),
      breach("E015", referential,
             "A vehicle or an update names a station, an entrance or another place where no vehicle stops.",
             "Name the stop or platform, whose location_type is 0."),
      breach("E016", referential, "A trip that is marked ADDED or NEW has the trip_id of one in the timetable.",
             "Give it an ID of its own, or mark it SCHEDULED."),
      breach("E017", temporal, "The content has changed, but the header's timestamp has not.",
             "Stamp the header anew with each change."),
      breach("E018", temporal, "The header's timestamp is earlier than the previous snapshot's.",
             "Check that the servers and caches behind the URL serve the same feed."),
      breach("E019", temporal, "A trip with exact_times 1 has a start_time at which none of its runs starts.",
             "Send the start_time of frequencies.txt plus a whole number of headways."),
      breach("E020", format, "A start_time is not a time of day.", "Write it as HH:MM:SS, such as 25:15:00."),
      breach("E021", format, "A start_date is not a date.", "Write it as YYYYMMDD."),
      breach("E022", temporal, "A predicted time is no later than one at an earlier stop.",
             "Make the times rise along the trip."),
      breach("E023", temporal, "A start_time is not the trip's first arrival in the timetable.",
             "Send the timetable's time, however late the trip runs."),
      breach("E024", referential, "A direction_id is not the trip's in the timetable.",
             "Send that of trips.txt, or none."),
      breach("E025", temporal, "A predicted departure is before the arrival at the same stop.",
             "Make the departure no earlier than the arrival."),
      loses(Loss::cell, Reason::out_of_range,
            breach("E026", spatial, "A position lacks a coordinate, or has one that is not on the Earth.",
                   "Send latitude and longitude in degrees of WGS 84, or no position.")),
      loses(Loss::cell, Reason::out_of_range,
            breach("E027", spatial, "A bearing is not between 0 and 360.",
                   "Send degrees clockwise from north, or none.")),
      breach("E028", spatial,
             "A vehicle is outside the area of the timetable's shapes, or of its stops if it has none.",
             "Check the receiver, and that latitude and longitude are not swapped.")
          .tunable(1609, "metres"),
      breach("E029", spatial, "A vehicle is far from its trip's shape, and no alert tells of a detour.",
             "Check the vehicle's trip and the shape, or publish a DETOUR alert.")
          .tunable(200, "metres"),
      breach("E030", referential, "An alert names a trip together with a route that the trip is not on.",
             "Give the trip's own route_id, or none."),
      breach("E031", referential, "An alert's informed_entity has one route_id, and its trip another.",
             "Make the two the same."),
      breach("E032", format, "An alert has no informed_entity.", "Say which agency, route, stop or trip it is about."),
      breach("E033", format, "An alert's informed_entity names nothing.",
             "Give it an agency_id, route_id, route_type, stop_id or trip."),
      breach("E034", referential, "An alert's agency_id is not in the timetable.", "Use the agency_id of agency.txt."),
      breach("E035", referential, "A trip is given with a route other than its own in the timetable.",
             "Send the route_id of trips.txt."),
      breach("E036", format, "Two stop time updates in a row have the same stop_sequence.",
             "Send one update for each stop."),
      breach("E037", format, "Two stop time updates in a row have the same stop_id.",
             "Put the arrival and the departure in one update."),
      breach("E038", format, "The header's gtfs_realtime_version is neither 1.0 nor 2.0.", "Send 2.0."),
      breach("E039", format, "An entity of a FULL_DATASET has is_deleted, even if only as false.",
             "Leave the field out, and leave out entities that are gone."),
      breach("E040", format, "A stop time update has neither stop_id nor stop_sequence.", "Give it both."),
      breach("E041", format,
             "A trip update has no stop time updates, though its trip is not cancelled, deleted or duplicated.",
             "Send at least one, or leave the trip out."),
      breach("E042", format, "A stop time update is marked NO_DATA, yet has a prediction.",
             "Leave out the arrival and the departure, or mark it SCHEDULED."),
      breach("E043", format, "A stop time update has neither arrival nor departure.",
             "Give one, or mark it SKIPPED or NO_DATA."),
      breach("E044", format, "An arrival or a departure has neither time nor delay.",
             "Give one, or leave the event out."),
      breach("E045", referential, "An update's stop_id is not the timetable's stop at its stop_sequence.",
             "Take both from stop_times.txt, and announce another platform with assigned_stop_id."),
      breach("E046", temporal, "An arrival or a departure has no time, and the timetable has none to add a delay to.",
             "Send the time itself."),
      breach("E047", referential, "The positions and the trip updates disagree on which vehicle runs which trip.",
             "Build both from the same assignments."),
      breach("E048", temporal, "The header has no timestamp, which version 2.0 requires.",
             "Stamp it with the time at which the feed was built."),
      breach("E049", format, "The header has no incrementality, which version 2.0 requires.", "Send FULL_DATASET."),
      breach("E050", temporal, "A timestamp is ahead of the time at which the snapshot was fetched.",
             "Set the clock, and send UTC and not local time.")
          .tunable(60, "seconds"),
      breach("E051", referential, "An update's stop_sequence is not among its trip's in the timetable.",
             "Use the numbers of stop_times.txt."),
      breach("E052", referential, "Two positions in one snapshot have the same vehicle.id.",
             "Send each vehicle once, under an ID of its own."),
      advice("W001", temporal, "A trip update, a position or a header of version 1.0 has no timestamp.",
             "Say when it was measured."),
      advice("W002", format, "A trip update or a position has no vehicle.id.", "Name the vehicle."),
      advice("W003", referential,
             "A trip or a vehicle is in the positions but not in the trip updates, or the other way round.",
             "Publish both for every trip that is under way."),
      advice("W004", spatial,
             "A speed is negative, or too high to believe. Trains are allowed at least 100 metres a second.",
             "Send metres a second.")
          .tunable(26, "metres a second"),
      advice("W005", format, "A trip that runs on a headway has no vehicle.id.",
             "Name the vehicle: several may be on the trip at once."),
      advice("W006", format, "A trip descriptor has no trip_id.",
             "Give it: few consumers can find a trip by its route and start."),
      advice("W007", temporal, "The timestamps of two snapshots in a row are far apart.",
             "Refresh the feed at least every 30 seconds.")
          .tunable(35, "seconds"),
      advice("W008", temporal, "The header's timestamp was old when the snapshot was fetched.",
             "Check that the feed is still being built, and how long caches keep it.")
          .tunable(65, "seconds"),
      advice("W009", format, "A trip or a stop time update has no schedule_relationship.",
             "Send it, even when it is SCHEDULED."),
      loses(Loss::row, Reason::bad_encoding,
            breach("realtime_bad_encoding", format,
                   "A text is not UTF-8. It costs its cell if it is free text, and else its entity.",
                   "Encode every string as UTF-8, as protobuf requires."))
          .ours(),
      breach("realtime_circuit_breaker", format,
             "So much is undecodable that the URL has probably stopped serving a sound feed.",
             "Look at it with `gateline snapshot`. To publish the sound part, ingest its pack with --publish-blocked.")
          .blocking()
          .ours(),
      loses(Loss::row, Reason::missing_field,
            breach("realtime_incomplete_entity", format,
                   "An entity lacks its id or any content, or a trip update lacks its trip.",
                   "Send the fields that the spec requires."))
          .ours(),
      loses(Loss::row, Reason::malformed_record,
            breach("realtime_malformed_entity", format, "An entity is not a protobuf message, or is too large.",
                   "Build the feed with the official bindings."))
          .ours(),
      info("realtime_not_decoded", format, kSampleFields,
           "An entity is a shape, a stop, a trip modification or a bare deletion, for which there is no table.",
           "Nothing is needed: it is in the archive.")
          .ours(),
      loses(Loss::cell, Reason::out_of_range,
            breach("realtime_number_too_large", format,
                   "A sequence, direction or percentage is over 2,147,483,647, as when -1 is sent for none.",
                   "Leave out a value that is not known."))
          .ours(),
      loses(Loss::row, Reason::malformed_record,
            breach("realtime_undecodable_snapshot", format, "A snapshot is not a whole GTFS-Realtime message.",
                   "Check the URL and its key, and that the server replaces the file in one step."))
          .ours(),
      advice("realtime_unknown_enum", format,
             "An enum has a value that the spec does not list. It is stored as its number.",
             "Send a listed value, or update gateline if the spec has gained this one.")
          .ours(),
  });
}();

/// A rule by its code. One that does not exist does not compile.
struct Code {
  consteval Code(const char* code) {  // NOLINT(google-explicit-constructor)
    while (kRules.at(index).code != code) ++index;
  }
  [[nodiscard]] const Rule& rule() const { return kRules[index]; }

  std::size_t index = 0;
};

/// The rules that need a timetable, in whole or in part, and those that need the time of the fetch.
inline constexpr auto kTimetableRules =
    std::to_array<Code>({"E003", "E004", "E006", "E009", "E011", "E013", "E015", "E016", "E019", "E023",
                         "E024", "E028", "E029", "E030", "E034", "E035", "E045", "E046", "E051", "W005"});
inline constexpr auto kClockRules = std::to_array<Code>({"E050", "W008"});
inline constexpr auto kPairRules = std::to_array<Code>({"E047", "W003"});

}  // namespace gateline::realtime
