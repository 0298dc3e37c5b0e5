"""The archive, CSV syntax, field types, keys and references."""

from feeds import BASE, add, cells, drop, feed, swap

from .blocks import (
    ATTRIBUTION,
    FARE,
    FLEX,
    FREQUENCY,
    LEVELS,
    NO_SHAPE,
    PATHWAYS,
    PRODUCT,
    STATION,
    TIMEFRAME,
    TRANSFER,
    TRANSLATION,
    table,
)
from .case import Case, cell, vary


def with_file(name):
    return feed() | {name: "level_id,level_index\nL0,0\n"}


def with_column(name):
    return feed(routes=[cells(2, extra=""), swap("extra", name)])


def with_width(columns):
    return feed(levels=table("level_id,level_index" + "".join(f",x{n}" for n in range(columns - 2))))


def with_name_bytes(letter):
    return feed(stops=BASE["stops.txt"].encode().replace(b"Mill Pond", b"Caf" + letter + b" Corner"))


def with_row(name, start, *blocks):
    return lambda end: feed(*blocks, {name: add(start + end)})


ARCHIVE = [
    vary("unknown_file", with_file, "level.txt", "Levels.TXT"),
    vary("unknown_file", with_file, "DS_Store", ".DS_Store"),
    vary("invalid_input_files_in_subfolder", with_file, "old/levels.txt", "__MACOSX/._levels.txt"),
    Case("missing_required_file", feed(agency=None), feed()),
    Case("missing_required_file", feed(stop_times=None), feed()),
    Case("missing_required_file", feed(stops=None), feed(FLEX, stops=None)),
    Case("missing_required_file", feed(TRANSLATION, feed_info=None), feed(feed_info=None)),
    Case("missing_recommended_file", feed(feed_info=None), feed(TRANSLATION, feed_info=None)),
    Case("empty_file", feed(levels=""), feed(levels="level_id,level_index\n")),
    Case(
        "empty_required_file",
        feed(stop_times="trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"),
        feed(levels="level_id,level_index\n"),
    ),
]

SYNTAX = [
    cell("csv_parsing_failed", "stops.stop_desc", "x" * 4097, "x" * 4096),
    vary("csv_parsing_failed", with_width, 513, 512),
    vary("duplicated_column", with_column, "route_type", "Route_Type"),
    vary("empty_column_name", with_column, "", "x"),
    vary("unknown_column", with_column, "Route_Desc", "route_desc"),
    Case("missing_required_column", feed(routes=drop("route_type")), feed(routes=drop("route_short_name"))),
    vary("empty_row", with_row("routes", ""), '""', " "),
    vary("invalid_row_length", with_row("routes", "R2,A,2,Quarry Line,3"), ",", ",,"),
    vary("invalid_row_length", with_row("routes", "R2,A,2,Quarry Line,3"), ",,,", ",,"),
    vary("invalid_line_ending", lambda end: feed(stops=swap("\n", end)), "\r\r\n", "\r\n"),
    vary("invalid_line_ending", lambda end: feed(stops=swap("\nS3", f"{end}S3")), "\r", "\r\n"),
    vary("invalid_character", with_name_bytes, b"\xe9", "é".encode()),
    cell("invalid_character", "stops.stop_name", "Mill \ufffd Pond", "Mill \ufffc Pond"),
    cell("new_line_in_value", "stops.stop_name", '"Mill\nPond"', '"Mill\tPond"'),
    cell("leading_or_trailing_whitespaces", "stops.stop_name", '"Mill Pond "', " Mill Pond "),
    cell("non_ascii_or_non_printable_char", "trips.block_id", "Bé", "B~"),
]

