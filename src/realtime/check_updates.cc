#include <algorithm>

#include "realtime/checker.h"

namespace gateline::realtime {

/// Walks along the stop time updates of one trip.
class Checker::TripChecker {
 public:
  TripChecker(Checker& checker, const TripDescriptor& trip, const Placement& placement)
      : checker_(checker),
        out_(checker.out_),
        schedule_(placement.schedule),
        id_(trip.trip_id.value_or("")),
        has_own_stops_(trip.is_new() || trip.schedule_relationship == "REPLACEMENT" || trip.affected_trip_id) {
    const std::int32_t pattern = placement.trip != nullptr ? schedule_->times_of(*placement.trip).pattern : kNone;
    if (pattern != kNone && !has_own_stops_) pattern_ = &schedule_->stop_times->patterns[pattern];
  }

  void check(std::span<StopTimeUpdate> stops) {
    bool lacks_sequence = false, lacks_relationship = false;
    for (; at_ < stops.size(); ++at_) {
      StopTimeUpdate& stop = stops[at_];
      lacks_sequence |= !stop.stop_sequence;
      lacks_relationship |= !stop.schedule_relationship;
      if (!stop.stop_sequence && !stop.stop_id) note("E040", "it names no stop");
      if (at_ > 0) check_repeats(stops[at_ - 1], stop);
      check_events(stop);
      check_times(stop);
      if (stop.stop_sequence) note_sequence(*stop.stop_sequence);
      if (schedule_ != nullptr) check_call(stop);
    }
    if (lacks_relationship) out_.add("W009", "a stop of trip '{}' has none", id_);
    if (lacks_sequence && pattern_ != nullptr && pattern_->repeats_a_stop) out_.add("E009", "the trip is {}", id_);
    if (is_unsorted_ || (found_by_id_ && missed_by_id_)) out_.add("E002", "the trip is '{}'", id_);
  }

 private:
  /// A finding about the update in hand, which is counted as `row_index` is.
  template <class... Args>
  void note(Code code, std::format_string<Args...> detail, Args&&... args) {
    if (out_.wants_sample(code)) [[unlikely]] {
      out_.add(code, "trip '{}', update {}: {}", id_, at_, formatted(detail, std::forward<Args>(args)...));
    } else {
      out_.count(code);
    }
  }

  void check_repeats(const StopTimeUpdate& before, const StopTimeUpdate& stop) {
    if (stop.stop_sequence && stop.stop_sequence == before.stop_sequence)
      note("E036", "stop_sequence is {}", *stop.stop_sequence);
    if (!is_blank(stop.stop_id) && before.stop_id && same_id(*stop.stop_id, *before.stop_id))
      note("E037", "stop_id is {}", *stop.stop_id);
  }

  void check_events(const StopTimeUpdate& stop) {
    const bool is_skipped = stop.schedule_relationship == "SKIPPED",
               has_no_data = stop.schedule_relationship == "NO_DATA";
    if (!stop.arrival.is_given && !stop.departure.is_given && !is_skipped && !has_no_data)
      note("E043", "it has no event");
    const auto check_event = [&](const StopTimeEvent& event, std::string_view name) {
      if (!event.is_given) return;
      const bool predicts = event.has_time || event.delay;
      // A trip that brings its own stops gives their scheduled times, whether or not it has predictions.
      if (has_no_data && has_own_stops_ && !predicts) return;
      if (has_no_data) note("E042", "it has the {}", name);
      if (!predicts && !is_skipped) note("E044", "the {} is empty", name);
    };
    check_event(stop.arrival, "arrival");
    check_event(stop.departure, "departure");
  }

  void check_times(StopTimeUpdate& stop) {
    const auto check_time = [&](Time& time, std::string_view name) {
      if (time && !time->is_plausible()) [[unlikely]]
        checker_.reject_time(time, formatted("stop_time_update[{}].{}", at_, name), stop.bytes);
    };
    const auto check_event = [&](StopTimeEvent& event, std::string_view name, std::string_view scheduled_name) {
      check_time(event.time, name);
      check_time(event.scheduled_time, scheduled_name);
      if (!event.time) return;
      const std::int64_t time = event.time->seconds;
      if (time <= last_arrival_) note("E022", "{} {} is not after the arrival before, {}", name, time, last_arrival_);
      if (time <= last_departure_)
        note("E022", "{} {} is not after the departure before, {}", name, time, last_departure_);
    };
    check_event(stop.arrival, "arrival.time", "arrival.scheduled_time");
    check_event(stop.departure, "departure.time", "departure.scheduled_time");
    if (stop.arrival.time) last_arrival_ = stop.arrival.time->seconds;
    if (stop.departure.time) last_departure_ = stop.departure.time->seconds;
    if (stop.arrival.time && stop.departure.time && last_departure_ < last_arrival_)
      note("E025", "it leaves at {} and arrives at {}", last_departure_, last_arrival_);
  }

