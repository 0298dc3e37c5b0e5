"""`gateline align`, on a line of four stops 500 m apart whose trips T1 and T2 leave at 08:00 and 09:00."""

import random
import sys
from datetime import date

import pytest

from agency import Agency, at, mount, seen, tap
from conftest import ROOT
from feeds import DATE, add, cells, feed, row, swap

sys.path.append(str(ROOT / "bench"))
from fares_simulator import Conditions, score, simulate

TUESDAY = "2026-03-03"
# South again, on the other side of the street, 20 m to the east.
BACK = {
    "stops": add("B2,Quarry Road,40.0045,-74.999765", "B3,Town Hall,40.0090,-74.999765"),
    "trips": add("R1,WK,BACK,Mill Pond,"),
    "stop_times": add(
        "BACK,08:10:00,08:10:00,S4,1,",
        "BACK,08:12:00,08:12:00,B3,2,",
        "BACK,08:14:00,08:14:00,B2,3,",
        "BACK,08:16:00,08:16:00,S1,4,",
    ),
}


def extra_trip(name, *calls, service="WK"):
    times = [f"{name},{clock},{clock},{stop},{number}," for number, (stop, clock) in enumerate(calls, 1)]
    return {"trips": add(f"R1,{service},{name},Somewhere,"), "stop_times": add(*times)}


OWL = extra_trip("OWL", ("S1", "24:30:00"), ("S2", "24:32:00"), ("S3", "24:34:00"))


@pytest.fixture
def agency(lake):
    yield Agency(lake)
    lake.audit()


def ready(agency, *blocks, **edits):
    agency.lake.ingest(feed(*blocks, **edits), date="2026-01-01")
    agency.devices(mount("D1", vehicle_id="bus-1"), mount("D2", vehicle_id="bus-2"), mount("gate", stop_id="S3"))


def test_positions_give_the_trip_and_the_stop_on_it(agency):
    ready(agency, BACK)
    agency.positions(
        seen("08:02:00", 500, east=18), seen("08:03:00", 750), seen("08:03:10", 750), seen("08:14:00", 530, "BACK")
    )
    agency.taps.ingest(
        [
            tap("across", "08:02:00", origin_stop_id="B2", currency="USD"),
            tap("between", "08:03:04"),
            tap("back", "08:12:30", transaction_type="refund"),
        ]
    )
    (day,) = agency.align()
    assert (day["service_date"], day["taps"], day["realtime"], day["reasons"]) == (DATE, 3, 3, {"no_stop_near": 1})
    assert agency.aligned(
        "vehicle_id, trip_id, route_id, stop_id, stop_sequence, time_gap_secs, distance_m, ambiguous"
    ) == {
        "across": ("bus-1", "T1", "R1", "S2", 2, 0, 18, False),
        "between": ("bus-1", "T1", "R1", None, None, 4, None, False),
        "back": ("bus-1", "BACK", "R1", "B2", 3, 90, 36, False),
    }
    assert agency.aligned("amount::text, currency, transaction_type, source_line")["back"] == (
        "2.7500",
        None,
        "refund",
        3,
    )

    agency.align("--window", 89, "--radius", 10)
    assert agency.aligned("method, stop_id")["across"] == ("realtime", None)
    assert agency.aligned("method")["back"] == "schedule"


def test_a_tap_between_positions_is_placed_between_them(agency):
    ready(agency)
    agency.positions(seen("08:01:50", 380), seen("08:02:10", 620))
    agency.taps.ingest([tap("at", "08:02:00"), tap("before", "08:01:51")])
    agency.align()
    assert agency.aligned("stop_id") == {"at": "S2", "before": None}


