#include "gtfs/rules/route_type.h"
#include "gtfs/rules/stop_places.h"
#include "gtfs/rules/tables.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kWrongStopType =
    error("transfer_with_invalid_stop_location_type", Domain::referential, Loss::row, Reason::broken_reference,
          "csvRowNumber,stopIdFieldName,stopId,locationTypeValue,locationTypeName",
          "A transfer names a location of a type that it cannot use.",
          "Name a stop or a station. An in-seat transfer (type 4 or 5) must name a stop.");
constexpr Rule kTripOnOtherRoute =
    error("transfer_with_invalid_trip_and_route", Domain::referential, Loss::row, Reason::conflict,
          "csvRowNumber,tripFieldName,tripId,routeFieldName,routeId,expectedRouteId",
          "A transfer names a trip and a route that the trip does not belong to.",
          "Correct one of them, or leave the route blank.");
constexpr Rule kInSeatAcrossModes = warning("inconsistent_route_type_for_in_seat_transfer", Domain::referential,
                                            "csvRowNumber,fromRouteId,toRouteId,fromRouteType,toRouteType",
                                            "Riders are told to stay on board between routes of different modes.",
                                            "Use another transfer_type, or correct route_type.");

constexpr std::string_view kDistanceSample = "csvRowNumber,fromStopId,toStopId,distanceKm";
constexpr std::string_view kDistanceFix = "Check the two stop IDs and their coordinates.";
constexpr Rule kLongTransfer = info("transfer_distance_above_2_km", Domain::spatial, kDistanceSample,
                                    "The stops of a transfer are more than 2 km apart.", kDistanceFix)
                                   .tunable(2, "km");
constexpr Rule kTransferTooLong = warning("transfer_distance_too_large", Domain::spatial, kDistanceSample,
                                          "The stops of a transfer are more than 10 km apart.", kDistanceFix)
                                      .tunable(10, "km");

using Transfer = Row<kTransfers>;

/// The fields of one end of a transfer.
struct Side {
  Name<kTransfers, reference_kind> stop, trip, route;
};

constexpr std::array<Side, 2> kSides{
    {{"from_stop_id", "from_trip_id", "from_route_id"}, {"to_stop_id", "to_trip_id", "to_route_id"}}};
constexpr int kStayOnBoard = 4, kBoardAgain = 5;

bool is_in_seat(Transfer transfer) {
  const int type = transfer.integer("transfer_type");
  return type == kStayOnBoard || type == kBoardAgain;
}

void check_required(const Feed& feed, Findings& out) {
  for (const Transfer transfer : feed.rows<kTransfers>()) {
    if (!transfer.has("transfer_type")) continue;
    for (const Side& side : kSides) {
      const auto needed = is_in_seat(transfer) ? side.trip : side.stop;
      if (!transfer.blank(needed)) continue;
      out.add<kMissingRequiredField>(transfer.at(needed), kTransfers.file, transfer.line(), needed.text());
    }
  }
}

void check_stop_types(const Feed& feed, Findings& out) {
  const auto stops = feed.rows<kStops>();
  for (const Transfer transfer : feed.rows<kTransfers>()) {
    for (const Side& side : kSides) {
      const auto stop = stops.get(transfer.parent(side.stop));
      const int type = stop ? location_type(*stop) : kUnreadable;
      if (type == kUnreadable || type == kStop || (type == kStation && !is_in_seat(transfer))) continue;
      out.add<kWrongStopType>(transfer.at(side.stop), transfer.line(), side.stop.text(), transfer.text(side.stop), type,
                              location_type_name(type));
    }
  }
}

void check_trips(const Feed& feed, Findings& out) {
  const auto trips = feed.rows<kTrips>();
  for (const Transfer transfer : feed.rows<kTransfers>()) {
    for (const Side& side : kSides) {
      const auto trip = trips.get(transfer.parent(side.trip));
      if (!trip || !trip->has("route_id") || !transfer.has(side.route)) continue;
      if (trip->text("route_id") == transfer.text(side.route)) continue;
      out.add<kTripOnOtherRoute>(transfer.at(side.route), transfer.line(), side.trip.text(), transfer.text(side.trip),
                                 side.route.text(), transfer.text(side.route), trip->text("route_id"));
    }
  }
}

void check_modes(const Feed& feed, Findings& out) {
  const auto routes = feed.rows<kRoutes>();
  for (const Transfer transfer : feed.rows<kTransfers>()) {
    if (transfer.integer("transfer_type") != kStayOnBoard) continue;
    const int from = routes.get(transfer.parent("from_route_id")).transform(route_type).value_or(kUnreadable);
    const int to = routes.get(transfer.parent("to_route_id")).transform(route_type).value_or(kUnreadable);
    if (from == to || from == kUnreadable || to == kUnreadable) continue;
    out.add<kInSeatAcrossModes>(transfer.at("transfer_type"), transfer.line(), transfer.text("from_route_id"),
                                transfer.text("to_route_id"), route_type_name(from), route_type_name(to));
  }
}

void check_distances(const Context& context, const StopPlaces& places, Findings& out) {
  const double long_km = out.threshold(kLongTransfer), too_long_km = out.threshold(kTransferTooLong);
  for (const Transfer transfer : context.feed.rows<kTransfers>()) {
    const std::int32_t from = transfer.parent("from_stop_id"), to = transfer.parent("to_stop_id");
    if (!transfer.has("from_stop_id") || !transfer.has("to_stop_id") || places.broken(from) || places.broken(to)) {
      continue;
    }
    const double km = metres_between(places[from], places[to]) / 1000;
    if (km <= long_km && km <= too_long_km) continue;
    out.add(km > too_long_km ? kTransferTooLong : kLongTransfer,
            Where{transfer.at("to_stop_id")}.near(places[places.has(from) ? from : to].lat_lon()), transfer.line(),
            transfer.text("from_stop_id"), transfer.text("to_stop_id"), km);
  }
}

}  // namespace

Checks transfer_checks() {
  return {
      {{&kMissingRequiredField}, {&kTransfers}, on_tables<check_required>},
      {{&kWrongStopType}, {&kTransfers, &kStops}, on_tables<check_stop_types>},
      {{&kTripOnOtherRoute}, {&kTransfers, &kTrips}, on_tables<check_trips>},
      {{&kInSeatAcrossModes}, {&kTransfers, &kRoutes}, on_tables<check_modes>},
      {{&kLongTransfer, &kTransferTooLong}, {&kTransfers, &kStops}, on_model<StopPlaces, check_distances>},
  };
}

}  // namespace gateline::gtfs
