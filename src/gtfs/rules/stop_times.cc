#include "gtfs/rules/cells.h"
#include "gtfs/rules/common.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

using Call = Row<kStopTimes>;
constexpr Name<kStopTimes, time_kind> kArrival = "arrival_time";
constexpr Name<kStopTimes, time_kind> kDeparture = "departure_time";

/// Whether a row has the stop_sequence of the one before. An exact repeat is never published, and a finding on it
/// costs nothing.
bool repeats_sequence(const Trip& trip, std::size_t at) {
  return at > 0 && trip[at].has("stop_sequence") && trip[at - 1].has("stop_sequence") &&
         trip[at].integer("stop_sequence") == trip[at - 1].integer("stop_sequence");
}

constexpr Rule kMissingEdge =
    error("missing_trip_edge", Domain::temporal, Loss::trip, Reason::missing_field,
          "csvRowNumber,stopSequence,tripId,specifiedField",
          "The first or last stop of a trip lacks a time, so nobody can tell when the trip starts or ends.",
          "Give both arrival_time and departure_time at each end of the trip.");

void check_edges(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  for (std::size_t at : {0UZ, trip.size() - 1}) {
    const Call call = trip[at];
    for (const auto field : {kArrival, kDeparture}) {
      if (call.blank(field) && call.blank("start_pickup_drop_off_window") && call.blank("end_pickup_drop_off_window")) {
        out.add<kMissingEdge>(call.at(field), call.line(), call.integer("stop_sequence"), trip.id, field.text());
        while (repeats_sequence(trip, at)) out.also_lose(kMissingEdge, trip[--at].at(field));
      }
    }
  }
}

constexpr Rule kLoneTime =
    error("stop_time_with_only_arrival_or_departure_time", Domain::temporal, Loss::nothing, Reason::missing_field,
          "csvRowNumber,tripId,stopSequence,specifiedField",
          "A stop time has only one of arrival_time and departure_time. Its trip is set aside only if its times "
          "also run backwards.",
          "Give both times. They are the same if the vehicle does not wait.");
constexpr Rule kBackwardTime =
    error("stop_time_with_arrival_before_previous_departure_time", Domain::temporal, Loss::trip, Reason::bad_timestamp,
          "csvRowNumber,prevCsvRowNumber,tripId,arrivalTime,departureTime",
          "A trip arrives at a stop before it has left an earlier one.",
          "Correct the times or the stop_sequence. After midnight, keep counting: 24:10:00, not 00:10:00.");

bool runs_backwards(const Trip& trip) {
  ServiceTime latest;
  for (std::size_t at = 0; at < trip.size(); ++at) {
    if (repeats_sequence(trip, at)) continue;
    const Call call = trip[at];
    for (const auto field : {kArrival, kDeparture}) {
      if (call.has(field) && std::exchange(latest, call.time(field)) > call.time(field)) return true;
    }
  }
  return false;
}

/// Finds what is wrong with the times of a trip that runs backwards or has a lone time.
[[gnu::cold]] void report_times(const Trip& trip, Findings& out) {
  // The canonical rules do not notice a lone time that is out of order, so its own finding has to cost the trip.
  const Cost lone_cost{Tier::p1, runs_backwards(trip) ? Loss::trip : Loss::nothing};
  std::optional<Call> left;
  for (const Call call : trip) {
    const ServiceTime arrival = call.time(kArrival);
    const ServiceTime departure = call.time(kDeparture);
    for (const auto& [given, missing] : {std::pair{kArrival, kDeparture}, std::pair{kDeparture, kArrival}}) {
      if (call.has(given) && call.blank(missing)) {
        out.add<kLoneTime>(Where{call.at(missing)}.costing(lone_cost), call.line(), trip.id,
                           call.integer("stop_sequence"), given.text());
      }
    }
    if (left && call.has(kArrival) && arrival < left->time(kDeparture)) {
      out.add<kBackwardTime>(call.at(kArrival), call.line(), left->line(), trip.id, arrival, left->time(kDeparture));
    }
    if (call.has(kDeparture) && departure < arrival) {
      report_out_of_order(call, kArrival, kDeparture, std::nullopt, {Tier::p1, Loss::trip}, out);
    }
    if (call.has(kDeparture)) left = call;
  }
}

void check_times(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  const Ints arrivals{trip, kArrival}, departures{trip, kDeparture};
  std::int32_t latest = 0;
  for (std::size_t at = 0; at < trip.size(); ++at) {
    if (!arrivals.has(at) && !departures.has(at)) continue;
    if (arrivals.has(at) != departures.has(at) || arrivals[at] < latest || departures[at] < arrivals[at]) {
      return report_times(trip, out);
    }
    latest = departures[at];
  }
}