  void note_sequence(std::int32_t sequence) {
    is_unsorted_ |= sequence <= last_sequence_;
    last_sequence_ = sequence;
  }

  void check_call(const StopTimeUpdate& stop) {
    const StopTimes::Call* call =
        pattern_ != nullptr && stop.stop_sequence ? find_sequence(*stop.stop_sequence) : nullptr;
    if (stop.stop_id) {
      const bool is_called =
          call != nullptr && call->stop != kNone && same_id(schedule_->stops[call->stop], *stop.stop_id);
      const std::int32_t number = is_called ? call->stop : schedule_->stops.find(*stop.stop_id);
      if (!is_called || schedule_->location_types[number] != 0) checker_.check_stop(*stop.stop_id, number, *schedule_);
      if (call != nullptr && !is_called && stop.stop_id != stop.assigned_stop_id) {
        note("E045", "stop_sequence {} is stop '{}', not '{}'", call->sequence,
             call->stop != kNone ? schedule_->stops[call->stop] : "", *stop.stop_id);
      }
      if (pattern_ != nullptr && !stop.stop_sequence) call = find_stop(number);
    }
    if (call == nullptr) return;
    if (stop.arrival.is_given && !stop.arrival.has_time && call->has_arrival == 0) note("E046", "the arrival has none");
    if (stop.departure.is_given && !stop.departure.has_time && call->has_departure == 0)
      note("E046", "the departure has none");
  }

  const StopTimes::Call* find_sequence(std::int32_t sequence) {
    const std::vector<StopTimes::Call>& calls = pattern_->calls;
    if (next_ < calls.size() && calls[next_].sequence == sequence) return &calls[next_++];
    const auto found = std::ranges::lower_bound(calls, sequence, {}, &StopTimes::Call::sequence);
    if (found != calls.end() && found->sequence == sequence) {
      next_ = found - calls.begin() + 1;
      return &*found;
    }
    if (!std::exchange(missed_by_sequence_, true)) note("E051", "stop_sequence is {}", sequence);
    return nullptr;
  }

  const StopTimes::Call* find_stop(std::int32_t stop) {
    const std::span<const StopTimes::Call> rest = std::span{pattern_->calls}.subspan(next_);
    const auto found = stop == kNone ? rest.end() : std::ranges::find(rest, stop, &StopTimes::Call::stop);
    (found == rest.end() ? missed_by_id_ : found_by_id_) = true;
    if (found == rest.end()) return nullptr;
    next_ += found - rest.begin() + 1;
    note_sequence(found->sequence);
    return &*found;
  }

  Checker& checker_;
  Findings& out_;
  const Schedule* schedule_;
  std::string_view id_;
  bool has_own_stops_;
  const StopTimes::Pattern* pattern_ = nullptr;
  /// The update in hand, and the call after the last one that was matched.
  std::size_t at_ = 0, next_ = 0;
  std::int64_t last_arrival_ = -1, last_departure_ = -1;
  std::int32_t last_sequence_ = -1;
  bool is_unsorted_ = false, found_by_id_ = false, missed_by_id_ = false, missed_by_sequence_ = false;
};

void Checker::check_update(TripUpdate& update, std::span<StopTimeUpdate> stops, const Placement& placement) {
  check_timestamp(update.timestamp);
  check_trip(update.trip, update.vehicle, placement);
  const Text& relationship = update.trip.schedule_relationship;
  if (stops.empty() && relationship != "CANCELED" && relationship != "DELETED" && relationship != "DUPLICATED")
    out_.add("E041", "the trip is '{}'", update.trip.trip_id.value_or(""));
  TripChecker{*this, update.trip, placement}.check(stops);
}

}  // namespace gateline::realtime
