"""Inputs that are awkward in one direction each, at any size. A table is a query, in which `n` is the size."""

import json
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import realtime_data as wire

MACROS = """
create macro clock(s) as printf('%02d:%02d:%02d', s // 3600, s // 60 % 60, s % 60);
create macro day(i) as strftime(date '2026-03-02' + i::int, '%Y%m%d');
create macro moment(s) as strftime(timestamp '2026-03-02' + to_seconds(s), '%Y-%m-%dT%H:%M:%SZ');
"""


def rows(columns: str, count: str = "{n}") -> str:
    return f"select {columns} from range({count}) t(i)"


def stops(count: str, lat: str = "40 + i % 1000 / 1e3", lon: str = "-75 + i // 1000 / 1e3", more: str = "") -> str:
    return rows(f"'S' || i stop_id, 'Stop ' || i stop_name, {lat} stop_lat, {lon} stop_lon, {more}", count)


def trips(count: str, trip: str = "i", service: str = "0", route: str = "0", more: str = "") -> str:
    return rows(f"'R' || ({route}) route_id, 'C' || ({service}) service_id, 'T' || ({trip}) trip_id, {more}", count)


def calls(count: str, trip: str, stop: str, sequence: str, time: str) -> str:
    ids = f"'T' || ({trip}) trip_id, 'S' || ({stop}) stop_id, {sequence} stop_sequence"
    return rows(f"{ids}, {time} arrival_time, {time} departure_time", count)


def dates(count: str, service: str = "i", day: str = "0") -> str:
    return rows(f"'C' || ({service}) service_id, day({day}) date, 1 exception_type", count)


def points(count: str, shape: str, lat: str, lon: str = "-75") -> str:
    return rows(f"'H' || ({shape}) shape_id, i shape_pt_sequence, {lat} shape_pt_lat, {lon} shape_pt_lon", count)


def routes(count: str) -> str:
    return rows("'R' || i route_id, i route_short_name, 3 route_type", count)


def zone(number: int) -> dict[str, object]:
    ring = [[-75 + (number + east) / 100, 40 + north / 100] for east, north in ((0, 0), (3, 0), (0, 3), (0, 0))]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    return {"type": "Feature", "id": f"Z{number}", "properties": {}, "geometry": geometry}


# Trips of twenty stops and of two.
LONG = calls("20 * {n}", "i // 20", "i % 20", "i % 20", "clock(28800 + i % 20 * 60)")
SHORT = calls("2 * {n}", "i // 2", "i % 2", "i % 2", "clock(28800 + i % 2 * 600)")
TIMETABLE = {
    "agency": "select 'Bus' agency_name, 'https://example.org' agency_url, 'UTC' agency_timezone",
    "routes": routes("1"),
    "calendar_dates": dates("1"),
    "stops": stops("1000"),
    "trips": trips("{n}"),
    "stop_times": SHORT,
}
ONE_TRIP = trips("1", more="'H0' shape_id")
IN_A_DAY = "clock(i * 86400 // {n})"


@dataclass(frozen=True)
class Timetable:
    name: str
    size: int
    unit: str
    tables: dict[str, str]
    locations: str = ""
    status: int = 0


TIMETABLES = [
    Timetable("every row bad", 10_000, "trips", {"stop_times": LONG.replace("clock(", "concat('8h', ")}, status=1),
    Timetable("every row twice", 10_000, "trips", {"stop_times": f"{LONG} union all {LONG}"}),
    Timetable("trips' rows scattered", 30_000, "trips", {"stop_times": f"{LONG} order by i % 20, i"}),
    Timetable(
        "one enormous trip",
        500_000,
        "stop times",
        {"trips": trips("1"), "stop_times": calls("{n}", "0", "i % 1000", "i", IN_A_DAY)},
    ),
    Timetable("one enormous block", 100_000, "trips", {"trips": trips("{n}", more="'B' block_id")}),
    Timetable(
        "one block, and a service for each trip",
        30_000,
        "trips",
        {"trips": trips("{n}", service="i", more="'B' block_id"), "calendar_dates": dates("{n}", day="i % 365")},
    ),
    Timetable(
        "one enormous shape",
        300_000,
        "points",
        {
            "trips": ONE_TRIP,
            "stop_times": calls("1000", "0", "i", "i", "clock(i * 60)"),
            "shapes": points("{n}", "0", "40 + i / {n}"),
        },
    ),
    Timetable(
        "one trip and its shape round and round a loop",
        100_000,
        "stop times",
        {
            "stops": stops("10", "40 + sin(i * pi() / 5) / 100", "-75 + cos(i * pi() / 5) / 100"),
            "trips": ONE_TRIP,
            "stop_times": calls("{n}", "0", "i % 10", "i", IN_A_DAY),
            "shapes": points("{n}", "0", "40 + sin(i * pi() / 5) / 100", "-75 + cos(i * pi() / 5) / 100"),
        },
    ),
    Timetable(
        "every ID distinct",
        30_000,
        "trips",
        {
            "routes": routes("{n}"),
            "calendar_dates": dates("{n}", day="i % 365"),
            "stops": stops("2 * {n}"),
            "trips": trips("{n}", "i", "i", "i", "'B' || i block_id, 'H' || i shape_id, 'To ' || i trip_headsign"),
            "stop_times": calls("2 * {n}", "i // 2", "i", "i % 2", "clock(28800 + i % 2 * 600)"),
            "shapes": points("2 * {n}", "i // 2", "40 + i % 1000 / 1e3", "-75 + i // 1000 / 1e3"),
        },
    ),
    Timetable(
        "one trip_id for every trip",
        5_000,
        "trips",
        {
            "trips": trips("{n}", "0", more="'H' || i // 20 shape_id, 'Stop ' || i % 7 trip_headsign"),
            "stop_times": LONG.replace("(i // 20)", "0"),
            "shapes": points("{n}", "i // 20", "40 + i % 20 / 1e3"),
        },
        status=1,
    ),
    Timetable("all stops at one place", 100_000, "stops", {"stops": stops("{n}", "40", "-75")}),
    Timetable(
        "one stop in every trip and transfer",
        30_000,
        "trips",
        {
            "stops": stops("{n} + 1"),
            "stop_times": calls("2 * {n}", "i // 2", "i % 2 * (i // 2 + 1)", "i % 2", "clock(i % 2 * 36000)"),
            "transfers": rows("'S0' from_stop_id, 'S0' to_stop_id, 'T' || i from_trip_id, 1 transfer_type"),
        },
    ),
    Timetable(
        "one service with a huge calendar, in every block",
        50_000,
        "dates",
        {
            "calendar_dates": f"{dates('{n}', '0', '2 * i')} union all {dates('{n}', 'i + 1', '2 * i + 1')}",
            "trips": trips("{n}", service="i % 2 * i", more="'B' || i // 2 block_id"),
        },
    ),
    Timetable(
        "one trip in two overlapping zones",
        200_000,
        "stop times",
        {
            "trips": trips("1"),
            "stop_times": rows(
                "'T0' trip_id, 'Z' || i % 2 location_id, i stop_sequence, 2 pickup_type, 2 drop_off_type, "
                "'08:00:00' start_pickup_drop_off_window, '18:00:00' end_pickup_drop_off_window"
            ),
        },
        locations=json.dumps({"type": "FeatureCollection", "features": [zone(0), zone(1)]}),
    ),
]


