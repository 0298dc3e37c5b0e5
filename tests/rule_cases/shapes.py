"""shapes.txt, and how stops and stop times fit a shape."""

from feeds import add, cells, drop, feed

from .blocks import east, north, table
from .case import Case, cell, vary

NO_TRIP_DISTANCES = {"stop_times": drop("shape_dist_traveled")}
RAIL = {"routes": cells(2, route_type=2)}
SECOND_SHAPE = {"shapes": add("SH2,40.0000,-75.0000,1,0", "SH2,40.0135,-75.0000,2,1500")}
SHAPE_GAP = {"shapes": cells(2, shape_dist_traveled="")}


def with_extra_point(metres, distance=1500):
    return feed(shapes=add(f"SH1,{north(metres, of=40.0135)},-75.0000,5,{distance}"))


def with_overrun(metres, distance=1501):
    """T1 ends past the shape's last distance, at a stop this far beyond its last point."""
    return feed(stops=cells(5, stop_lat=north(metres, of=40.0135)), stop_times=cells(5, shape_dist_traveled=distance))


def with_passes_by_s1(count):
    """The shape comes to S1 this many times, with a loop well out of range between visits."""
    loop = [(0, 0), (0, 300), (-300, 300), (-300, 0)]
    points = loop * (count - 1) + [(0, 0), (1501, 0)]
    rows = (f"SH1,{north(y)},{east(x)},{sequence}" for sequence, (y, x) in enumerate(points, 1))
    return feed(NO_TRIP_DISTANCES, shapes=table("shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence", *rows))


CASES = [
    cell("unused_shape", "trips.shape_id", "SH1", "SH2", SECOND_SHAPE),
    Case("single_shape_point", feed(shapes=add("SH2,40.0000,-75.0000,1,0")), feed(SECOND_SHAPE)),
    vary("decreasing_shape_distance", lambda distance: with_extra_point(0, distance), 1499.9, 1500),
    vary("equal_shape_distance_same_coordinates", with_extra_point, 0, 0.01),
    vary("equal_shape_distance_diff_coordinates", with_extra_point, 1.12, 1.10),
    vary("equal_shape_distance_diff_coordinates_distance_below_threshold", with_extra_point, 1.10, 1.12),
    vary("equal_shape_distance_diff_coordinates_distance_below_threshold", with_extra_point, 0.01, 0),
    vary("trip_distance_exceeds_shape_distance", with_overrun, 11.2, 11.0),
    vary("trip_distance_exceeds_shape_distance_below_threshold", with_overrun, 11.0, 11.2),
    vary("trip_distance_exceeds_shape_distance_below_threshold", lambda end: with_overrun(0, end), 1500.1, 1500),
    Case(
        "trip_with_shape_dist_traveled_but_no_shape_distances",
        feed(SHAPE_GAP),
        feed(SHAPE_GAP, NO_TRIP_DISTANCES),
        total=2,
    ),
    cell("stop_too_far_from_shape", "stops.stop_lon", east(101), east(99), line=3),
    # The ends of a rail trip are allowed four times as far.
    cell("stop_too_far_from_shape", "stops.stop_lon", east(401), east(399), RAIL, NO_TRIP_DISTANCES),
    cell("stop_too_far_from_shape_using_user_distance", "stop_times.shape_dist_traveled", 601, 599, line=3),
    vary("stop_has_too_many_matches_for_shape", with_passes_by_s1, 21, 20),
    # S2 moves to just past, or just short of, S3. The shape keeps one segment, so each stop has one candidate.
    cell(
        "stops_match_shape_out_of_order",
        "stops.stop_lat",
        north(5, of=40.009),
        north(-5, of=40.009),
        NO_TRIP_DISTANCES,
        {"shapes": table("shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence", "SH1,40,-75,1", "SH1,40.0135,-75,2")},
        line=3,
    ),
]