def test_a_trip_that_comes_back_takes_the_side_that_it_is_going_along(agency):
    calls = ("S1", "10:00:00"), ("S2", "10:02:00"), ("S3", "10:04:00"), ("B2", "10:06:00"), ("S1", "10:08:00")
    ready(agency, BACK, extra_trip("LOOP", *calls))
    # It runs three minutes late, and each time its position is nearer to the wrong side.
    way = [("10:03:00", 0, 0), ("10:04:40", 400, 0), ("10:05:00", 500, 16), ("10:05:20", 600, 0)]
    way += [("10:08:40", 600, 20), ("10:09:00", 500, 4), ("10:09:20", 400, 20)]
    agency.positions(*(seen(clock, north, "LOOP", east=east) for clock, north, east in way))
    agency.taps.ingest([tap("first", "10:03:00"), tap("out", "10:05:00"), tap("home", "10:09:00")])
    agency.align()
    assert agency.aligned("stop_id, stop_sequence") == {"first": ("S1", 1), "out": ("S2", 2), "home": ("B2", 4)}


def test_riders_at_a_terminus_board_the_next_trip(agency):
    ready(agency, BACK)
    agency.positions(seen("08:09:00", 1500), seen("08:09:20", 1500), seen("08:10:00", 1500, "BACK"))
    agency.taps.ingest([tap("early", "08:09:05")])
    agency.align()
    assert agency.aligned("trip_id, stop_sequence, ambiguous") == {"early": ("BACK", 1, True)}


def test_a_swapped_validator_is_resolved_as_of_each_tap(agency):
    ready(agency)
    swapped = at("08:03:00")
    agency.devices(mount("D1", swapped, vehicle_id="bus-2", valid_to=at("08:30:00")))
    agency.devices(mount("D3", vehicle_id="bus-1", valid_to="2027-01-01"), mount("D3", swapped, vehicle_id="bus-2"))
    agency.positions(seen("08:03:00", 500), seen("08:03:00", 1000, "T2", "bus-2"))
    agency.taps.ingest(
        [
            tap("before", "08:02:59.999"),
            tap("after", "08:03:00"),
            tap("removed", "08:30:00"),
            tap("own", "08:03:00", "new", vehicle_id="bus-1"),
            tap("stale", "08:03:00", vehicle_id="bus-1"),
            tap("renumbered", "08:03:00", vehicle_id="0002"),
            tap("overlap", "08:03:00", "D3"),
        ]
    )
    agency.align()
    assert agency.aligned("vehicle_id, trip_id, reason, ambiguous") == {
        "before": ("bus-1", "T1", None, False),
        "after": ("bus-2", "T2", None, False),
        "removed": (None, None, "unknown_device", False),
        "own": ("bus-1", "T1", None, False),
        "stale": ("bus-2", "T2", None, True),
        "renumbered": ("bus-2", "T2", None, False),
        "overlap": ("bus-2", "T2", None, True),
    }


def test_the_timetable_serves_without_positions(agency):
    untimed = swap("T2,09:02:00,09:02:00", "T2,,")
    ready(
        agency,
        stop_times=untimed,
        stops=[
            cells(4, parent_station="P"),
            row(stop_id="P", stop_name="Town Hall", stop_lat=40.009, stop_lon=-75, location_type=1),
        ],
    )
    agency.taps.ingest(
        [
            tap("stop", "08:03:00", origin_stop_id="S2"),
            tap("place", "09:01:40", lat=40.0046, lon=-75),
            tap("platform", "08:04:00", origin_stop_id="P"),
            tap("station", "08:04:00", "other", origin_stop_id="P"),
            tap("gate", "08:04:00", "gate"),
            tap("night", "03:00:00", origin_stop_id="S2"),
            tap("nothing", "08:02:00"),
            tap("typo", "08:02:00", origin_stop_id="S22"),
            tap("sunday", at("08:02:00", "2026-03-01"), origin_stop_id="S2"),
            tap("past", at("08:02:00", "2025-12-30"), origin_stop_id="S2"),
        ]
    )
    agency.align(first="0001-01-01", last="9999-12-31")
    assert agency.aligned("method, trip_id, stop_id, time_gap_secs, distance_m, reason") == {
        "stop": ("schedule", "T1", "S2", 60, None, None),
        "place": ("schedule", "T2", "S2", 20, 11, None),
        "platform": ("schedule", "T1", "S3", 0, None, None),
        "station": ("stop", None, "P", None, None, None),
        "gate": ("stop", None, "S3", None, None, None),
        "night": ("unmatched", None, "S2", None, None, "no_trip_near"),
        "nothing": ("unmatched", None, None, None, None, "no_position"),
        "typo": ("unmatched", None, None, None, None, "unknown_stop"),
        "sunday": ("unmatched", None, "S2", None, None, "no_trip_near"),
        "past": ("unmatched", None, None, None, None, "no_timetable"),
    }


