#pragma once

#include <algorithm>
#include <array>

#include "table/schema.h"

/// The tables of the GTFS Schedule reference, each field declared once. Field and key checks, the gate and the
/// Parquet schemas all derive from here.
namespace gateline::gtfs {
namespace fields {

constexpr Field id(std::string_view name) { return {name, Kind::id}; }
constexpr Field text(std::string_view name) { return {name, Kind::text}; }
constexpr Field label(std::string_view name) { return text(name).rider_facing(); }
constexpr Field url(std::string_view name) { return {name, Kind::url}; }
constexpr Field email(std::string_view name) { return {name, Kind::email}; }
constexpr Field phone(std::string_view name) { return {name, Kind::phone}; }
constexpr Field language(std::string_view name) { return {name, Kind::language}; }
constexpr Field timezone(std::string_view name) { return {name, Kind::timezone}; }
constexpr Field currency(std::string_view name) { return {name, Kind::currency}; }
constexpr Field color(std::string_view name) { return {name, Kind::color}; }
constexpr Field integer(std::string_view name) { return {name, Kind::integer}; }
constexpr Field count(std::string_view name) { return integer(name).is(Sign::non_negative); }
constexpr Field time(std::string_view name) { return {name, Kind::time}; }
constexpr Field date(std::string_view name) { return {name, Kind::date}; }
constexpr Field real(std::string_view name) { return {name, Kind::real}; }
constexpr Field distance(std::string_view name) { return real(name).is(Sign::non_negative); }
constexpr Field latitude(std::string_view name) { return {name, Kind::latitude}; }
constexpr Field longitude(std::string_view name) { return {name, Kind::longitude}; }
constexpr Field money(std::string_view name) { return Field{name, Kind::money}.is(Sign::non_negative); }
constexpr Field choice(std::string_view name, int least, int most) {
  return Field{name, Kind::enumeration}.lists(least, most);
}
constexpr Field primary(std::string_view name) { return id(name).required().key(); }
constexpr Field weekday(std::string_view name) { return choice(name, 0, 1).required().vital(); }

inline constexpr Reference kToAgency{"agency", "agency_id"};
inline constexpr Reference kToStop{"stops", "stop_id"};
inline constexpr Reference kToZone{"stops", "zone_id"};
inline constexpr Reference kToRoute{"routes", "route_id"};
inline constexpr Reference kToTrip{"trips", "trip_id"};
inline constexpr Reference kToCalendar{"calendar", "service_id"};
inline constexpr Reference kToCalendarDates{"calendar_dates", "service_id"};
inline constexpr Reference kToArea{"areas", "area_id"};
inline constexpr Reference kToNetwork{"networks", "network_id"};
inline constexpr Reference kToRouteNetwork{"routes", "network_id"};
inline constexpr Reference kToTimeframes{"timeframes", "timeframe_group_id"};
inline constexpr Reference kToFareProduct{"fare_products", "fare_product_id"};
inline constexpr Reference kToLegGroup{"fare_leg_rules", "leg_group_id"};
inline constexpr Reference kToLocationGroup{"location_groups", "location_group_id"};
inline constexpr Reference kToBookingRule{"booking_rules", "booking_rule_id"};

inline constexpr std::array kAgency{
    id("agency_id").key().vital(), label("agency_name").expected(),
    url("agency_url").expected(),  timezone("agency_timezone").required().vital(),
    language("agency_lang"),       phone("agency_phone"),
    url("agency_fare_url"),        email("agency_email"),
    choice("cemv_support", 0, 2),
};
inline constexpr std::array kStops{
    primary("stop_id").vital(),
    text("stop_code"),
    label("stop_name"),
    text("tts_stop_name"),
    text("stop_desc"),
    latitude("stop_lat"),
    longitude("stop_lon"),
    id("zone_id"),
    url("stop_url"),
    choice("location_type", 0, 4),
    id("parent_station").refers(kToStop).indexed(),
    timezone("stop_timezone"),
    choice("wheelchair_boarding", 0, 2),
    id("level_id").refers({"levels", "level_id"}),
    text("platform_code"),
    choice("stop_access", 0, 1),
};
inline constexpr std::array kRoutes{
    primary("route_id").vital(),
    id("agency_id").refers(kToAgency).vital(),
    label("route_short_name"),
    label("route_long_name"),
    label("route_desc"),
    choice("route_type", 0, 7).lists(11, 12).required().vital(),
    url("route_url"),
    color("route_color"),
    color("route_text_color"),
    count("route_sort_order"),
    choice("continuous_pickup", 0, 3),
    choice("continuous_drop_off", 0, 3),
    id("network_id"),
    choice("cemv_support", 0, 2),
};
inline constexpr std::array kTrips{
    id("route_id").required().refers(kToRoute).vital(),
    id("service_id").required().refers(kToCalendar, kToCalendarDates).vital(),
    primary("trip_id").vital(),
    label("trip_headsign"),
    label("trip_short_name"),
    choice("direction_id", 0, 1),
    id("block_id").indexed(),
    id("shape_id").refers({"shapes", "shape_id"}).indexed(),
    choice("wheelchair_accessible", 0, 2),
    choice("bikes_allowed", 0, 2),
    choice("cars_allowed", 0, 2),
    real("safe_duration_factor"),
    real("safe_duration_offset"),
};
inline constexpr std::array kStopTimes{
    primary("trip_id").refers(kToTrip).vital(),
    time("arrival_time").costs_row(),
    time("departure_time").costs_row(),
    id("stop_id").refers(kToStop).vital(),
    id("location_group_id").refers(kToLocationGroup).vital(),
    id("location_id").refers({"locations", "id"}).vital(),
    count("stop_sequence").required().key().vital(),
    text("stop_headsign"),
    time("start_pickup_drop_off_window").costs_row(),
    time("end_pickup_drop_off_window").costs_row(),
    choice("pickup_type", 0, 3),
    choice("drop_off_type", 0, 3),
    choice("continuous_pickup", 0, 3),
    choice("continuous_drop_off", 0, 3),
    distance("shape_dist_traveled"),
    choice("timepoint", 0, 1),
    id("pickup_booking_rule_id").refers(kToBookingRule),
    id("drop_off_booking_rule_id").refers(kToBookingRule),
};
inline constexpr std::array kCalendar{
    primary("service_id").vital(),
    weekday("monday"),
    weekday("tuesday"),
    weekday("wednesday"),
    weekday("thursday"),
    weekday("friday"),
    weekday("saturday"),
    weekday("sunday"),
    date("start_date").required().vital(),
    date("end_date").required().vital(),
};
inline constexpr std::array kCalendarDates{
    primary("service_id").vital(),
    date("date").required().key().vital(),
    choice("exception_type", 1, 2).required().vital(),
};
inline constexpr std::array kFareAttributes{
    primary("fare_id"),
    money("price").required(),
    currency("currency_type").required(),
    choice("payment_method", 0, 1).required(),
    choice("transfers", 0, 2).costs_row(),
    id("agency_id").refers(kToAgency).costs_row(),
    count("transfer_duration"),
};
inline constexpr std::array kFareRules{
    primary("fare_id").refers({"fare_attributes", "fare_id"}).sustains(),
    id("route_id").key().refers(kToRoute),
    id("origin_id").key().refers(kToZone),
    id("destination_id").key().refers(kToZone),
    id("contains_id").key().refers(kToZone),
};
inline constexpr std::array kTimeframes{
    id("timeframe_group_id").key(),
    time("start_time").key(),
    time("end_time").key(),
    text("service_id").required().key().refers(kToCalendar, kToCalendarDates),
};
inline constexpr std::array kRiderCategories{
    primary("rider_category_id"),
    text("rider_category_name").expected(),
    choice("is_default_fare_category", 0, 1).needs(Need::column),
    url("eligibility_url"),
};
inline constexpr std::array kFareMedia{
    primary("fare_media_id"),
    text("fare_media_name"),
    choice("fare_media_type", 0, 4).required(),
};
inline constexpr std::array kFareProducts{
    primary("fare_product_id"),
    text("fare_product_name"),
    id("fare_media_id").key().refers({"fare_media", "fare_media_id"}),
    id("rider_category_id").key().refers({"rider_categories", "rider_category_id"}),
    money("amount").required(),
    currency("currency").required(),
};
inline constexpr std::array kFareLegRules{
    id("leg_group_id"),
    id("network_id").key().refers(kToRouteNetwork, kToNetwork),
    id("from_area_id").key().refers(kToArea),
    id("to_area_id").key().refers(kToArea),
    id("from_timeframe_group_id").key().refers(kToTimeframes),
    id("to_timeframe_group_id").key().refers(kToTimeframes),
    primary("fare_product_id").refers(kToFareProduct),
    count("rule_priority").costs_row(),
};
inline constexpr std::array kFareLegJoinRules{
    id("from_network_id").required().refers(kToRouteNetwork, kToNetwork),
    id("to_network_id").required().refers(kToRouteNetwork, kToNetwork),
    id("from_stop_id").refers(kToStop).costs_row(),
    id("to_stop_id").refers(kToStop).costs_row(),
};
inline constexpr std::array kFareTransferRules{
    id("from_leg_group_id").key().refers(kToLegGroup),  id("to_leg_group_id").key().refers(kToLegGroup),
    integer("duration_limit").is(Sign::positive).key(), choice("duration_limit_type", 0, 3).costs_row(),
    choice("fare_transfer_type", 0, 2).required(),      integer("transfer_count").key(),
    id("fare_product_id").key().refers(kToFareProduct),
};
inline constexpr std::array kAreas{primary("area_id"), text("area_name")};
inline constexpr std::array kStopAreas{primary("area_id").refers(kToArea), primary("stop_id").refers(kToStop)};
inline constexpr std::array kNetworks{primary("network_id"), label("network_name")};
inline constexpr std::array kRouteNetworks{
    id("network_id").required().refers(kToNetwork),
    primary("route_id").refers(kToRoute),
};
inline constexpr std::array kShapes{
    primary("shape_id"),
    latitude("shape_pt_lat").required(),
    longitude("shape_pt_lon").required(),
    count("shape_pt_sequence").required().key(),
    distance("shape_dist_traveled"),
};
inline constexpr std::array kFrequencies{
    // Without its frequencies, a trip would seem to run once, at the time of its template.
    text("trip_id").required().key().refers(kToTrip).sustains().indexed(),
    time("start_time").required().key(),
    time("end_time").required(),
    integer("headway_secs").is(Sign::positive).required(),
    choice("exact_times", 0, 1),
};
inline constexpr std::array kTransfers{
    id("from_stop_id").key().refers(kToStop),
    id("to_stop_id").key().refers(kToStop),
    id("from_trip_id").key().refers(kToTrip),
    id("to_trip_id").key().refers(kToTrip),
    id("from_route_id").key().refers(kToRoute),
    id("to_route_id").key().refers(kToRoute),
    choice("transfer_type", 0, 5).needs(Need::column).costs_row(),
    count("min_transfer_time"),
};
inline constexpr std::array kPathways{
    primary("pathway_id"),
    id("from_stop_id").required().refers(kToStop),
    id("to_stop_id").required().refers(kToStop),
    choice("pathway_mode", 1, 7).required(),
    choice("is_bidirectional", 0, 1).required(),
    distance("length"),
    integer("traversal_time").is(Sign::positive),
    integer("stair_count").is(Sign::non_zero),
    real("max_slope"),
    real("min_width").is(Sign::positive),
    label("signposted_as"),
    label("reversed_signposted_as"),
};
inline constexpr std::array kLevels{primary("level_id"), real("level_index").required(), label("level_name")};
inline constexpr std::array kLocationGroups{primary("location_group_id"), label("location_group_name")};
inline constexpr std::array kLocationGroupStops{
    id("location_group_id").required().refers(kToLocationGroup).indexed(),
    id("stop_id").required().refers(kToStop),
};
/// The features of locations.geojson. `geometry` is GeoJSON text.
inline constexpr std::array kLocations{text("id").key(), text("stop_name"), text("stop_desc"), text("geometry")};
inline constexpr std::array kBookingRules{
    primary("booking_rule_id"),
    choice("booking_type", 0, 2).required(),
    integer("prior_notice_duration_min"),
    integer("prior_notice_duration_max"),
    integer("prior_notice_last_day"),
    time("prior_notice_last_time"),
    integer("prior_notice_start_day"),
    time("prior_notice_start_time"),
    text("prior_notice_service_id").refers(kToCalendar, kToCalendarDates),
    label("message"),
    label("pickup_message"),
    label("drop_off_message"),
    phone("phone_number"),
    url("info_url"),
    url("booking_url"),
};
inline constexpr std::array kTranslations{
    text("table_name").required().key(),
    text("field_name").required().key(),
    language("language").required().key(),
    text("translation").required(),
    text("record_id").key(),
    text("record_sub_id").key(),
    text("field_value").key(),
};
inline constexpr std::array kFeedInfo{
    text("feed_publisher_name").expected(),
    url("feed_publisher_url").expected(),
    language("feed_lang").expected(),
    language("default_lang"),
    date("feed_start_date").needs(Need::recommended),
    date("feed_end_date").needs(Need::recommended),
    text("feed_version").needs(Need::recommended),
    email("feed_contact_email"),
    url("feed_contact_url"),
};
inline constexpr std::array kAttributions{
    id("attribution_id").key(),
    id("agency_id").refers(kToAgency).costs_row(),
    id("route_id").refers(kToRoute).costs_row(),
    id("trip_id").refers(kToTrip).costs_row(),
    text("organization_name").expected(),
    choice("is_producer", 0, 1),
    choice("is_operator", 0, 1),
    choice("is_authority", 0, 1),
    url("attribution_url"),
    email("attribution_email"),
    phone("attribution_phone"),
};
/// Not yet in the reference; the canonical validator knows it since its release 9.
inline constexpr std::array kLicenses{text("licensed_table_name"), text("license_spdx_id"), url("custom_license_url")};

}  // namespace fields

inline constexpr Table kAgency{"agency", "agency.txt", fields::kAgency};
inline constexpr Table kStops{"stops", "stops.txt", fields::kStops};
inline constexpr Table kRoutes{"routes", "routes.txt", fields::kRoutes};
inline constexpr Table kTrips{"trips", "trips.txt", fields::kTrips};
inline constexpr Table kStopTimes{"stop_times", "stop_times.txt", fields::kStopTimes};
inline constexpr Table kCalendar{"calendar", "calendar.txt", fields::kCalendar};
inline constexpr Table kCalendarDates{"calendar_dates", "calendar_dates.txt", fields::kCalendarDates};
inline constexpr Table kFareAttributes{"fare_attributes", "fare_attributes.txt", fields::kFareAttributes};
inline constexpr Table kFareRules{"fare_rules", "fare_rules.txt", fields::kFareRules};
inline constexpr Table kTimeframes{"timeframes", "timeframes.txt", fields::kTimeframes};
inline constexpr Table kRiderCategories{"rider_categories", "rider_categories.txt", fields::kRiderCategories};
inline constexpr Table kFareMedia{"fare_media", "fare_media.txt", fields::kFareMedia};
inline constexpr Table kFareProducts{"fare_products", "fare_products.txt", fields::kFareProducts};
inline constexpr Table kFareLegRules{"fare_leg_rules", "fare_leg_rules.txt", fields::kFareLegRules};
inline constexpr Table kFareLegJoinRules{"fare_leg_join_rules", "fare_leg_join_rules.txt", fields::kFareLegJoinRules};
inline constexpr Table kFareTransferRules{"fare_transfer_rules", "fare_transfer_rules.txt", fields::kFareTransferRules};
inline constexpr Table kAreas{"areas", "areas.txt", fields::kAreas};
inline constexpr Table kStopAreas{"stop_areas", "stop_areas.txt", fields::kStopAreas};
inline constexpr Table kNetworks{"networks", "networks.txt", fields::kNetworks};
inline constexpr Table kRouteNetworks{"route_networks", "route_networks.txt", fields::kRouteNetworks};
inline constexpr Table kShapes{"shapes", "shapes.txt", fields::kShapes};
inline constexpr Table kFrequencies{"frequencies", "frequencies.txt", fields::kFrequencies};
inline constexpr Table kTransfers{"transfers", "transfers.txt", fields::kTransfers};
inline constexpr Table kPathways{"pathways", "pathways.txt", fields::kPathways};
inline constexpr Table kLevels{"levels", "levels.txt", fields::kLevels};
inline constexpr Table kLocationGroups{"location_groups", "location_groups.txt", fields::kLocationGroups};
inline constexpr Table kLocationGroupStops{"location_group_stops", "location_group_stops.txt",
                                           fields::kLocationGroupStops};
inline constexpr Table kLocations{"locations", "locations.geojson", fields::kLocations};
inline constexpr Table kBookingRules{"booking_rules", "booking_rules.txt", fields::kBookingRules};
inline constexpr Table kTranslations{"translations", "translations.txt", fields::kTranslations};
inline constexpr Table kFeedInfo{"feed_info", "feed_info.txt", fields::kFeedInfo};
inline constexpr Table kAttributions{"attributions", "attributions.txt", fields::kAttributions};
inline constexpr Table kLicenses{"licenses", "licenses.txt", fields::kLicenses};

inline constexpr std::array kTables{&kAgency,
                                    &kStops,
                                    &kRoutes,
                                    &kTrips,
                                    &kStopTimes,
                                    &kCalendar,
                                    &kCalendarDates,
                                    &kFareAttributes,
                                    &kFareRules,
                                    &kTimeframes,
                                    &kRiderCategories,
                                    &kFareMedia,
                                    &kFareProducts,
                                    &kFareLegRules,
                                    &kFareLegJoinRules,
                                    &kFareTransferRules,
                                    &kAreas,
                                    &kStopAreas,
                                    &kNetworks,
                                    &kRouteNetworks,
                                    &kShapes,
                                    &kFrequencies,
                                    &kTransfers,
                                    &kPathways,
                                    &kLevels,
                                    &kLocationGroups,
                                    &kLocationGroupStops,
                                    &kLocations,
                                    &kBookingRules,
                                    &kTranslations,
                                    &kFeedInfo,
                                    &kAttributions,
                                    &kLicenses};

constexpr std::size_t index_of(const Table& table) {
  return std::ranges::find(kTables, table.name, &Table::name) - kTables.begin();
}

/// Null for a name that is no table.
constexpr const Table* find_table(std::string_view name) {
  const auto* found = std::ranges::find(kTables, name, &Table::name);
  return found == kTables.end() ? nullptr : *found;
}

constexpr bool is_referred_to(const Table& table, const Field& field) {
  for (const Table* other : kTables) {
    for (const Field& referrer : other->fields) {
      for (const Reference& to : referrer.references) {
        if (to.table == table.name && to.field == field.name) return true;
      }
    }
  }
  return false;
}

/// These two grow without bound, so they are never held whole. Their key is a group and a sequence within it.
inline bool is_streamed(const Table& table) { return &table == &kStopTimes || &table == &kShapes; }

}  // namespace gateline::gtfs
