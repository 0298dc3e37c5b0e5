"""Both fare models, and timeframes."""

from feeds import add, cells, feed

from .blocks import FARE, PRODUCT, TIMEFRAME, table
from .case import cell, vary

ZONE_FARE = {
    **FARE,
    "fare_rules": table("fare_id,route_id,origin_id", "F1,R1,TOWN"),
    "stops": [cells(line, zone_id="TOWN") for line in range(2, 6)],
}
MEDIA = {"fare_media": table("fare_media_id,fare_media_name,fare_media_type", "M1,Alder Card,2", "M2,Alder Card,4")}
UNNAMED_MEDIUM = {"fare_media": cells(2, fare_media_name="")}
YEN = {"fare_products": cells(2, currency="JPY")}
RIDERS = {
    "rider_categories": table(
        "rider_category_id,rider_category_name,is_default_fare_category", "ADULT,Adult,1", "CHILD,Child,0"
    ),
    "fare_products": table(
        "fare_product_id,amount,currency,rider_category_id", "FP1,2.50,USD,ADULT", "FP1,1.00,USD,CHILD"
    ),
}
TRANSFER_RULE = {
    **PRODUCT,
    "routes": cells(2, network_id="N1"),
    "fare_leg_rules": table("leg_group_id,network_id,fare_product_id", "G1,N1,FP1", "G2,,FP1"),
    "fare_transfer_rules": table("from_leg_group_id,to_leg_group_id,transfer_count,fare_transfer_type", "G1,G1,1,0"),
}
JOIN_RULE = {
    "routes": cells(2, network_id="N1"),
    "fare_leg_join_rules": table("from_network_id,to_network_id,from_stop_id,to_stop_id", "N1,N1,S4,S1"),
}
SECOND_TIMEFRAME = {"timeframes": add("PEAK,09:00:00,10:00:00,WK")}
NO_START_TIME = {"timeframes": cells(2, start_time="")}


def transfer_rule(code, column, bad, good, **others):
    return cell(
        code, f"fare_transfer_rules.{column}", bad, good, TRANSFER_RULE, {"fare_transfer_rules": cells(2, **others)}
    )


CASES = [
    cell("stop_without_zone_id", "stops.zone_id", "", "EDGE", ZONE_FARE),
    cell("foreign_key_violation", "fare_rules.origin_id", "EDGE", "TOWN", ZONE_FARE),
    cell("invalid_currency_amount", "fare_products.amount", "2.5", "2.50", PRODUCT),
    cell("invalid_currency_amount", "fare_products.amount", "250.00", "250", PRODUCT, YEN),
    cell("duplicate_fare_media", "fare_media.fare_media_type", 4, 2, MEDIA),
    cell("missing_recommended_field", "fare_media.fare_media_type", 2, 3, MEDIA, UNNAMED_MEDIUM),
    cell(
        "fare_product_with_multiple_default_rider_categories",
        "rider_categories.is_default_fare_category",
        1,
        0,
        RIDERS,
        line=3,
    ),
    cell("foreign_key_violation", "fare_leg_rules.network_id", "N2", "N1", TRANSFER_RULE),
    cell("foreign_key_violation", "fare_leg_join_rules.to_network_id", "N2", "N1", JOIN_RULE),
    cell("missing_required_field", "fare_leg_join_rules.to_stop_id", "", "S4", JOIN_RULE),
    transfer_rule(
        "fare_transfer_rule_duration_limit_type_without_duration_limit", "duration_limit", "", 1, duration_limit_type=0
    ),
    transfer_rule("fare_transfer_rule_duration_limit_without_type", "duration_limit_type", "", 0, duration_limit=5400),
    transfer_rule("fare_transfer_rule_invalid_transfer_count", "transfer_count", 0, 1),
    transfer_rule("fare_transfer_rule_invalid_transfer_count", "transfer_count", -2, -1),
    transfer_rule("fare_transfer_rule_with_forbidden_transfer_count", "to_leg_group_id", "G2", "G1"),
    transfer_rule("fare_transfer_rule_without_transfer_count", "to_leg_group_id", "G1", "G2", transfer_count=""),
    cell("timeframe_only_start_or_end_time_specified", "timeframes.end_time", "09:00:00", "", TIMEFRAME, NO_START_TIME),
    cell("timeframe_overlap", "timeframes.end_time", "09:00:01", "09:00:00", TIMEFRAME, SECOND_TIMEFRAME),
    vary(
        "timeframe_start_or_end_time_greater_than_twenty_four_hours",
        lambda time: feed(TIMEFRAME, timeframes=cells(2, end_time=time)),
        "24:00:01",
        "24:00:00",
    ),
    cell("start_and_end_range_equal", "timeframes.end_time", "07:00:00", "07:00:01", TIMEFRAME),
]
