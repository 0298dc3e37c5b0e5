"""Demand-responsive service: locations.geojson, windows in stop_times.txt and booking rules."""

from feeds import add, cells, feed, swap

from .blocks import FLEX, on_demand, square, table, zone, zones
from .case import Case, cell, vary

BOW_TIE = [square()[corner] for corner in (0, 2, 1, 3, 0)]
GROUP = {
    "location_groups": table("location_group_id,location_group_name", "LG1,Town Stops"),
    "location_group_stops": table("location_group_id,stop_id", "LG1,S2", "LG1,S3"),
}
ONE_ROW_TRIP = {**FLEX, "stop_times": on_demand(1)}

REAL_TIME = {"booking_rules": table("booking_rule_id,booking_type", "BR,0")}
SAME_DAY = {"booking_rules": table("booking_rule_id,booking_type,prior_notice_duration_min", "BR,1,30")}
PRIOR_DAY = {
    "booking_rules": table(
        "booking_rule_id,booking_type,prior_notice_last_day,prior_notice_last_time", "BR,2,2,17:00:00"
    )
}
START_DAY = {"booking_rules": cells(2, prior_notice_start_day=7, prior_notice_start_time="08:00:00")}
BOOKED = {"stop_times": [cells(line, pickup_booking_rule_id="BR", drop_off_booking_rule_id="BR") for line in (10, 11)]}


def with_zones(*features, **members):
    return feed(locations=zones(*features, **members))


def with_ring(ring):
    return with_zones(zone(ring=ring))


def with_geometry_type(name):
    return with_zones(zone(geometry={"type": name, "coordinates": [square()]}))


def with_json(old):
    return lambda new: feed(locations=[zones(zone()), swap(old, new)])


def with_second_zone(ring, start="10:00:00"):
    visit = cells(11, location_id="Z2", start_pickup_drop_off_window=start, end_pickup_drop_off_window="13:00:00")
    return feed(FLEX, locations=zones(zone(), zone("Z2", ring)), stop_times=visit)


def window(code, column, bad, good, *blocks):
    return cell(code, f"stop_times.{column}", bad, good, FLEX, *blocks, line=10)


def booking(code, column, bad, good, *blocks):
    return cell(code, f"booking_rules.prior_notice_{column}", bad, good, *blocks)


GEOJSON = [
    vary("malformed_json", with_json("}}]}"), "}}]", "}}]}\n"),
    Case("malformed_json", feed(locations="[]"), with_zones()),
    vary("unsupported_geo_json_type", with_json("FeatureCollection"), "featurecollection", "FeatureCollection"),
    vary("unsupported_feature_type", lambda name: with_zones(zone(type=name)), "feature", "Feature"),
    vary("unsupported_geometry_type", with_geometry_type, "MultiLineString", "Polygon"),
    vary("missing_required_element", lambda value: with_zones(zone(properties=value)), None, {}),
    vary("missing_required_element", lambda value: with_zones(zone(value)), "", "0"),
    Case("geo_json_unknown_element", with_zones(zone(colour="red")), with_zones(zone(properties={"colour": "red"}))),
    vary("geo_json_duplicated_element", with_json("{}"), '{"a": 1, "a": 2}', '{"a": 1, "A": 2}'),
    vary("duplicate_geo_json_key", lambda key: with_zones(zone(), zone(key, square(south=40.1))), "Z1", "z1"),
    vary("duplicate_geography_id", lambda key: with_zones(zone(key)), "S1", "s1"),
    vary("duplicate_geography_id", lambda key: feed(GROUP, location_groups=add(f"{key},Pond Stops")), "S1", "s1"),
    vary("invalid_geometry", with_ring, BOW_TIE, square()[::-1]),
    vary("invalid_geometry", with_ring, square()[:-1], square()[:3] + square()[:1]),
]

WINDOWS = [
    Case(
        "forbidden_arrival_or_departure_time",
        feed(FLEX, stop_times=cells(10, arrival_time="10:00:00", departure_time="10:00:00")),
        feed(FLEX),
    ),
    cell("forbidden_continuous_pickup_drop_off", "routes.continuous_pickup", 0, 1, FLEX, total=2),
    window("forbidden_pickup_type", "pickup_type", 3, 1),
    window("forbidden_pickup_type", "pickup_type", "", 2),
    window("forbidden_drop_off_type", "drop_off_type", 0, 3),
    window("forbidden_geography_id", "location_group_id", "LG1", "", GROUP),
    window("forbidden_shape_dist_traveled", "shape_dist_traveled", 0, ""),
    window("invalid_pickup_drop_off_window", "end_pickup_drop_off_window", "10:00:00", "10:00:01"),
    window("missing_pickup_or_drop_off_window", "end_pickup_drop_off_window", "", "12:00:00"),
    window("missing_pickup_drop_off_booking_rule_id", "pickup_booking_rule_id", "", "BR", REAL_TIME, BOOKED),
    cell("missing_stop_times_record", "stop_times.drop_off_type", 2, 1, ONE_ROW_TRIP, line=10),
    # Zones that share only an edge do not overlap, and nor do windows that share only an instant.
    vary("overlapping_zone_and_pickup_drop_off_window", with_second_zone, square(south=40.009), square(south=40.01)),
    vary(
        "overlapping_zone_and_pickup_drop_off_window",
        lambda start: with_second_zone(square(south=40.005), start),
        "11:59:59",
        "12:00:00",
    ),
]

BOOKING_RULES = [
    booking("forbidden_real_time_booking_field_value", "duration_min", 0, "", REAL_TIME),
    booking("forbidden_same_day_booking_field_value", "last_day", 1, "", SAME_DAY),
    booking("forbidden_prior_day_booking_field_value", "duration_max", 60, "", PRIOR_DAY),
    booking("forbidden_prior_notice_start_day", "duration_max", 60, "", SAME_DAY, START_DAY),
    booking("forbidden_prior_notice_start_time", "start_day", "", 7, PRIOR_DAY, START_DAY),
    booking("invalid_prior_notice_duration_min", "duration_max", 29, 30, SAME_DAY),
    booking("missing_prior_notice_duration_min", "duration_min", "", 0, SAME_DAY),
    booking("missing_prior_notice_last_day", "last_day", "", 0, PRIOR_DAY),
    booking("missing_prior_notice_last_time", "last_time", "", "00:00:00", PRIOR_DAY),
    booking("missing_prior_notice_start_time", "start_time", "", "00:00:00", PRIOR_DAY, START_DAY),
    booking("prior_notice_last_day_after_start_day", "last_day", 8, 7, PRIOR_DAY, START_DAY),
]

CASES = GEOJSON + WINDOWS + BOOKING_RULES
