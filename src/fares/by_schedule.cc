#include "fares/by_schedule.h"

namespace gateline::fares {
namespace {

using Departures = Timetable::Departures;

/// A rival that fits within this many seconds as well is an equal candidate.
constexpr std::int32_t kEqualSeconds = 60;
/// A call at which nobody may board is the last resort.
constexpr std::int32_t kNoBoarding = 24 * kHour;

struct Candidate {
  const ServiceDay* day = nullptr;
  /// `start` is kNone where runs keep a headway and no times, and `call` if only the trip is known.
  std::int32_t trip = kNone, start = kNone, call = kNone;
  std::int32_t gap = 0, distance = kNone;
  std::int32_t cost = INT32_MAX;
};

struct NearStop {
  std::int32_t stop, distance;
};

/// The stop that a tap names, or its platforms; failing that, the stops around its place.
std::span<const NearStop> stops_near(const ServiceDay& day, const Clues& clues, float radius) {
  thread_local std::vector<NearStop> near;
  near.clear();
  const Timetable& timetable = *day.timetable;
  if (const std::int32_t named = day.stops[clues.stop]; named != kNone) {
    near.emplace_back(named, kNone);
    for (const std::int32_t platform : timetable.stops[named].platforms) near.emplace_back(platform, kNone);
  } else if (clues.place.is_known()) {
    const Surroundings map{clues.place};
    for (const std::int32_t stop : timetable.stops_abreast(clues.place, radius)) {
      const float metres = map.to(timetable.stops[stop].place).length();
      if (metres <= radius) near.emplace_back(stop, static_cast<std::int32_t>(std::lround(metres)));
    }
  }
  return near;
}

/// Keeps the run that fits a tap best, and how well any other does.
class Contest {
 public:
  Contest(const Service& service, const Clues& clues) : service_(service), clues_(clues) {}

  /// Enters the trips of the vehicle's block: at the tap's stops, or else wherever they are. Returns whether it has
  /// one.
  bool enter_block(bool at_stops) {
    const Tracks& tracks = service_.tracks;
    const std::vector<Tracks::Position>& spells = clues_.track->spells;
    const std::int64_t time = clues_.time - tracks.origin;
    const auto next = std::ranges::upper_bound(spells, time, {}, &Tracks::Position::time);
    bool has_block = false;
    for (auto seen = next - (next == spells.begin() ? 0 : 1); seen <= next && seen != spells.end(); ++seen) {
      const Tracks::Duty& duty = tracks.duties[seen->duty];
      const Service::Run run = service_.run_of(duty, tracks.origin + seen->time, clues_.time);
      if (std::abs(seen->time - time) > kBlockMemory || run.trip == nullptr || run.trip->pattern == kNone) continue;
      has_block |= run.trip->block != kNone;
      // A trip that has no block is one by itself.
      const std::int32_t start = run.trip->frequencies.empty() ? run.trip->begin : duty.start;
      const std::array alone{Departures{run.key, start, start}};
      std::span<const Departures> block = run.day->by_block[run.trip->block];
      if (run.trip->block == kNone && start != kNone) block = alone;
      at_stops ? enter_at_stops(*run.day, block) : enter_anywhere(*run.day, block);
    }
    return has_block;
  }

  void enter_all() {
    const std::int32_t window = service_.limits.schedule_window;
    for (const ServiceDay& day : service_.days) {
      if (!day.interval.holds(clues_.time)) continue;
      const std::int64_t time = clues_.time - day.start;
      const std::int32_t route = day.routes[clues_.route];
      for (const NearStop& near : stops_near(day, clues_, service_.limits.radius)) {
        for (const auto& [pattern, call] : day.timetable->stops[near.stop].calls) {
          const auto& [all, reach] = day.by_pattern[pattern];
          for (auto at = std::ranges::lower_bound(all, time - window - reach, {}, &Departures::first);
               at != all.end() && at->first <= time + 2 * std::int64_t{window}; ++at) {
            if (route == kNone || day.timetable->trips[at->trip].route == route)
              enter(day, *at, call, near.distance, window);
          }
        }
      }
    }
  }

  [[nodiscard]] bool has_winner() const { return best_.day != nullptr; }

