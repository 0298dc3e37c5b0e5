#include "fares/by_position.h"

namespace gateline::fares {
namespace {

using Position = Tracks::Position;

/// Stops whose distances differ by less are equal candidates.
constexpr float kEqualMetres = 3;
/// A shorter move may be noise, and shows no direction.
constexpr float kLeastMove = 40;

/// The positions in the window around a tap.
struct Window {
  struct Sides {
    const Position *before = nullptr, *after = nullptr;
  };

  /// The nearest on each side that pass a test.
  template <class Test>
  [[nodiscard]] Sides find(const Test& test) const {
    Sides sides;
    for (std::size_t at = earlier; at > 0 && time - positions[at - 1].time <= seconds && sides.before == nullptr;
         --at) {
      if (test(positions[at - 1])) sides.before = &positions[at - 1];
    }
    for (std::size_t at = earlier;
         at < positions.size() && positions[at].time - time <= seconds && sides.after == nullptr; ++at) {
      if (test(positions[at])) sides.after = &positions[at];
    }
    return sides;
  }

  [[nodiscard]] const Position* nearer(Sides sides) const {
    if (sides.before == nullptr || sides.after == nullptr) return sides.before != nullptr ? sides.before : sides.after;
    return time - sides.before->time <= sides.after->time - time ? sides.before : sides.after;
  }

  std::span<const Position> positions;
  std::size_t earlier;
  std::int32_t time, seconds;
};

/// Where a vehicle was at a tap: `share` of the way along `way`, if it kept its speed. But it stands still for
/// riders, so it may have been anywhere that it could reach at twice that speed.
struct Whereabouts {
  Place from;
  Surroundings map{from};
  Offset way;
  float share = 0;

  /// From the likeliest place, and from the nearest possible one.
  [[nodiscard]] std::pair<float, float> distances(Place place) const {
    const Offset there = map.to(place);
    const float squared = way.dot(way);
    const float along =
        squared == 0 ? 0
                     : std::clamp(there.dot(way) / squared, std::max(0.0F, 2 * share - 1), std::min(1.0F, 2 * share));
    return {(there - way * share).length(), (there - way * along).length()};
  }
  [[nodiscard]] Place likeliest() const { return map.at(way * share); }
};

Whereabouts whereabouts(const Window& window, Place otherwise) {
  const auto [before, after] = window.find([](const Position& position) { return position.place.is_known(); });
  Whereabouts where{before != nullptr ? before->place : after != nullptr ? after->place : otherwise};
  if (before != nullptr && after != nullptr) {
    where.way = where.map.to(after->place);
    where.share = static_cast<float>(window.time - before->time) / static_cast<float>(after->time - before->time);
  }
  return where;
}

/// Finds the call of a trip at which a tap was made.
class StopFinder {
 public:
  struct Found {
    std::int32_t call = kNone;
    float likely = 0, least = 0;
    bool is_tied = false;
  };

  StopFinder(const Service& service, const Window& window, const Whereabouts& where, const Clues& clues,
             const Service::Run& run, std::int32_t start)
      : radius_(service.limits.radius),
        window_(window),
        where_(where),
        clues_(clues),
        run_(run),
        start_(start),
        calls_(run.day->timetable->patterns[run.trip->pattern]) {}

  [[nodiscard]] Found find() const {
    // Latitude alone rules out most.
    const float middle = where_.from.lat + where_.way.north / 2 / kMetresPerDegree;
    const float reach = (std::abs(where_.way.north) / 2 + radius_ + 1) / kMetresPerDegree;
    Found best;
    for (std::int32_t at = 0; at < std::ssize(calls_); ++at) {
      if (!(std::abs(calls_[at].place.lat - middle) <= reach)) continue;
      const auto [likely, least] = where_.distances(calls_[at].place);
      if (least <= radius_) best = best.call == kNone ? Found{at, likely, least} : better(best, {at, likely, least});
    }
    return best;
  }

 private:
  /// Positive if the vehicle is going the way that the trip does at a call, negative if against it, or else 0.
  [[nodiscard]] int agreement(std::int32_t call) const {
    const auto moved = [&](const Position& position) { return where_.map.to(position.place).length() > kLeastMove; };
    const auto [before, after] = window_.find(moved);
    const auto sign = [&](const Position* position, std::int32_t towards) {
      if (position == nullptr || towards < 0 || towards >= std::ssize(calls_)) return 0;
      const Offset stop = where_.map.to(calls_[call].place);
      return (where_.map.to(position->place) - stop).dot(where_.map.to(calls_[towards].place) - stop) > 0 ? 1 : -1;
    };
    return sign(before, call - 1) + sign(after, call + 1);
  }

  [[nodiscard]] std::int64_t lateness(std::int32_t call) const {
    return std::abs(clues_.time - run_.day->start - start_ -
                    run_.day->timetable->timings[run_.trip->timing][call].departure);
  }