TYPES = [
    cell("invalid_color", "routes.route_color", "#003366", "00336f"),
    cell("invalid_currency", "fare_attributes.currency_type", "usd", "USD", FARE),
    cell("invalid_date", "calendar.end_date", "20270229", "20280229"),
    cell("invalid_email", "agency.agency_email", "help.example.org", "help@example.org"),
    cell("invalid_email", "feed_info.feed_contact_email", "data@example", "data+gtfs@example.org"),
    cell("invalid_email", "attributions.attribution_email", "a..b@example.org", "a.b@example.org", ATTRIBUTION),
    cell("invalid_float", "stops.stop_lat", "4.0e", "4.0e1"),
    cell("invalid_integer", "routes.route_type", "3.0", "+3"),
    cell("invalid_integer", "routes.route_sort_order", 2**31, 2**31 - 1),
    cell("invalid_language_code", "translations.language", "fr_CA", "fr-CA", TRANSLATION),
    cell("invalid_phone_number", "agency.agency_phone", "215-555-014", "215-555-0142", flags=("-c", "US")),
    cell("invalid_time", "stop_times.arrival_time", "07:59:60", "7:59:59"),
    cell("invalid_timezone", "agency.agency_timezone", "America/new_york", "US/Eastern"),
    cell("invalid_url", "agency.agency_url", "example.org", "ftp://example.org"),
    cell("invalid_url", "routes.route_url", "https://example.org/r 1", "https://example.org/r%201"),
    cell("invalid_url", "stops.stop_url", "https://stops.invalid/1", "https://stops.example.org/1"),
    cell("unexpected_enum_value", "routes.route_type", 8, 11),
    cell("unexpected_enum_value", "stops.wheelchair_boarding", 3, 2),
    cell("mixed_case_recommended_field", "stops.stop_name", "MILL POND", "MILLPOND"),
    cell("mixed_case_recommended_field", "trips.trip_headsign", "orchard", "Orchard"),
    cell("number_out_of_range", "stops.stop_lat", "90.0001", "90", STATION, line=6),
    cell("number_out_of_range", "stops.stop_lon", "-180.0001", "-180", STATION, line=6),
    cell("number_out_of_range", "stop_times.stop_sequence", -1, 0),
    cell("number_out_of_range", "frequencies.headway_secs", 0, 1, FREQUENCY),
    cell("number_out_of_range", "pathways.stair_count", 0, -1, PATHWAYS),
    cell("number_out_of_range", "fare_attributes.price", "-0.01", "0.00", FARE),
    cell("missing_required_field", "agency.agency_name", "", "A"),
    cell("missing_required_field", "stop_times.stop_sequence", "", 0),
]

KEYS = [
    vary("duplicate_key", lambda key: feed(routes=add(f"{key},A,2,Quarry Line,3,,")), "R1", "r1"),
    cell("duplicate_key", "stop_times.stop_sequence", 3, 5, line=5),
    cell("duplicate_key", "shapes.shape_pt_sequence", 3, 5, line=5),
    vary("duplicate_key", with_row("transfers", "S1,", TRANSFER), "S2,0", "S3,0"),
    vary(
        "duplicate_key", lambda key: feed(attributions=table("attribution_id,organization_name", key, key)), "X,Y", ",Y"
    ),
    cell("foreign_key_violation", "routes.agency_id", "a", "A"),
    cell("foreign_key_violation", "trips.route_id", "R2", "R1"),
    cell("foreign_key_violation", "trips.service_id", "SAT", "WK"),
    cell("foreign_key_violation", "trips.shape_id", "SH2", ""),
    cell("foreign_key_violation", "stops.parent_station", "ST2", "ST", STATION, line=3),
    cell("foreign_key_violation", "stops.level_id", "L2", "L0", PATHWAYS, LEVELS),
    cell("foreign_key_violation", "stop_times.stop_id", "S5", "S2", NO_SHAPE, line=3),
    cell("foreign_key_violation", "stop_times.location_id", "Z2", "Z1", FLEX, line=10),
    cell("foreign_key_violation", "frequencies.trip_id", "T3", "T2", FREQUENCY),
    cell("foreign_key_violation", "timeframes.service_id", "SAT", "WK", TIMEFRAME),
    vary(
        "foreign_key_violation", lambda key: feed(PRODUCT, fare_leg_rules=table("fare_product_id", key)), "FP2", "FP1"
    ),
    # An absent optional parent counts as empty.
    Case("foreign_key_violation", feed(shapes=None), feed(shapes=None, trips=drop("shape_id")), total=2),
]

CASES = ARCHIVE + SYNTAX + TYPES + KEYS