  void announce(Match& match) const {
    const Timetable& timetable = *best_.day->timetable;
    const Timetable::Trip& trip = timetable.trips[best_.trip];
    match.date = best_.day->date;
    match.method = Method::schedule;
    match.trip = best_.trip;
    match.start = trip.frequencies.empty() ? kNone : best_.start;
    match.route = trip.route;
    match.gap = best_.gap;
    match.is_ambiguous |= rival_cost_ - best_.cost <= kEqualSeconds;
    if (best_.call == kNone) {
      match.lack = clues_.place.is_known() || clues_.stop != kNone ? Lack::no_stop_near : Lack::no_place;
      return;
    }
    const std::vector<Timetable::Call>& calls = timetable.patterns[trip.pattern];
    std::int32_t call = best_.call;
    match.distance = best_.distance;
    // Between neighbouring stops, the place says more than the time.
    for (const std::int32_t other : {best_.call - 1, best_.call + 1}) {
      if (best_.distance == kNone || other < 0 || other == std::ssize(calls)) continue;
      const float metres = Surroundings{clues_.place}.to(calls[other].place).length();
      if (!(metres < static_cast<float>(match.distance))) continue;
      call = other;
      match.distance = static_cast<std::int32_t>(std::lround(metres));
    }
    match.stop = calls[call].stop;
    match.sequence = calls[call].sequence;
  }

 private:
  void enter_at_stops(const ServiceDay& day, std::span<const Departures> block) {
    // Its own trips are far apart at any one stop, so the vehicle may be later and still be told.
    const std::int32_t window = 2 * service_.limits.schedule_window;
    const Timetable& timetable = *day.timetable;
    for (const NearStop& near : stops_near(day, clues_, service_.limits.radius)) {
      for (const auto& [pattern, call] : timetable.stops[near.stop].calls) {
        for (const Departures& departures : block) {
          if (timetable.trips[departures.trip].pattern == pattern) enter(day, departures, call, near.distance, window);
        }
      }
    }
  }

  void enter_anywhere(const ServiceDay& day, std::span<const Departures> block) {
    for (const Departures& departures : block) enter(day, departures, kNone, kNone, service_.limits.schedule_window);
  }

  void enter(const ServiceDay& day, const Departures& departures, std::int32_t call, std::int32_t distance,
             std::int32_t window) {
    const Timetable& timetable = *day.timetable;
    const Timetable::Trip& trip = timetable.trips[departures.trip];
    const Timetable::Times times =
        call == kNone ? Timetable::Times{0, timetable.duration(trip)} : timetable.timings[trip.timing][call];
    const auto time = static_cast<std::int32_t>(clues_.time - day.start);
    const auto enter_run = [&](std::int32_t start) {
      const std::int32_t gap = std::max({0, start + times.arrival - time, time - start - times.departure});
      // Where only a headway is kept, a vehicle may come at any time between two runs.
      const bool is_served =
          !departures.is_exact && time >= departures.first + times.arrival && time <= departures.last + times.departure;
      if (gap > window && !is_served) return;
      const bool boards = call == kNone || timetable.patterns[trip.pattern][call].boards != 0;
      admit({&day, departures.trip, departures.is_exact ? start : kNone, call, gap, distance,
             gap + std::max(distance, 0) + (boards ? 0 : kNoBoarding)});
    };
    if (departures.first == departures.last) return enter_run(departures.first);
    const std::int32_t since = std::clamp(time - times.arrival, departures.first, departures.last) - departures.first;
    const std::int32_t start = departures.first + since / departures.headway * departures.headway;
    for (const std::int32_t each : {start, start - departures.headway, start + departures.headway}) {
      if (each >= departures.first && each <= departures.last) enter_run(each);
    }
  }

  void admit(const Candidate& candidate) {
    if (candidate.day != best_.day || candidate.trip != best_.trip || candidate.start != best_.start)
      rival_cost_ = std::min(rival_cost_, std::max(candidate.cost, best_.cost));
    if (candidate.cost < best_.cost) best_ = candidate;
  }

  const Service& service_;
  const Clues& clues_;
  Candidate best_;
  std::int32_t rival_cost_ = INT32_MAX;
};

}  // namespace

bool match_by_schedule(const Service& service, const Clues& clues, Match& match) {
  Contest contest{service, clues};
  const bool has_block = contest.enter_block(true);
  if (!contest.has_winner()) {
    contest.enter_all();
    match.is_ambiguous |= has_block && contest.has_winner();
  }
  if (!contest.has_winner()) contest.enter_block(false);
  if (contest.has_winner()) contest.announce(match);
  return contest.has_winner();
}

}  // namespace gateline::fares
