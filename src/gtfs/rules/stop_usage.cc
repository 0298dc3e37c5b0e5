#include <algorithm>
#include <atomic>
#include <limits>
#include <vector>

#include "gtfs/rules/common.h"
#include "gtfs/rules/streamed.h"

namespace gateline::gtfs {
namespace {

constexpr auto kRelaxed = std::memory_order_relaxed;

/// For a flag that any thread may set. Writing it only once keeps it in every core's cache.
void set_flag(std::atomic<bool>& flag) {
  if (!flag.load(kRelaxed)) flag.store(true, kRelaxed);
}

constexpr Rule kUnusedStop =
    warning("stop_without_stop_time", Domain::referential, "csvRowNumber,stopId,stopName", "No trip serves this stop.",
            "Remove the stop, or check whether stop_times.txt has a wrong stop_id in its place.");
constexpr Rule kCallAtNonStop =
    error("location_with_unexpected_stop_time", Domain::referential, Loss::nothing, Reason::broken_reference,
          "csvRowNumber,stopId,stopName,stopTimeCsvRowNumber",
          "A trip calls at a station, entrance or other location that is not a stop or platform.",
          "Name the platform in stop_times.txt, or set this location's location_type to 0.");

class StopUsage {
 public:
  explicit StopUsage(Context& context)
      : stops_(context.feed.rows<kStops>()),
        members_(context.feed.rows<kLocationGroupStops>()),
        first_lines_(stops_.size()),
        used_groups_(members_.size()) {
    for (auto& line : first_lines_) line.store(kUnused, kRelaxed);
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      for (const Trip& trip : trips) note(trip);
    });
    context.after.emplace_back([this](Findings& out) { report(out); });
  }

 private:
  static constexpr auto kUnused = std::numeric_limits<std::uint32_t>::max();

  void note(const Trip& trip) {
    const std::span<const std::int32_t> stops = trip.ints("stop_id");
    for (std::size_t at = 0; at < stops.size(); ++at) {
      if (stops[at] == kNone) continue;
      std::atomic<std::uint32_t>& first = first_lines_[stops[at]];
      const std::uint32_t line = trip[at].line();
      for (auto seen = first.load(kRelaxed); line < seen && !first.compare_exchange_weak(seen, line, kRelaxed);) {
      }
    }
    if (members_.empty() || !trip.has_column("location_group_id")) return;
    const KeyIndex& groups = members_.index("location_group_id");
    for (const Row call : trip) {
      if (!call.has("location_group_id")) continue;
      if (const auto group = groups.find(call.text("location_group_id")); group != kNone) set_flag(used_groups_[group]);
    }
  }

  void report(Findings& out) const {
    std::vector<bool> in_used_group(stops_.size());
    for (const Row member : members_) {
      const std::int32_t group = members_.index("location_group_id").first(member.index());
      const std::int32_t stop = member.parent("stop_id");
      if (group != kNone && stop != kNone && used_groups_[group]) in_used_group[stop] = true;
    }
    const KeyIndex& ids = stops_.index("stop_id");
    for (const Row stop : stops_) {
      const std::int32_t first = ids.first(stop.index());
      const int type = location_type(stop);
      if (first == kNone || type == kUnreadable) continue;
      const std::uint32_t line = first_lines_[first];
      if (type != kStop && line != kUnused) {
        out.add<kCallAtNonStop>(stop.at("location_type"), stop.line(), stop.text("stop_id"), stop.text("stop_name"),
                                line);
      } else if (type == kStop && line == kUnused && !in_used_group[first]) {
        out.add<kUnusedStop>(stop.at("stop_id"), stop.line(), stop.text("stop_id"), stop.text("stop_name"));
      }
    }
  }

  View<kStops> stops_;
  View<kLocationGroupStops> members_;
  /// For each stop, the first line of stop_times.txt that names it.
  std::vector<std::atomic<std::uint32_t>> first_lines_;
  /// By the group's first row in location_group_stops.txt.
  std::vector<std::atomic<bool>> used_groups_;
};

constexpr Rule kStopWithoutZone =
    info("stop_without_zone_id", Domain::referential, "stopId,stopName,csvRowNumber",
         "A stop has no zone_id, though a route that serves it has fares by zone.", "Give the stop its fare zone.");

class ZoneFares {
 public:
  explicit ZoneFares(Context& context)
      : stops_(context.feed.rows<kStops>()),
        trips_(context.feed.rows<kTrips>()),
        zoned_routes_(context.feed.rows<kRoutes>().size()) {
    for (const Row rule : context.feed.rows<kFareRules>()) {
      const bool by_zone = rule.has("origin_id") || rule.has("destination_id") || rule.has("contains_id");
      if (by_zone && rule.parent("route_id") != kNone) zoned_routes_[rule.parent("route_id")] = true;
    }
    if (!std::ranges::contains(zoned_routes_, true)) return;
    served_ = std::vector<std::atomic<bool>>(stops_.size());
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      for (const Trip& trip : trips) note(trip);
    });
    context.after.emplace_back([this](Findings& out) { report(out); });
  }

 private:
  void note(const Trip& trip) {
    const std::int32_t route = trip.trip == kNone ? kNone : trips_[trip.trip].parent("route_id");
    if (route == kNone || !zoned_routes_[route]) return;
    for (const std::int32_t stop : trip.ints("stop_id")) {
      if (stop != kNone) set_flag(served_[stop]);
    }
  }

  void report(Findings& out) const {
    const KeyIndex& ids = stops_.index("stop_id");
    for (const Row stop : stops_) {
      const std::int32_t first = ids.first(stop.index());
      if (first != kNone && served_[first] && stop.blank("zone_id") && location_type(stop) == kStop) {
        out.add<kStopWithoutZone>(stop.at("zone_id"), stop.text("stop_id"), stop.text("stop_name"), stop.line());
      }
    }
  }

  View<kStops> stops_;
  View<kTrips> trips_;
  std::vector<bool> zoned_routes_;
  std::vector<std::atomic<bool>> served_;
};

}  // namespace

Checks stop_usage_checks() {
  return {
      {{&kUnusedStop, &kCallAtNonStop}, {&kStops, &kStopTimes, &kLocationGroupStops}, with_state<StopUsage>},
      {{&kStopWithoutZone}, {&kStops, &kRoutes, &kTrips, &kStopTimes, &kFareRules}, with_state<ZoneFares>},
  };
}

}  // namespace gateline::gtfs
