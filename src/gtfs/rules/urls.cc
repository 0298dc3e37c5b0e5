#include <map>
#include <string>
#include <vector>

#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kRouteHasAgencyUrl = warning(
    "same_route_and_agency_url", Domain::format, "routeCsvRowNumber,routeId,agencyName,routeUrl,agencyCsvRowNumber",
    "A route's URL is that of an agency.", "Link to a page about the route, or leave route_url blank.");
constexpr Rule kStopHasAgencyUrl =
    warning("same_stop_and_agency_url", Domain::format, "stopCsvRowNumber,stopId,agencyName,stopUrl,agencyCsvRowNumber",
            "A stop's URL is that of an agency.", "Link to a page about the stop, or leave stop_url blank.");
constexpr Rule kStopHasRouteUrl =
    warning("same_stop_and_route_url", Domain::format, "stopCsvRowNumber,stopId,stopUrl,routeId,routeCsvRowNumber",
            "A stop's URL is that of a route.", "Link to a page about the stop, or leave stop_url blank.");

/// Calls `report(row, owner)` for each pair of rows with the same URL. Once there are samples enough, it only counts.
template <const Table& T, const Table& Owners, class Report>
void find_borrowed(const Rule& rule, const Feed& feed, Name<T> url, Name<Owners> owner_url, Findings& out,
                   const Report& report) {
  std::map<std::string, std::vector<Row<Owners>>> owners;
  for (const auto owner : feed.rows<Owners>()) {
    if (owner.has(owner_url)) owners[ascii_lower(owner.text(owner_url))].push_back(owner);
  }
  std::size_t reported = 0;
  for (const auto row : feed.rows<T>()) {
    const auto found = row.has(url) ? owners.find(ascii_lower(row.text(url))) : owners.end();
    if (found == owners.end()) continue;
    if (reported >= Notice::kMostSamples) {
      out.add_unsampled(rule, T, found->second.size());
      continue;
    }
    for (const auto owner : found->second) report(row, owner);
    reported += found->second.size();
  }
}

void check_routes_against_agencies(const Feed& feed, Findings& out) {
  const auto report = [&](Row<kRoutes> route, Row<kAgency> agency) {
    out.add<kRouteHasAgencyUrl>(route.at("route_url"), route.line(), route.text("route_id"), agency.text("agency_name"),
                                route.text("route_url"), agency.line());
  };
  find_borrowed<kRoutes, kAgency>(kRouteHasAgencyUrl, feed, "route_url", "agency_url", out, report);
}

void check_stops_against_agencies(const Feed& feed, Findings& out) {
  const auto report = [&](Row<kStops> stop, Row<kAgency> agency) {
    out.add<kStopHasAgencyUrl>(stop.at("stop_url"), stop.line(), stop.text("stop_id"), agency.text("agency_name"),
                               stop.text("stop_url"), agency.line());
  };
  find_borrowed<kStops, kAgency>(kStopHasAgencyUrl, feed, "stop_url", "agency_url", out, report);
}

void check_stops_against_routes(const Feed& feed, Findings& out) {
  const auto report = [&](Row<kStops> stop, Row<kRoutes> route) {
    out.add<kStopHasRouteUrl>(stop.at("stop_url"), stop.line(), stop.text("stop_id"), stop.text("stop_url"),
                              route.text("route_id"), route.line());
  };
  find_borrowed<kStops, kRoutes>(kStopHasRouteUrl, feed, "stop_url", "route_url", out, report);
}

}  // namespace

Checks url_checks() {
  return {
      {{&kRouteHasAgencyUrl}, {&kRoutes, &kAgency}, on_tables<check_routes_against_agencies>},
      {{&kStopHasAgencyUrl}, {&kStops, &kAgency}, on_tables<check_stops_against_agencies>},
      {{&kStopHasRouteUrl}, {&kStops, &kRoutes}, on_tables<check_stops_against_routes>},
  };
}

}  // namespace gateline::gtfs
