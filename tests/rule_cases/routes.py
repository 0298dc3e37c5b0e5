"""routes.txt and the network files."""

from feeds import add, cells, drop, feed

from .blocks import SECOND_ROUTE, table
from .case import Case, cell, vary

NO_LONG_NAME = {"routes": drop("route_long_name")}
BLACK_TEXT = {"routes": cells(2, route_text_color="000000")}
FERRY = {"routes": cells(2, route_type=4), "trips": cells(3, bikes_allowed=1)}
ONE_BLOCK = {"trips": [cells(2, block_id="B1"), cells(3, block_id="B1")]}
NETWORKS = {"networks": table("network_id,network_name", "N1,Town Buses")}

CASES = [
    cell("route_both_short_and_long_name_missing", "routes.route_short_name", "", "1", NO_LONG_NAME),
    cell("route_short_name_too_long", "routes.route_short_name", "Crosstown 123", "Crosstown 12"),
    cell("route_long_name_contains_short_name", "routes.route_long_name", "1-Orchard Line", "1st Orchard Line"),
    cell("same_name_and_description_for_route", "routes.route_desc", "Orchard LINE", "Orchard Lines"),
    cell("same_route_and_agency_url", "routes.route_url", "https://EXAMPLE.org/", "https://example.org"),
    # Lumas of 71.89 and 72.11.
    cell("route_color_contrast", "routes.route_color", "484847", "484849", BLACK_TEXT),
    vary("duplicate_route_name", lambda kind: feed(routes=add(f"R2,A,1,Orchard Line,{kind},,")), 3, 0),
    cell("missing_bike_allowance", "trips.bikes_allowed", 0, 2, FERRY),
    cell("inconsistent_route_type_for_block_id", "routes.route_type", 0, 3, SECOND_ROUTE, ONE_BLOCK),
    Case(
        "route_networks_specified_in_more_than_one_file",
        feed(NETWORKS, routes=cells(2, network_id="")),
        feed(NETWORKS, route_networks=table("network_id,route_id", "N1,R1")),
    ),
]