constexpr Rule kTimepointWithoutTimes =
    error("stop_time_timepoint_without_times", Domain::temporal, Loss::nothing, Reason::missing_field,
          "csvRowNumber,tripId,stopSequence,specifiedField", "A stop is marked as a timepoint, but a time is blank.",
          "Give arrival_time and departure_time, or set timepoint to 0.");
constexpr Rule kMissingTimepoint =
    warning("missing_timepoint_value", Domain::temporal, "csvRowNumber,tripId,stopSequence",
            "A stop has times but a blank timepoint, so it is unclear whether they are exact.",
            "Set timepoint to 1 for exact times and to 0 for estimates.");

bool may_lack_timepoints(const RowRange<kStopTimes>& calls) {
  return calls.has_column("timepoint") &&
         !(all_filled(calls, "timepoint") && all_filled(calls, kArrival) && all_filled(calls, kDeparture));
}

void check_timepoints(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  const Ints timepoints{trip, "timepoint"}, sequences{trip, "stop_sequence"};
  for (std::size_t at = 0; at < trip.size(); ++at) {
    const Call call = trip[at];
    if (timepoints.blank(at) && (call.has(kArrival) || call.has(kDeparture))) {
      out.add<kMissingTimepoint>(call.at("timepoint"), call.line(), trip.id, sequences[at]);
    }
    if (timepoints[at] != 1) continue;
    for (const auto field : {kArrival, kDeparture}) {
      if (call.blank(field)) {
        out.add<kTimepointWithoutTimes>(call.at(field), call.line(), trip.id, sequences[at], field.text());
      }
    }
  }
}

constexpr Rule kUnsorted =
    info("unsorted_stop_times", Domain::format, "tripId,startCsvRowNumber,endCsvRowNumber",
         "The rows of a trip are not together and in order of stop_sequence. That is allowed, but slower to read.",
         "Sort stop_times.txt by trip_id and then by stop_sequence.");

void check_file_order(const Feed& /*feed*/, const Trip& trip, Findings& out) {
  const Ints sequences{trip, "stop_sequence"};
  const std::uint32_t first_line = trip.front().line();
  const auto repeats = [&](std::size_t at) {
    return sequences[at] == sequences[at - 1] && sequences.has(at) && sequences.has(at - 1);
  };
  std::size_t at = 1;
  while (at < trip.size() && trip[at].line() == first_line + at && !repeats(at)) ++at;
  if (at == trip.size()) return;
  const auto [first, last] = std::ranges::minmax(trip, {}, &Call::line);
  out.add<kUnsorted>(first.at(), trip.id, first.line(), last.line());
}

constexpr Rule kSameTime = info("too_many_consecutive_stop_times_with_same_time", Domain::temporal,
                                "tripId,entityCount,time", "A trip serves many stops in a row at the very same time.",
                                "Give times to the second, or leave them blank between timepoints.")
                               .newer()
                               .tunable(5, "stop times");

void check_same_times(const Trip& trip, double most, Findings& out) {
  const Ints arrivals{trip, kArrival}, departures{trip, kDeparture};
  // A run goes from one timed stop to another, and counts those without times between them.
  std::uint32_t first = 0;
  std::uint32_t count = 0;
  std::int32_t time = -1;
  const auto report = [&] { out.add<kSameTime>(trip[first].at(kDeparture), trip.id, count, ServiceTime{time}); };
  for (std::uint32_t at = 0; at < trip.size(); ++at) {
    if (!arrivals.has(at) || !departures.has(at)) continue;
    // Short runs are common and come at random, so nothing branches on them.
    const std::uint32_t ends_run = ((arrivals[at] ^ time) | (departures[at] ^ time)) != 0 ? 1 : 0;
    if (ends_run * count > most) report();
    first += ends_run * (at - first);
    count = at - first + 1;
    time = departures[at];
  }
  if (count > most) report();
}

void start_same_times(Context& context) {
  const double most = context.settings.policy.threshold(kSameTime);
  context.trips.emplace_back([most](std::span<const Trip> trips, Findings& out) {
    for (const Trip& trip : trips) check_same_times(trip, most, out);
  });
}

}  // namespace

Checks stop_time_checks() {
  return {
      {{&kMissingEdge}, {&kStopTimes}, on_each_trip<check_edges>},
      {{&kLoneTime, &kBackwardTime, &kRangeOutOfOrder}, {&kStopTimes}, on_each_trip<check_times>},
      {{&kTimepointWithoutTimes, &kMissingTimepoint},
       {&kStopTimes},
       on_each_trip_if<may_lack_timepoints, check_timepoints>},
      {{&kUnsorted}, {&kStopTimes}, on_each_trip<check_file_order>},
      {{&kSameTime}, {&kStopTimes}, start_same_times},
  };
}

}  // namespace gateline::gtfs
