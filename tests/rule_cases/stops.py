"""stops.txt: names, positions and the station hierarchy."""

from feeds import cells, feed

from .blocks import LEVELS, NO_SHAPE, PATHWAYS, STATION, east, north, place
from .case import Case, cell, vary

ROUTE_URL = {"routes": cells(2, route_url="https://example.org/r1")}
PLATFORM_CODE = {"stops": cells(2, platform_code="B")}
ACCESS = {"stops": cells(2, stop_access=1)}
STOP_TIMEZONE = {"stops": cells(2, stop_timezone="America/New_York")}


def with_places(*places):
    return feed(STATION, stops=list(places))


def with_station_at(position):
    return feed(STATION, stops=cells(6, stop_lat=position[0], stop_lon=position[1]))


def with_station_north(metres):
    return with_station_at((north(metres), east(0)))


def with_s2_near_s1(metres, *blocks):
    return feed(NO_SHAPE, *blocks, stops=cells(3, stop_lat=north(metres)))


def with_second_station(metres_east):
    return with_places(place("ST2", 1, metres_east), cells(3, parent_station="ST2"))


def with_child(location_type):
    return lambda parent: with_places(place("X", location_type, 40, parent_station=parent))


def with_blank(*columns):
    blanks = dict.fromkeys(columns, "")
    return lambda location_type: with_places(place("X", location_type, 40, parent_station="ST"), cells(7, **blanks))


CASES = [
    vary("missing_stop_name", with_blank("stop_name"), 2, 3),
    vary("stop_without_location", with_blank("stop_lat", "stop_lon"), 2, 3),
    cell("same_name_and_description_for_stop", "stops.stop_desc", "MILL pond", "Mill Pond gate"),
    cell("same_stop_and_agency_url", "stops.stop_url", "https://EXAMPLE.org/", "https://example.org"),
    cell("same_stop_and_route_url", "stops.stop_url", "https://example.org/R1", "https://example.org/r1/", ROUTE_URL),
    vary("point_near_origin", with_station_at, (1, -1), (1, -1.0001)),
    vary("point_near_pole", with_station_at, (-89, -75), (-88.9999, -75)),
    vary("location_without_parent_station", with_child(2), "", "ST"),
    vary("station_with_parent_station", with_child(1), "ST", ""),
    vary("wrong_parent_location_type", with_child(2), "S1", "ST"),
    vary("wrong_parent_location_type", with_child(4), "ST", "S1"),
    Case("platform_without_parent_station", feed(PLATFORM_CODE), feed(STATION, PLATFORM_CODE)),
    # An entrance is not enough to put a station in use.
    cell(
        "unused_station", "stops.parent_station", "", "ST", STATION, {"stops": place("E", 2, 40, parent_station="ST")}
    ),
    vary("stop_without_stop_time", lambda kind: with_places(place("X", kind, 40, parent_station="ST")), 0, 2),
    cell("location_with_unexpected_stop_time", "stop_times.stop_id", "ST", "S1", STATION),
    Case("stop_access_specified_for_incorrect_location", with_places(cells(6, stop_access=1)), feed(STATION, ACCESS)),
    Case("stop_access_specified_for_stop_with_no_parent_station", feed(ACCESS), feed(STATION, ACCESS)),
    vary("child_stop_far_from_parent_station", with_station_north, 1001, 999),
    vary("child_stop_far_from_parent_station", with_station_north, 9999, 10001),
    vary("child_stop_too_far_from_parent_station", with_station_north, 10001, 9999),
    cell(
        "parent_station_missing_timezone", "stops.stop_timezone", "", "America/New_York", STATION, STOP_TIMEZONE, line=6
    ),
    vary("stations_too_close", with_second_station, 21.95, 22.05),
    vary("stop_too_close_to_non_parent_station", with_second_station, 1.95, 2.05),
    vary("stops_too_close", with_s2_near_s1, 1.95, 2.05),
    vary(
        "stops_too_close",
        lambda level: with_s2_near_s1(1, PATHWAYS, LEVELS, {"stops": cells(3, level_id=level)}),
        "L1",
        "L0",
    ),
]