def test_equal_candidates_are_flagged_unless_the_block_decides(agency):
    twin = extra_trip("TWIN", ("S1", "09:00:00"), ("S2", "09:02:00"), ("S3", "09:04:00"))
    blocks = {"trips": [cells(2, block_id="one"), cells(3, block_id="two"), cells(4, block_id="one")]}
    ready(agency, twin, blocks)
    agency.positions(seen("08:02:00", 500), seen("12:00:00", 0, "T1", "bus-2"), seen("12:00:20", 0, "T2", "bus-2"))
    agency.taps.ingest(
        [
            tap("tied", "09:02:00", "other", origin_stop_id="S2"),
            tap("block", "09:02:00", origin_stop_id="S2"),
            tap("bare", "09:03:00"),
            tap("torn", "12:00:10", "D2"),
        ]
    )
    agency.align()
    found = agency.aligned("method, trip_id, stop_id, ambiguous")
    assert [found.pop(name)[::3] for name in ("tied", "torn")] == [("schedule", True), ("realtime", True)]
    assert found == {"block": ("schedule", "TWIN", "S2", False), "bare": ("schedule", "TWIN", None, False)}


def test_a_position_without_a_known_trip_still_helps(agency):
    ready(agency)
    added = {"trip_id": "EXTRA", "route_id": "R9", "schedule_relationship": "ADDED"}
    second, extra = seen("15:00:00", 500, None, "bus-2")
    extra["vehicle"]["trip"] = added
    agency.positions(seen("08:02:30", 500, None), (second, extra))
    agency.taps.ingest([tap("placed", "08:02:30"), tap("added", "15:00:00", "D2")])
    agency.align()
    assert agency.aligned("method, trip_id, route_id, stop_id, reason") == {
        "placed": ("schedule", "T1", "R1", "S2", None),
        "added": ("realtime", "EXTRA", "R9", None, "unknown_trip"),
    }


def test_frequency_based_trips(agency):
    header = "trip_id,start_time,end_time,headway_secs,exact_times\n"
    ready(agency, frequencies=header + "T1,10:00:00,12:00:00,600,1\nT2,14:00:00,20:00:00,3600,0\n")
    second, sighting = seen("11:13:00", 500)
    sighting["vehicle"]["trip"]["start_time"] = "11:10:00"
    agency.positions((second, sighting))
    clocks = {
        "exact": "10:33:00",
        "halfway": "10:37:00",
        "headway": "15:30:00",
        "template": "08:02:00",
        "over": "12:12:00",
    }
    agency.taps.ingest([tap("live", "11:13:00"), *(tap(n, c, "other", origin_stop_id="S2") for n, c in clocks.items())])
    agency.align()
    assert agency.aligned("trip_id, start_secs, ambiguous") == {
        "live": ("T1", 11 * 3600 + 600, False),
        "exact": ("T1", 10 * 3600 + 1800, False),
        "halfway": ("T1", 10 * 3600 + 1800, True),
        "headway": ("T2", None, False),
        "template": (None, None, False),
        "over": (None, None, False),
    }