def taps(key: str = "i", device: str = "i % 500", time: str = "moment(i * 86400 // {n})", amount: str = "2.75") -> str:
    ids = f"'T' || ({key}) transaction_id, 'D' || ({device}) device_id, 'S1' origin_stop_id"
    return rows(f"{ids}, {time} tap_timestamp, i as sequence, 'card' fare_media_type, {amount} amount")


@dataclass(frozen=True)
class Records:
    name: str
    size: int
    query: str
    # Is in the lake already.
    earlier: str = ""
    settings: str = ""
    status: int = 0


LATEST_WINS = 'contract = { on_conflict = "latest" }'
RECORDS = [
    Records("every row bad", 100_000, taps(amount="'x' || i"), status=1),
    Records("every ID distinct", 300_000, taps(device="i")),
    Records("one device", 300_000, taps(device="0")),
    Records("one key", 100_000, taps(key="0"), status=1),
    Records("one key, corrected twice over", 50_000, taps("0", amount="3"), taps("0"), LATEST_WINS),
    Records("every record on another day", 1_000, taps(time="moment(-86400 * i)")),
    Records("the days shuffled", 200_000, taps(time="moment(-86400 * (i * 7919 % 365))")),
    Records("every row a duplicate", 300_000, taps(), taps()),
    Records("every row a correction", 100_000, taps(amount="3"), taps(), LATEST_WINS),
]

NOON = 1_772_452_800


def position(number: int, lon: float = -75, now: int = NOON) -> bytes:
    place = struct.pack("<BfBf", 0x0D, 40, 0x15, lon)
    trip, vehicle = wire.field(1, wire.field(1, "T0")), wire.field(8, wire.field(1, f"V{number}"))
    return wire.field(1, f"{number}") + wire.field(4, trip + wire.field(2, place) + wire.field(5, now) + vehicle)


def detour(number: int) -> bytes:
    return wire.field(1, f"A{number}") + wire.field(5, wire.field(5, wire.field(2, f"X{number}")) + wire.field(7, 4))


def long_updates(size: int) -> list[bytes]:
    stop_times = (wire.field(1, at) + wire.field(2, wire.field(2, NOON + at)) for at in range(size))
    update = wire.field(1, wire.field(1, "T0")) + b"".join(wire.field(2, each) for each in stop_times)
    return [wire.field(1, f"{number}") + wire.field(3, update) for number in range(500)]


def one(entities: Callable[[int], list[bytes]]) -> Callable[[int], Iterator[bytes]]:
    return lambda size: iter([wire.message(NOON, entities(size))])


@dataclass(frozen=True)
class Snapshots:
    name: str
    size: int
    unit: str
    make: Callable[[int], Iterator[bytes]]
    status: int = 0


# The timetable that they are checked against: one trip, due north for a kilometre.
SCHEDULE = {"trips": ONE_TRIP, "shapes": points("10", "0", "40 + i / 1e3")}
SNAPSHOTS = [
    Snapshots("one enormous snapshot", 100_000, "vehicles", one(lambda n: [position(at) for at in range(n)])),
    Snapshots("every entity bad", 100_000, "entities", one(lambda n: [wire.field(1, f"{at}") for at in range(n)]), 1),
    Snapshots("enormous trips", 1_000, "stops in each of 500", one(long_updates)),
    Snapshots(
        "every vehicle astray, among as many detours",
        40_000,
        "vehicles",
        one(lambda n: [each for at in range(n) for each in (position(at, -75.01), detour(at))]),
    ),
    Snapshots(
        "tiny snapshots",
        10_000,
        "files",
        lambda n: (wire.message(NOON + at, [position(0, now=NOON + at)]) for at in range(n)),
    ),
]
