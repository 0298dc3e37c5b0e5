"""gateline's own codes that one feed can raise without flags."""

from feeds import add, cells, feed

from .blocks import STATION, place
from .case import Case, vary

# Some 5,700 km from the base feed.
ISLAND = [(f"I{number}", 21.3 + number / 100, -131.8) for number in range(3)]
# Enough that the stops added to them are under a tenth of all.
TOWN = [(f"N{number}", 40.02 + number / 1000, -75.01) for number in range(40)]


def with_stops(places):
    return feed(stops=add(*(f"{key},Place {key},{lat},{lon}" for key, lat, lon in places)))


def with_stop_at(position):
    return with_stops([("X", *position)])


def with_shape_longitude(lon):
    return feed(shapes=cells(3, shape_pt_lon=lon))


def with_twin(**values):
    return feed(STATION, stops=[place("A", 0, 40), place("B", 0, 40), cells(8, stop_name="Place A", **values)])


CASES = [
    # A lost sign, swapped coordinates and a slipped decimal point, each against a distant stop that could be real.
    vary("point_far_from_feed", with_stop_at, (40, 75), (44, -75)),
    vary("point_far_from_feed", with_stop_at, (-75, 40), (40, -80)),
    vary("point_far_from_feed", with_stop_at, (4, -75), (36, -75)),
    vary("point_far_from_feed", with_shape_longitude, 75, -75.0001),
    # Three stops make an outlying group, unless they mirror the rest.
    vary("point_far_from_feed", with_stops, TOWN + ISLAND[:2], TOWN + ISLAND, total=2),
    vary(
        "point_far_from_feed",
        with_stops,
        TOWN + [(key, 40 + lat / 1000, 75) for key, lat, _ in ISLAND],
        TOWN + [(f"C{step}", 40, -75 - 2 * step) for step in range(1, 5)],
        total=3,
    ),
    Case("duplicate_stop", with_twin(), with_twin(stop_lat="40.00001")),
    Case("duplicate_stop", with_twin(), with_twin(parent_station="ST")),
    Case("duplicate_stop", with_twin(), with_twin(platform_code="2")),
]


def _across_gap(last):
    return feed(stop_times=[cells(4, shape_dist_traveled=""), cells(5, shape_dist_traveled=last)])


CASES.append(Case("decreasing_distance_across_gap", _across_gap("499"), _across_gap("501")))