def test_service_days_count_from_noon_minus_twelve_hours(agency):
    early = extra_trip("EARLY", ("S1", "00:30:00"), ("S2", "00:32:00"), service="SUN")
    ready(
        agency,
        OWL,
        early,
        extra_trip("DAY", ("S1", "08:00:00"), ("S2", "08:02:00"), service="SUN"),
        calendar=add("SUN,0,0,0,0,0,0,1,20260101,20261231"),
    )
    times = {
        "owl": at("00:30:00", TUESDAY),
        "spring-early": at("23:30:00", "2026-03-07"),
        "spring": at("08:00:00", "2026-03-08", "-04:00"),
        "autumn-early": at("01:30:00", "2026-11-01", "-04:00"),
        "autumn-again": at("01:30:00", "2026-11-01"),
        "autumn": at("08:00:00", "2026-11-01"),
    }
    agency.taps.ingest([tap(name, when, origin_stop_id="S1") for name, when in times.items()])
    agency.align(last="2026-11-01")
    assert agency.aligned("service_date::text, trip_id, time_gap_secs") == {
        "owl": (DATE, "OWL", 0),
        "spring-early": ("2026-03-08", "EARLY", 0),
        "spring": ("2026-03-08", "DAY", 0),
        "autumn-early": ("2026-11-01", "EARLY", 0),
        "autumn-again": ("2026-11-01", None, None),
        "autumn": ("2026-11-01", "DAY", 0),
    }


def test_each_day_takes_the_timetable_in_force(agency):
    ready(agency, OWL)
    agency.lake.ingest(feed(trips=swap("T1", "NEW"), stop_times=swap("T1", "NEW")), date=TUESDAY)
    times = {"old": at("08:00:00"), "owl": at("00:30:00", TUESDAY), "new": at("08:00:00", TUESDAY)}
    agency.taps.ingest([tap(name, when, origin_stop_id="S1") for name, when in times.items()])
    agency.align(last=TUESDAY)
    old, new = agency.lake.column("feed_versions", "version_id", "order by feed_date")
    assert agency.aligned("trip_id, version_id") == {"old": ("T1", old), "owl": ("OWL", old), "new": ("NEW", new)}


@pytest.mark.parametrize("redone", [DATE, TUESDAY])
def test_late_positions_move_a_tap_between_days_and_it_stays_once(agency, redone):
    ready(agency, OWL)
    agency.taps.ingest(
        [
            tap("monday", "08:00:00", origin_stop_id="S1"),
            tap("owl", at("00:32:00", TUESDAY)),
            tap("tuesday", at("08:00:00", TUESDAY), origin_stop_id="S1", currency="USD"),
        ]
    )
    agency.align(last=TUESDAY)
    before = agency.aligned("columns(* exclude transaction_id)::text")
    assert agency.aligned("service_date::text, method")["owl"] == (TUESDAY, "unmatched")

    # The feed gives the calendar's date, as some do.
    second, sighting = seen(at("00:32:00", TUESDAY), 500, "OWL")
    sighting["vehicle"]["trip"]["start_date"] = "20260303"
    agency.positions((second, sighting))
    days = agency.align(first=redone)
    assert [(day["taps"], day["neighbour"]) for day in days] == [(2, redone != DATE), (1, redone == DATE)]
    assert agency.aligned("service_date::text, method, stop_id")["owl"] == (DATE, "realtime", "S2")
    assert agency.aligned("columns(* exclude transaction_id)::text") | {"owl": None} == before | {"owl": None}
    assert [day["service_date"] for day in agency.align(first=redone)] == [redone]