  [[nodiscard]] Found better(Found first, Found second) const {
    // A trip that comes back passes the same place again, or the other side of its street.
    if (second.call > first.call + 1) {
      constexpr std::int64_t kClearlyLater = 600;
      const std::int64_t later = start_ == kNone ? 0 : lateness(second.call) - lateness(first.call);
      if (std::abs(later) > kClearlyLater) return later > 0 ? first : second;
      if (const int lead = agreement(first.call) - agreement(second.call); std::abs(lead) > 1)
        return lead > 0 ? first : second;
      if (calls_[first.call].stop == calls_[second.call].stop) return later >= 0 ? first : second;
    }
    if (std::abs(first.likely - second.likely) < kEqualMetres) {
      const std::int32_t named = run_.day->stops[clues_.stop];
      if (calls_[first.call].stop == named) return first;
      if (calls_[second.call].stop == named) return second;
      first.is_tied = second.is_tied = calls_[first.call].stop != calls_[second.call].stop;
    }
    return first.likely <= second.likely ? first : second;
  }

  float radius_;
  const Window& window_;
  const Whereabouts& where_;
  const Clues& clues_;
  const Service::Run& run_;
  std::int32_t start_;
  std::span<const Timetable::Call> calls_;
};

/// Fills in all that follows from a position's trip. Returns whether the tap was at that trip's end.
bool follow(const Service& service, const Window& window, const Whereabouts& where, const Clues& clues,
            const Position& position, Match& match) {
  const Tracks::Duty& duty = service.tracks.duties[position.duty];
  const Service::Run run = service.run_of(duty, clues.time, clues.time);
  const Timetable& timetable = *run.day->timetable;
  match.date = run.day->date;
  match.method = Method::realtime;
  match.gap = std::abs(position.time - window.time);
  if (run.trip == nullptr) {
    match.trip = timetable.trip_ids.size() + duty.trip;
    match.route = run.day->routes[duty.route];
    if (match.route == kNone && duty.route != kNone) match.route = timetable.route_ids.size() + duty.route;
    match.lack = timetable.calendar ? Lack::unknown_trip : Lack::no_timetable;
    return false;
  }
  const bool is_frequent = !run.trip->frequencies.empty();
  match.trip = run.key;
  match.route = run.trip->route;
  match.start = is_frequent ? duty.start : kNone;
  match.lack = where.from.is_known() ? Lack::no_stop_near : Lack::no_place;
  if (run.trip->pattern == kNone) return false;

  const std::vector<Timetable::Call>& calls = timetable.patterns[run.trip->pattern];
  StopFinder::Found found;
  if (where.from.is_known()) {
    found = StopFinder{service, window, where, clues, run, is_frequent ? duty.start : run.trip->begin}.find();
    if (found.call != kNone) match.distance = static_cast<std::int32_t>(std::lround(found.least));
  } else if (const auto named = std::ranges::find(calls, run.day->stops[clues.stop], &Timetable::Call::stop);
             named != calls.end()) {
    found.call = static_cast<std::int32_t>(named - calls.begin());
  }
  if (found.call == kNone) return false;
  match.stop = calls[found.call].stop;
  match.sequence = calls[found.call].sequence;
  match.lack = Lack::none;
  match.is_ambiguous |= found.is_tied;
  return found.call + 1 == std::ssize(calls);
}

}  // namespace

bool match_by_position(const Service& service, std::size_t earlier, Clues& clues, Match& match) {
  const std::vector<Tracks::Duty>& duties = service.tracks.duties;
  const Window window{clues.track->positions, earlier, static_cast<std::int32_t>(clues.time - service.tracks.origin),
                      service.limits.window};
  const Whereabouts where = whereabouts(window, clues.place);
  const Window::Sides sides =
      window.find([&](const Position& position) { return duties[position.duty].trip != kNone; });
  const Position* const nearest = window.nearer(sides);
  if (nearest == nullptr) {
    clues.place = where.likeliest();
    const Position* routed =
        window.nearer(window.find([&](const Position& each) { return duties[each.duty].route != kNone; }));
    if (routed != nullptr) clues.route = duties[routed->duty].route;
    return false;
  }

  const Tracks::Duty& duty = duties[nearest->duty];
  const auto is_other = [&](const Position& position) {
    const Tracks::Duty& other = duties[position.duty];
    return position.duty != nearest->duty && other.trip != kNone &&
           (other.trip != duty.trip || other.start != duty.start);
  };
  const Position* const rival = nearest == sides.before ? sides.after : sides.before;
  const bool has_twin = nearest > window.positions.data() && nearest[-1].time == nearest->time && is_other(nearest[-1]);
  match.is_ambiguous |= has_twin || (rival != nullptr && nearest->time != window.time && is_other(*rival));

  const Match blank = match;
  if (!follow(service, window, where, clues, *nearest, match)) return true;
  // Nobody boards a trip at its end: the vehicle has not yet signed on to its next.
  if (const Position* next = window.find(is_other).after) {
    Match onward = blank;
    if (!follow(service, window, where, clues, *next, onward) && onward.stop != kNone) match = onward;
    match.is_ambiguous = true;
  }
  return true;
}

}  // namespace gateline::fares
