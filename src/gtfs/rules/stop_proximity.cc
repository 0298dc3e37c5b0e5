#include <algorithm>
#include <map>

#include "gtfs/rules/common.h"
#include "gtfs/rules/point_tree.h"
#include "gtfs/rules/stop_places.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule too_close(std::string_view code, std::string_view sample_fields, std::string_view summary,
                         std::string_view fix) {
  return warning(code, Domain::spatial, sample_fields, summary, fix).newer().tunable(2, "metres");
}

constexpr std::string_view kPairSample =
    "csvRowNumber1,stopId1,stopLat1,stopLon1,csvRowNumber2,stopId2,stopLat2,stopLon2";
constexpr Rule kStopsTooClose =
    too_close("stops_too_close", kPairSample, "Two stops are less than 2 m apart.",
              "Merge them if they are one. Otherwise place each where its riders wait, or give each its level.");
constexpr Rule kStationsTooClose = too_close("stations_too_close", kPairSample, "Two stations are less than 2 m apart.",
                                             "Merge them if they are one, or correct their coordinates.");
constexpr Rule kStopOnOtherStation =
    too_close("stop_too_close_to_non_parent_station",
              "stopCsvRowNumber,stopId,stopLat,stopLon,stationCsvRowNumber,stationId,stationLat,stationLon",
              "A stop is less than 2 m from a station that it does not belong to.",
              "Name the station as its parent_station, or correct the coordinates.");

/// How high a location is. Within a station every level counts; elsewhere only below, at or above the street.
struct Height {
  static constexpr int kUnknown = 2;

  /// The sign of the level's index.
  int side = kUnknown;
  std::int32_t station = kNone;
  std::optional<double> level;
  auto operator<=>(const Height&) const = default;

  [[nodiscard]] bool meets(const Height& other) const {
    if (side == kUnknown || other.side == kUnknown) return true;
    return station != kNone && station == other.station ? level == other.level : side == other.side;
  }
};

/// The stops or the stations that have a credible place.
class Locations {
 public:
  Locations(const Feed& feed, const StopPlaces& places, LocationType type)
      : stops_(feed.rows<kStops>()), levels_(feed.rows<kLevels>()), places_(places), all_({}) {
    const KeyIndex& by_id = stops_.index("stop_id");
    std::vector<PointTree::Entry> all;
    std::map<Height, std::vector<PointTree::Entry>> layers;
    for (const auto stop : stops_) {
      if (location_type(stop) != type || !credible_place_of(stop) || by_id.first(stop.index()) != stop.index())
        continue;
      rows_.push_back(stop.index());
      all.push_back({places[stop.index()], stop.index()});
      if (levels_.empty()) continue;
      const Height height = height_of(stop.index());
      layers[{height.side}].push_back(all.back());
      if (height.station == kNone) continue;
      layers[{height.side, height.station}].push_back(all.back());
      layers[height].push_back(all.back());
    }
    all_ = PointTree{std::move(all)};
    for (auto& [height, entries] : layers) layers_.try_emplace(height, std::move(entries));
  }

  [[nodiscard]] const std::vector<std::int32_t>& rows() const { return rows_; }
  [[nodiscard]] bool has(std::int32_t row) const { return std::ranges::binary_search(rows_, row); }

  /// Whether two rows of stops.txt are within reach of each other, at heights that meet.
  [[nodiscard]] bool close(std::int32_t row, std::int32_t other, const PointTree::Disc& reach) const {
    return reach.around(places_[row]).holds(places_[other]) && height_of(row).meets(height_of(other));
  }

  /// Those that are close to a row, in order.
  [[nodiscard]] std::vector<std::int32_t> close_to(std::int32_t row, const PointTree::Disc& reach) const {
    std::vector<std::int32_t> found = all_.rows(reach.around(places_[row]));
    std::erase_if(found, [&](std::int32_t other) { return !close(row, other, reach); });
    std::ranges::sort(found);
    return found;
  }

  /// The size of close_to(), without the cost of listing them.
  [[nodiscard]] std::int64_t count_close_to(std::int32_t row, const PointTree::Disc& reach) const {
    const PointTree::Disc disc = reach.around(places_[row]);
    const Height height = height_of(row);
    if (height.side == Height::kUnknown) return all_.count(disc);
    const auto in = [&](const Height& layer) {
      const auto found = layers_.find(layer);
      return found == layers_.end() ? 0 : found->second.count(disc);
    };
    const std::int64_t on_other_levels = height.station == kNone ? 0 : in({height.side, height.station}) - in(height);
    return in({}) + in({height.side}) - on_other_levels;
  }

 private:
  [[nodiscard]] Height height_of(std::int32_t row) const {
    const auto stop = stops_[row];
    const auto level = levels_.get(stop.parent("level_id"));
    if (!level || !level->has("level_index")) return {};
    const double index = level->real("level_index");
    return {index < 0 ? -1 : static_cast<int>(index > 0),
            location_type(stop) == kStop ? stop.parent("parent_station") : kNone, index};
  }

  View<kStops> stops_;
  View<kLevels> levels_;
  const StopPlaces& places_;
  std::vector<std::int32_t> rows_;
  PointTree all_;
  std::map<Height, PointTree> layers_;
};

/// Pairs each of `these` with those of `others` that are close, other than itself and its own station. Once there
/// are samples enough, it only counts.
void check_pairs(const Rule& rule, const View<kStops>& stops, const Locations& these, const Locations& others,
                 Findings& out) {
  const auto reach = PointTree::Disc::of_radius(out.threshold(rule));
  const bool alike = &these == &others;
  std::uint64_t pairs = 0, reported = 0;
  for (const std::int32_t row : these.rows()) {
    const auto one = stops[row];
    std::int64_t close = others.count_close_to(row, reach);
    const std::int32_t exempt = alike ? row : one.parent("parent_station");
    if (close > 0 && (alike || (others.has(exempt) && others.close(row, exempt, reach)))) --close;
    pairs += close;
    if (close == 0 || reported >= Notice::kMostSamples) continue;
    for (const std::int32_t at : others.close_to(row, reach)) {
      if (alike ? at <= row : at == exempt) continue;
      const auto other = stops[at];
      out.add(rule, on_map(one, "stop_lat"), one.line(), one.text("stop_id"), one.real("stop_lat"),
              one.real("stop_lon"), other.line(), other.text("stop_id"), other.real("stop_lat"),
              other.real("stop_lon"));
      if (++reported == Notice::kMostSamples) break;
    }
  }
  out.add_unsampled(rule, kStops, (alike ? pairs / 2 : pairs) - reported);
}

void check_proximity(const Context& context, const StopPlaces& places, Findings& out) {
  const auto rows = context.feed.rows<kStops>();
  const Locations stops{context.feed, places, kStop}, stations{context.feed, places, kStation};
  check_pairs(kStopsTooClose, rows, stops, stops, out);
  check_pairs(kStationsTooClose, rows, stations, stations, out);
  check_pairs(kStopOnOtherStation, rows, stops, stations, out);
}

}  // namespace

Checks stop_proximity_checks() {
  return {
      {{&kStopsTooClose, &kStationsTooClose, &kStopOnOtherStation}, {&kStops}, on_model<StopPlaces, check_proximity>}};
}

}  // namespace gateline::gtfs
