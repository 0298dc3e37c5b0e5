#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "gtfs/rules/common.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kTwoWayExit =
    error("bidirectional_exit_gate", Domain::format, Loss::row, Reason::conflict,
          "csvRowNumber,pathwayMode,isBidirectional", "An exit gate is said to work in both directions.",
          "Set is_bidirectional to 0, and add a fare gate for the way in.");
constexpr Rule kLoop = warning("pathway_loop", Domain::referential, "csvRowNumber,pathwayId,stopId",
                               "A pathway ends where it starts.", "Correct one of its ends, or remove it.");
constexpr Rule kPointlessSlope =
    warning("irrelevant_max_slope_set_for_pathway_mode", Domain::format, "csvRowNumber,pathwayId,pathwayMode,maxSlope",
            "A slope is given for a pathway that is not a walkway or a moving one.", "Leave max_slope blank.")
        .newer();
constexpr std::string_view kEndSample = "csvRowNumber,pathwayId,fieldName,stopId";
constexpr Rule kEndsAtStation =
    error("pathway_to_wrong_location_type", Domain::referential, Loss::row, Reason::broken_reference, kEndSample,
          "A pathway starts or ends at a station as a whole.",
          "Name a platform, entrance, generic node or boarding area inside it.");
constexpr Rule kEndsAtDividedPlatform = error(
    "pathway_to_platform_with_boarding_areas", Domain::referential, Loss::nothing, Reason::broken_reference, kEndSample,
    "A pathway starts or ends at a platform that has boarding areas.", "Name one of the boarding areas instead.");
constexpr Rule kEndsAtStreetStop =
    error("pathway_to_stop_with_access_outside_of_station_pathways", Domain::referential, Loss::nothing,
          Reason::conflict, "csvRowNumber,platformCode,pathwayId,stopId",
          "A pathway starts or ends at a stop that is said to be reached straight from the street.",
          "Remove the pathway, or set the stop's stop_access to 0.");
constexpr Rule kElevatorWithoutLevel =
    error("missing_level_id", Domain::referential, Loss::nothing, Reason::missing_field, "csvRowNumber,stopId,stopName",
          "A lift serves a location that has no level.", "Fill in its level_id, and list the level in levels.txt.");
constexpr Rule kDeadEnd =
    warning("pathway_dangling_generic_node", Domain::referential, "csvRowNumber,stopId,stopName,parentStation",
            "A generic node is joined to only one other location, so it leads nowhere.",
            "Add the pathway onward, or remove the node.");
constexpr Rule kUnreachable =
    error("pathway_unreachable_location", Domain::referential, Loss::nothing, Reason::broken_reference,
          "csvRowNumber,stopId,stopName,locationType,parentStation,hasEntrance,hasExit",
          "In a station with pathways, a location cannot be reached from an entrance, or has no way out.",
          "Add the missing pathways, and check is_bidirectional on those that lead to it.");

using Pathway = Row<kPathways>;
using Location = Row<kStops>;

enum Mode : std::uint8_t { kWalkway = 1, kMovingWalkway = 3, kElevator = 5, kExitGate = 7 };
constexpr std::array<Name<kPathways, reference_kind>, 2> kEnds{"from_stop_id", "to_stop_id"};

bool is_loop(Pathway pathway) {
  return pathway.has("from_stop_id") && pathway.text("from_stop_id") == pathway.text("to_stop_id");
}

void check_rows(const Feed& feed, Findings& out) {
  for (const Pathway pathway : feed.rows<kPathways>()) {
    const int mode = choice(pathway, "pathway_mode");
    const std::string_view id = pathway.text("pathway_id");
    if (mode == kExitGate && pathway.integer("is_bidirectional") == 1) {
      out.add<kTwoWayExit>(pathway.at("is_bidirectional"), pathway.line(), mode, 1);
    }
    if (is_loop(pathway)) out.add<kLoop>(pathway.at("to_stop_id"), pathway.line(), id, pathway.text("to_stop_id"));
    if (pathway.real("max_slope") != 0 && mode > kWalkway && mode != kMovingWalkway) {
      out.add<kPointlessSlope>(pathway.at("max_slope"), pathway.line(), id, mode, pathway.real("max_slope"));
    }
  }
}

void check_ends(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  const KeyIndex &by_id = stops.index("stop_id"), &by_parent = stops.index("parent_station");
  std::map<std::int32_t, std::string_view> street_platform_codes;
  for (const Location stop : stops) {
    if (stop.integer("stop_access") == 1) street_platform_codes[by_id.first(stop.index())] = stop.text("platform_code");
  }
  std::set<std::int32_t> without_level;
  for (const Pathway pathway : feed.rows<kPathways>()) {
    for (const auto end : kEnds) {
      const auto stop = stops.get(pathway.parent(end));
      if (!stop) continue;
      const int type = location_type(*stop);
      const std::string_view id = pathway.text(end);
      if (type == kStation || (type == kStop && by_parent.find(id) != kNone)) {
        out.add(type == kStation ? kEndsAtStation : kEndsAtDividedPlatform, pathway.at(end), pathway.line(),
                pathway.text("pathway_id"), end.text(), id);
      }
      const auto street = street_platform_codes.find(stop->index());
      if (street != street_platform_codes.end() && !(end.slot == kEnds.back().slot && is_loop(pathway))) {
        out.add<kEndsAtStreetStop>(pathway.at(end), pathway.line(), street->second, pathway.text("pathway_id"), id);
      }
      if (pathway.integer("pathway_mode") == kElevator && stop->blank("level_id") &&
          without_level.insert(stop->index()).second) {
        out.add<kElevatorWithoutLevel>(on_map(*stop, "level_id"), stop->line(), id, stop->text("stop_name"));
      }
    }
  }
}

