#include "gtfs/features.h"

#include <algorithm>
#include <atomic>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include "gtfs/check.h"
#include "gtfs/rules/cells.h"

namespace gateline::gtfs {
namespace {

template <const Table& T>
bool any_filled(const RowRange<T>& rows, std::initializer_list<std::type_identity_t<Name<T>>> names) {
  return !rows.empty() &&
         std::ranges::any_of(names, [&](Name<T> name) { return any_cell(rows, name, CellState::filled); });
}

bool serves_without_stop(const Trip& trip, Name<kStopTimes> place) {
  return trip.has_column(place) &&
         std::ranges::any_of(trip, [&](Row<kStopTimes> row) { return row.has(place) && row.blank("stop_id"); });
}

/// What the streamed tables have shown so far.
struct Streamed {
  std::atomic<bool> shapes, headsigns, continuous_stops, zones, deviations, location_groups;

  explicit Streamed(Context& context) {
    context.shapes.emplace_back([this](std::span<const Shape> batch, Findings& /*out*/) {
      if (!batch.empty()) shapes = true;
    });
    context.trips.emplace_back([this](std::span<const Trip> trips, Findings& /*out*/) {
      const auto look_for = [&](std::atomic<bool>& seen, const auto& shows) {
        if (!seen && std::ranges::any_of(trips, shows)) seen = true;
      };
      look_for(headsigns, [](const Trip& trip) { return any_filled(trip, {"stop_headsign"}); });
      look_for(continuous_stops,
               [](const Trip& trip) { return any_filled(trip, {"continuous_pickup", "continuous_drop_off"}); });
      look_for(zones, [](const Trip& trip) { return serves_without_stop(trip, "location_id"); });
      look_for(location_groups, [](const Trip& trip) { return serves_without_stop(trip, "location_group_id"); });
      look_for(deviations, [](const Trip& trip) {
        return any_filled(trip, {"location_id"}) && any_filled(trip, {"stop_id"}) &&
               any_filled(trip, {"arrival_time"}) && any_filled(trip, {"departure_time"});
      });
    });
  }
};

std::vector<std::string_view> features_of(const Feed& feed, const Streamed& streamed) {
  const auto has = [&](const Table& table) { return feed[table].batch.size() != 0; };
  const auto stops = feed.rows<kStops>();
  const auto routes = feed.rows<kRoutes>();
  const auto trips = feed.rows<kTrips>();
  const auto pathways = feed.rows<kPathways>();
  const auto products = feed.rows<kFareProducts>();
  const auto legs = feed.rows<kFareLegRules>();
  const std::initializer_list<std::pair<std::string_view, bool>> all{
      {"Pathway Connections", has(kPathways)},
      {"Pathway Signs", any_filled(pathways, {"signposted_as", "reversed_signposted_as"})},
      {"Pathway Details", any_filled(pathways, {"max_slope", "min_width", "length", "stair_count"})},
      {"Levels", has(kLevels)},
      {"Transfers", has(kTransfers)},
      {"Shapes", streamed.shapes},
      {"Frequencies", has(kFrequencies)},
      {"Feed Information", has(kFeedInfo)},
      {"Attributions", has(kAttributions)},
      {"Translations", has(kTranslations)},
      {"Fares V1", has(kFareAttributes)},
      {"Fare Products", has(kFareProducts)},
      {"Fare Transfers", has(kFareTransferRules)},
      {"Booking Rules", has(kBookingRules)},
      {"Route Colors", any_filled(routes, {"route_color", "route_text_color"})},
      {"Headsigns", streamed.headsigns || any_filled(trips, {"trip_headsign"})},
      {"Stops Wheelchair Accessibility", any_filled(stops, {"wheelchair_boarding"})},
      {"Trips Wheelchair Accessibility", any_filled(trips, {"wheelchair_accessible"})},
      {"Text-to-Speech", any_filled(stops, {"tts_stop_name"})},
      {"Bike Allowed", any_filled(trips, {"bikes_allowed"})},
      {"Location Types", any_filled(stops, {"location_type"})},
      {"Stop Access", any_filled(stops, {"stop_access"})},
      {"In-station Traversal Time", any_filled(pathways, {"traversal_time"})},
      {"Route-Based Fares", (has(kNetworks) || any_filled(routes, {"network_id"})) && has(kFareProducts) &&
                                any_filled(legs, {"network_id"})},
      {"Continuous Stops",
       streamed.continuous_stops || any_filled(routes, {"continuous_pickup", "continuous_drop_off"})},
      {"Zone-Based Demand Responsive Services", streamed.zones},
      {"Predefined Routes with Deviation", streamed.deviations},
      {"Fare Media", has(kFareMedia) && any_filled(products, {"fare_media_id"})},
      {"Rider Categories", has(kRiderCategories) && any_filled(products, {"rider_category_id"})},
      {"Time-Based Fares", has(kTimeframes) && has(kFareProducts) &&
                               any_filled(legs, {"from_timeframe_group_id", "to_timeframe_group_id"})},
      {"Zone-Based Fares", has(kAreas) && has(kFareProducts) && any_filled(legs, {"from_area_id", "to_area_id"})},
      {"Contactless EMV Support",
       any_filled(feed.rows<kAgency>(), {"cemv_support"}) || any_filled(routes, {"cemv_support"})},
      {"Fixed-Stops Demand Responsive Transit", has(kLocationGroups) && streamed.location_groups},
      {"Cars Allowed", any_filled(trips, {"cars_allowed"})},
  };
  std::vector<std::string_view> used;
  for (const auto& [name, is_used] : all) {
    if (is_used) used.push_back(name);
  }
  return used;
}

}  // namespace

void list_features(Context& context, std::vector<std::string_view>& features) {
  context.after.emplace_back([&feed = context.feed, &streamed = context.shared<Streamed>(),
                              &features](Findings& /*out*/) { features = features_of(feed, streamed); });
}

}  // namespace gateline::gtfs