def test_days_aligned_in_any_order_equal_all_at_once(agency):
    chance = random.Random(7)
    ready(agency, OWL, extra_trip("FIRST", ("S1", "00:02:00"), ("S2", "00:04:00")))
    days = [f"2026-03-0{day}" for day in range(1, 8)]

    def moment():
        return at(f"{chance.choice([23, 0, 0, 1, 8]):02}:{chance.randrange(60):02}:00", chance.choice(days[1:-1]))

    stops = [{}, {"origin_stop_id": "S1"}, {"origin_stop_id": "S2"}]
    agency.taps.ingest(
        [tap(f"T{n}", moment(), chance.choice(["D1", "gate", "other"]), **chance.choice(stops)) for n in range(400)]
    )
    agency.align(first=days[0], last=days[-1])
    agency.positions(
        *(seen(when, 500, chance.choice(["OWL", "FIRST"])) for when in sorted({moment() for _ in range(150)}))
    )
    for day in chance.sample(days, len(days)):
        agency.align(first=day)
        assert len(agency.aligned("method")) == 400
    piecemeal = agency.aligned("columns(*)::text")
    agency.align("--threads", 1, first=days[0], last=days[-1])
    assert agency.aligned("columns(*)::text") == piecemeal


def test_a_step_redoes_the_days_that_a_reloaded_timetable_no_longer_covers(agency):
    ready(agency)
    renamed = {"trips": swap("T1", "NEW"), "stop_times": swap("T1", "NEW")}
    agency.lake.ingest(feed(renamed))
    agency.taps.ingest([tap("T", "08:00:00", origin_stop_id="S1")])
    agency.align("--changed", first=None)
    assert agency.aligned("trip_id") == {"T": "NEW"}
    agency.lake.ingest(feed(renamed, calendar=cells(2, start_date="20260401")))
    agency.align("--changed", first=None)
    assert agency.aligned("trip_id") == {"T": "T1"}


def test_a_step_keeps_a_tap_on_a_trip_that_left_two_days_before(agency):
    sleeper = extra_trip("SLEEPER", ("S1", "20:00:00"), ("S2", "56:00:00"), ("S3", "58:00:00"))
    ready(agency, sleeper)
    agency.taps.ingest([tap("T", at("09:00:00", "2026-03-08", "-04:00"), origin_stop_id="S2")])
    agency.align("--changed", first=None)
    assert agency.aligned("service_date::text, trip_id") == {"T": ("2026-03-06", "SLEEPER")}


def test_mistakes_are_named(agency):
    ready(agency)
    agency.taps.ingest([tap("T", "08:00:00")])
    for flags, message in {
        ("--schedule", "metor"): "Did you mean metro?",
        ("--schedule", "devices"): "not of the kind gtfs",
        ("--schedule", "metro", "--positions", "metro"): "not of the kind gtfs-rt",
        ("--schedule", "metro", "--devices", "taps"): "not of the kind devices",
        ("--schedule", "metro", "--window", "9999"): "at most 3600",
        ("--schedule", "metro", "--changed"): "or else --changed",
        (): "--schedule",
    }.items():
        assert message in agency.command("align", *flags, status=2).stderr
    assert "1 tap aligned on 1 day, 0.0% with a trip" in agency.command("align", "--schedule", "metro").stdout


@pytest.mark.parametrize(("name", "saturday"), [("hart-2018", date(2018, 3, 10)), ("halifax-2025", date(2025, 11, 1))])
def test_simulated_riders_over_a_clock_change(agency, shared, tmp_path, name, saturday):
    timetable, made, days = shared / "gtfs" / f"{name}.zip", tmp_path / "made", [saturday, saturday + date.resolution]
    simulate(timetable, days, made, Conditions(vehicles=8))
    agency.lake.ingest(timetable, date=saturday)
    agency.taps.ingest(made / "taps.csv")
    agency.lake.ingest(made / "devices.csv", "--kind", "devices", feed="devices", date=None)
    agency.lake.gateline("ingest", made / "snapshots", "--feed", "buses", "--kind", "gtfs-rt")
    agency.align("--positions", "buses", "--devices", "devices", first=days[0], last=days[1] + date.resolution)
    scores = score(made, agency.lake.path / "valid" / "fares" / "aligned_taps")
    assert "lost" not in scores
    assert scores["realtime"].taps > 2000
    assert scores["realtime"].trips >= 99
    assert scores["realtime"].stops >= 95
    assert scores["schedule"].trips >= 80
    assert scores["stop"].stops == 100