/// The pathways as a graph. A node is the first row of a stop_id; IDs that stops.txt lacks count on from its end.
class Walkways {
 public:
  enum Direction : std::uint8_t { kInward, kOutward };

  explicit Walkways(const Feed& feed) : stops_(feed.rows<kStops>()), links_(stops_.size()) {
    std::map<std::string_view, std::int32_t> unknown;
    const auto node_at = [&](Pathway pathway, auto end) {
      if (pathway.parent(end) != kNone) return pathway.parent(end);
      const auto [at, is_new] = unknown.try_emplace(pathway.text(end), links_.size());
      if (is_new) links_.emplace_back();
      return at->second;
    };
    for (const Pathway pathway : feed.rows<kPathways>()) {
      if (!pathway.has("from_stop_id") || !pathway.has("to_stop_id")) continue;
      const std::int32_t from = node_at(pathway, kEnds.front()), to = node_at(pathway, kEnds.back());
      const bool two_way = pathway.integer("is_bidirectional") == 1 || !pathway.has("is_bidirectional");
      links_[from].push_back({to, {true, two_way}});
      links_[to].push_back({from, {two_way, true}});
    }
  }

  [[nodiscard]] bool touches(std::int32_t node) const { return !links_[node].empty(); }

  [[nodiscard]] bool has_one_neighbour(std::int32_t node) const {
    return touches(node) &&
           std::ranges::adjacent_find(links_[node], std::not_equal_to{}, &Link::to) == links_[node].end();
  }

  /// By node, whether a rider can get there from an entrance, or from there to one.
  [[nodiscard]] std::vector<bool> connected(Direction direction) const {
    std::vector<bool> reached(links_.size());
    std::vector<std::int32_t> pending;
    const auto reach = [&](std::int32_t node) {
      if (node == kNone || reached[node]) return;
      reached[node] = true;
      pending.push_back(node);
    };
    const KeyIndex& by_id = stops_.index("stop_id");
    for (const Location stop : stops_) {
      if (location_type(stop) == kEntrance) reach(by_id.first(stop.index()));
    }
    while (!pending.empty()) {
      const std::int32_t node = pending.back();
      pending.pop_back();
      for (const Link& link : links_[node]) {
        if (link.open[direction]) reach(link.to);
      }
    }
    return reached;
  }

 private:
  struct Link {
    std::int32_t to;
    /// By Direction.
    std::array<bool, 2> open;
  };

  View<kStops> stops_;
  std::vector<std::vector<Link>> links_;
};

/// The station that a location is, or is in; or kNone.
std::int32_t station_of(const View<kStops>& stops, std::int32_t row) {
  constexpr int kGenerations = 3;
  for (int generation = 0; row != kNone && generation < kGenerations; ++generation) {
    if (location_type(stops[row]) == kStation) return row;
    row = stops[row].parent("parent_station");
  }
  return kNone;
}

void check_graph(const Feed& feed, Findings& out) {
  if (feed.rows<kPathways>().empty()) return;
  const auto stops = feed.rows<kStops>();
  const KeyIndex &by_id = stops.index("stop_id"), &by_parent = stops.index("parent_station");
  const Walkways walkways{feed};
  std::set<std::int32_t> mapped_stations;
  for (const Location stop : stops) {
    if (walkways.touches(stop.index())) mapped_stations.insert(station_of(stops, stop.index()));
  }
  mapped_stations.erase(kNone);
  const std::vector<bool> has_entrance = walkways.connected(Walkways::kInward);
  const std::vector<bool> has_exit = walkways.connected(Walkways::kOutward);

  for (const Location stop : stops) {
    const std::int32_t node = by_id.first(stop.index());
    if (node == kNone) continue;
    const int type = location_type(stop);
    const std::string_view id = stop.text("stop_id");
    if (type == kGenericNode && walkways.has_one_neighbour(node)) {
      out.add<kDeadEnd>(on_map(stop, "stop_id"), stop.line(), id, stop.text("stop_name"), stop.text("parent_station"));
    }
    if ((has_entrance[node] && has_exit[node]) || !mapped_stations.contains(station_of(stops, node))) continue;
    if (type == kGenericNode || type == kBoardingArea || (type == kStop && by_parent.find(id) == kNone)) {
      out.add<kUnreachable>(on_map(stop, "stop_id"), stop.line(), id, stop.text("stop_name"), type,
                            stop.text("parent_station"), has_entrance[node], has_exit[node]);
    }
  }
}

}  // namespace

Checks pathway_checks() {
  return {
      {{&kTwoWayExit, &kLoop, &kPointlessSlope}, {&kPathways}, on_tables<check_rows>},
      {{&kEndsAtStation, &kEndsAtDividedPlatform, &kEndsAtStreetStop, &kElevatorWithoutLevel},
       {&kPathways, &kStops},
       on_tables<check_ends>},
      {{&kDeadEnd, &kUnreachable}, {&kPathways, &kStops}, on_tables<check_graph>},
  };
}

}  // namespace gateline::gtfs
