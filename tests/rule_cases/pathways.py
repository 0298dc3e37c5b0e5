"""transfers.txt and pathways.txt."""

from feeds import add, cells, feed

from .blocks import LEVELS, NO_SHAPE, PATHWAYS, SECOND_ROUTE, STATION, TRANSFER, north, place, table
from .case import Case, cell, vary

IN_SEAT = {"transfers": table("from_stop_id,to_stop_id,from_trip_id,to_trip_id,transfer_type", "S4,S1,T1,T2,4")}
BETWEEN_ROUTES = {"transfers": cells(2, from_route_id="R1", to_route_id="R2")}
NO_FROM_STOP = {"transfers": cells(2, from_stop_id="")}
TO_STATION = {"transfers": cells(2, to_stop_id="ST")}
T1_SKIPS_S2 = {"stop_times": cells(3, stop_id="S1")}

ELEVATOR = {"pathways": cells(3, pathway_mode=5)}
THIRD_PATHWAY = {"pathways": add("P3,N,S1,1,1,30,30")}
EXIT_GATE = {"pathways": add("P3,N,E,7,0,10,10")}
SPUR = {"stops": place("N2", 3, 50, parent_station="ST"), "pathways": add("P3,N,N2,1,1,20,20", "P4,N2,E,1,1,10,10")}
BOARDING_AREA = {"stops": place("BA", 4, 5, parent_station="S1"), "pathways": add("P3,N,BA,1,1,25,25")}
SLOPE = {"pathways": cells(3, max_slope=0.05)}


def with_transfer_over(metres):
    far_stop = cells(5, stop_lat=north(metres))
    slow_trips = [cells(line, arrival_time="11:00:00", departure_time="11:00:00") for line in (5, 9)]
    return feed(NO_SHAPE, TRANSFER, stops=far_stop, stop_times=slow_trips, transfers=cells(2, to_stop_id="S4"))


TRANSFERS = [
    vary("transfer_distance_above_2_km", with_transfer_over, 2001, 1999),
    vary("transfer_distance_above_2_km", with_transfer_over, 9999, 10001),
    vary("transfer_distance_too_large", with_transfer_over, 10001, 9999),
    cell("transfer_with_invalid_stop_location_type", "transfers.from_stop_id", "E", "ST", PATHWAYS, TRANSFER),
    cell("transfer_with_invalid_stop_location_type", "transfers.transfer_type", 4, 1, STATION, IN_SEAT, TO_STATION),
    cell("transfer_with_invalid_trip_and_route", "transfers.from_route_id", "R2", "R1", SECOND_ROUTE, IN_SEAT),
    cell("transfer_with_invalid_trip_and_stop", "transfers.to_trip_id", "T1", "T2", NO_SHAPE, T1_SKIPS_S2, TRANSFER),
    cell("transfer_with_suspicious_mid_trip_in_seat", "transfers.from_stop_id", "S3", "S4", IN_SEAT),
    cell("transfer_with_suspicious_mid_trip_in_seat", "transfers.to_stop_id", "S2", "S1", IN_SEAT),
    cell(
        "inconsistent_route_type_for_in_seat_transfer", "routes.route_type", 0, 3, SECOND_ROUTE, IN_SEAT, BETWEEN_ROUTES
    ),
    cell("missing_required_field", "transfers.transfer_type", 1, 4, IN_SEAT, NO_FROM_STOP),
    cell("missing_required_field", "transfers.transfer_type", 5, 3, TRANSFER, total=2),
]

STATION_PATHS = [
    cell("bidirectional_exit_gate", "pathways.is_bidirectional", 1, 0, PATHWAYS, EXIT_GATE, line=4),
    cell("pathway_loop", "pathways.to_stop_id", "N", "E", PATHWAYS, THIRD_PATHWAY, line=4),
    cell("pathway_to_wrong_location_type", "pathways.to_stop_id", "ST", "E", PATHWAYS, THIRD_PATHWAY, line=4),
    # Two pathways to the same neighbour still leave a dead end.
    cell("pathway_dangling_generic_node", "pathways.to_stop_id", "N", "E", PATHWAYS, SPUR, line=5),
    cell("pathway_to_platform_with_boarding_areas", "pathways.to_stop_id", "S1", "BA", PATHWAYS, BOARDING_AREA, line=3),
    cell("pathway_to_stop_with_access_outside_of_station_pathways", "stops.stop_access", 1, 0, PATHWAYS),
    cell("pathway_unreachable_location", "pathways.is_bidirectional", 0, 1, PATHWAYS, line=3),
    cell("missing_level_id", "stops.level_id", "", "L0", PATHWAYS, LEVELS, ELEVATOR, line=8),
    cell("irrelevant_max_slope_set_for_pathway_mode", "pathways.pathway_mode", 4, 3, PATHWAYS, SLOPE, line=3),
    Case(
        "irrelevant_max_slope_set_for_pathway_mode",
        feed(PATHWAYS, pathways=cells(3, pathway_mode=6, max_slope=-0.01)),
        feed(PATHWAYS, pathways=cells(3, pathway_mode=6, max_slope=0)),
    ),
]

CASES = TRANSFERS + STATION_PATHS
