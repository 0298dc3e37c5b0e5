"""Each realtime rule has snapshots that raise it, and a near miss."""

# ruff: noqa: F811
import json
import shutil
import subprocess

import pytest

from conftest import PROGRAM
from feeds import DATE, add, cells, feed, row, write
from live_feeds import NOW, live  # noqa: F401
from snapshots import alert, position, snapshot, stop, trip, update


def calls(name, *stops):
    """Those between the first and the last have no times."""
    times = {0: "08:00:00", len(stops) - 1: "08:06:00"}
    return add(*(f"{name},{times.get(at, '')},{times.get(at, '')},{each},{at + 1}," for at, each in enumerate(stops)))


TIMETABLE = feed(
    stops=[row(stop_id="HUB", stop_name="Hub", stop_lat=40, stop_lon=-75, location_type=1)],
    routes=add("R2,A,2,Hill Railway,2,003366,FFFFFF"),
    trips=[
        *(row(route_id="R1", service_id="WK", trip_id=name) for name in ("LOOP", "OFTEN", "EXACT")),
        row(route_id="R2", service_id="WK", trip_id="TRAIN"),
        cells(2, direction_id=0, block_id="B"),
        cells(3, block_id="B"),
    ],
    stop_times=[calls("LOOP", "S1", "S2", "S1"), *(calls(name, "S1", "S4") for name in ("OFTEN", "EXACT", "TRAIN"))],
    frequencies="trip_id,start_time,end_time,headway_secs,exact_times\n"
    "OFTEN,06:00:00,10:00:00,600,0\nEXACT,06:00:00,10:00:00,600,1\n",
)
# Metres in a degree of longitude here.
EAST = 85_180


def bus(name="V1", on="T1", east=0, place=None, timestamp=NOW, **fields):
    described = trip(on) if isinstance(on, str) else on
    where = {"latitude": 40.002, "longitude": -75 + east / EAST} | (place or {})
    return position(name, 0, 0, **{"trip": described, "position": where, "timestamp": timestamp} | fields)


def at(number, **fields):
    return stop(number, f"S{number}", NOW + 60 * number) | fields


def run(*stops, on="T1", vehicle_id="V1", **fields):
    described = trip(on) if isinstance(on, str) else on
    return update("T", *stops, vehicle_id=vehicle_id, **{"trip": described, "timestamp": NOW} | fields)


def marked(name, relationship, **fields):
    return trip(name, schedule_relationship=relationship, **fields)


def often(**fields):
    return marked("OFTEN", "UNSCHEDULED", start_date="20260302", start_time="08:01:00") | fields


def header(timestamp=NOW, **fields):
    return {NOW: snapshot(timestamp, **fields)}


def series(*offsets):
    return {NOW + n: snapshot(NOW + offset, bus(f"V{n}", timestamp=NOW - 9)) for n, offset in enumerate(offsets)}


def detour(**fields):
    return alert({"route_id": "R1"}, effect="DETOUR", **fields)


def by_id(*numbers):
    return run(*(at(number, stop_sequence=None, stop_id=f"S{stop}") for number, stop in enumerate(numbers, 1)))


NO_EVENTS = {"arrival": None, "departure": None}
DELAYED = {"arrival": {"delay": 5}, "departure": {"delay": 5}}
# The code, its total, what raises it and a near miss: an entity, a tuple of them, or snapshots by time of fetch.
CASES = [
    ("E001", 1, bus(timestamp=1104537599), bus(timestamp=1104537600)),
    ("E001", 1, detour(active_period={"end": NOW * 1000}), detour(active_period={"end": 32503694400})),
    ("E001", 1, run(at(1, arrival={"time": 0})), run(at(1, departure={"time": 2_000_000_000}))),
    ("E002", 1, run(at(1, stop_sequence=2, stop_id="S2"), at(2, stop_sequence=1, stop_id="S1")), run(at(1), at(3))),
    ("E002", 1, by_id(2, 1), by_id(1, 3)),
    (
        "E003",
        2,
        (bus(on="T9"), run(at(1), on="T9")),
        (bus(on=marked("T9", "NEW")), run(at(1), on=marked("T9", "ADDED"))),
    ),
    ("E003", 1, run(on=marked("T9", "DUPLICATED")), bus(on=marked("T9", "DUPLICATED"))),
    ("E004", 1, bus(on=trip("T1", route_id="R9")), bus(on=trip("T1", route_id=""))),
    ("E006", 2, bus(on=often(start_date=None, start_time=None)), bus(on=often())),
    ("E009", 1, run(at(1, stop_sequence=None), at(2, stop_sequence=None), on="LOOP"), by_id(1, 2)),
    (
        "E011",
        2,
        (bus(stop_id="S9"), alert({"stop_id": "S9"})),
        (bus(stop_id="S9"), {"id": "s", "stop": {"stop_id": "S9"}}),
    ),
    ("E012", 1, bus(timestamp=NOW + 1), bus(timestamp=NOW)),
    ("E013", 1, bus(on=often(schedule_relationship="SCHEDULED")), bus(on=often(schedule_relationship=None))),
    ("E015", 1, bus(stop_id="HUB"), alert({"stop_id": "HUB"})),
    ("E016", 1, bus(on=marked("T1", "NEW")), bus(on=marked("T1", "REPLACEMENT"))),
    ("E017", 1, series(0, 0), {NOW: snapshot(NOW, bus()), NOW + 1: snapshot(NOW, bus())}),
    ("E018", 1, series(0, -1), series(0, 1)),
    ("E018", 1, dict(enumerate(series(0, -1).values(), 9)), dict(enumerate(series(0, 1).values(), 9))),
    ("E019", 1, bus(on=trip("EXACT", start_time="06:11:00")), bus(on=trip("EXACT", start_time="6:10:00"))),
    ("E019", 1, bus(on=trip("EXACT", start_time="10:00:00")), bus(on=trip("EXACT", start_time="09:50:00"))),
    ("E020", 1, bus(on=often(start_time="30:00:00")), bus(on=often(start_time="29:59:59"))),
    ("E020", 1, bus(on=often(start_time="08:60:00")), bus(on=often(start_time="8:59:00"))),
    ("E021", 1, bus(on=trip("T1", start_date="20260230")), bus(on=trip("T1", start_date="20260228"))),
    ("E022", 2, run(at(1), at(2, arrival={"time": NOW + 60})), run(at(1), at(2, arrival={"time": NOW + 61}))),
    ("E023", 1, bus(on=trip("T1", start_time="08:00:01")), bus(on=trip("T1", start_time="8:00:00"))),
    (
        "E024",
        2,
        (bus(on=trip("T1", direction_id=1)), bus("V2", trip("T2", direction_id=0))),
        bus(on=trip("T1", direction_id=0)),
    ),
    ("E025", 1, run(at(1, departure={"time": NOW + 59})), run(at(1))),
    ("E026", 2, (bus(place={"latitude": 90.5}), bus("V2", place={"longitude": None})), bus(place={"latitude": 90})),
    ("E027", 1, bus(place={"bearing": 360.5}), bus(place={"bearing": 360})),
    ("E028", 1, bus(east=1620), bus(east=1600)),
    ("E029", 1, bus(east=205), bus(east=195)),
    ("E029", 1, (bus(east=500), detour(active_period={"end": NOW - 1})), (bus(east=500), detour())),
    ("E030", 1, alert({"route_id": "R2", "trip": trip("T1")}), alert({"route_id": "R1", "trip": trip("T1")})),
    (
        "E031",
        1,
        alert({"route_id": "R1", "trip": {"route_id": "R2"}}),
        alert({"route_id": "R1", "trip": {"route_id": "R1"}}),
    ),
    ("E032", 1, alert(), alert({"route_type": 0})),
    ("E033", 1, alert({"direction_id": 0}), alert({"trip": {"route_id": "R1"}})),
    ("E034", 1, alert({"agency_id": "B"}), alert({"agency_id": "A"})),
    ("E035", 1, bus(on=trip("T1", route_id="R2")), bus(on=trip("T1", route_id="R9"))),
    ("E036", 1, run(at(1), at(2, stop_sequence=1)), run(at(1, stop_sequence=None), at(2, stop_sequence=0))),
    ("E037", 1, run(at(1), at(2, stop_id="S1")), run(at(1), at(2), at(3, stop_id="S1"), on="LOOP")),
    ("E038", 1, header(gtfs_realtime_version="2"), header(gtfs_realtime_version="1.0")),
    (
        "E039",
        1,
        bus() | {"is_deleted": False},
        {NOW: snapshot(NOW, bus() | {"is_deleted": True}, incrementality="DIFFERENTIAL")},
    ),
    ("E040", 1, run(at(1, stop_sequence=None, stop_id=None)), run(at(1, stop_id=None))),
    ("E041", 1, run(), tuple(run(on=marked("T1", each)) for each in ("CANCELED", "DELETED", "DUPLICATED"))),
    ("E042", 2, run(at(1, schedule_relationship="NO_DATA")), run(at(1, schedule_relationship="NO_DATA", **NO_EVENTS))),
    ("E043", 1, run(at(1, **NO_EVENTS)), run(at(1, schedule_relationship="SKIPPED", **NO_EVENTS))),
    ("E044", 1, run(at(1, arrival={"uncertainty": 5})), run(at(1, arrival={"delay": 0}))),
    ("E045", 1, run(at(1, stop_id="S2")), run(at(1, stop_id="S2", stop_time_properties={"assigned_stop_id": "S2"}))),
    ("E046", 2, run(at(2, **DELAYED), on="LOOP"), run(at(1, **DELAYED), at(2), on="LOOP")),
    ("E047", 1, (bus(), run(at(1), vehicle_id="V2")), (bus(), run(at(1)))),
    ("E047", 1, (bus(), run(at(1), on="LOOP")), (bus(), run(at(1), on="T2"))),
    ("E048", 1, header(0), header(0, gtfs_realtime_version="1.0")),
    ("E049", 1, header(incrementality=None), header(incrementality=None, gtfs_realtime_version="1.0")),
    ("E050", 1, header(NOW + 61), header(NOW + 60)),
    ("E051", 1, run(at(4), at(5, stop_id=None), at(6, stop_id=None)), run(at(4))),
    ("E052", 1, (bus(), bus(on="T2")), (bus(), bus("V2", "T2"))),
    ("W001", 2, (bus(timestamp=0), run(at(1), timestamp=None)), bus()),
    ("W002", 1, bus(""), bus("0")),
    ("W003", 2, (bus(), bus("V2", "T2"), run(at(1))), (bus(), run(at(1)), run(on=marked("T2", "CANCELED")))),
    (
        "W004",
        2,
        (bus(place={"speed": 26.5}), bus("V2", place={"speed": -1})),
        (bus(place={"speed": 26}), bus("V2", "TRAIN", place={"speed": 60})),
    ),
    ("W005", 1, bus(None, often()), bus(None, "T1")),
    ("W006", 1, bus(on=trip(None, route_id="R1")), bus(on={"modified_trip": {"affected_trip_id": "T1"}})),
    ("W007", 1, series(0, 36), series(0, 35)),
    ("W008", 1, header(NOW - 66), header(NOW - 65)),
    ("W008", 1, {NOW: snapshot(NOW), NOW + 66: snapshot(NOW)}, {NOW: snapshot(NOW), NOW + 65: snapshot(NOW)}),
    ("W009", 1, run(at(1), at(2, schedule_relationship=None), at(3, schedule_relationship=None)), run(at(1))),
    ("realtime_bad_encoding", 1, alert(text=b"caf\xe9"), alert(text="café")),
    ("realtime_circuit_breaker", 1, {"id": "x"}, ({"id": "x"}, bus())),
    ("realtime_incomplete_entity", 1, run(at(1), trip=None), run(at(1), trip={})),
    ("realtime_malformed_entity", 1, bus(stop_id="x" * 2**20), bus(stop_id="x" * (2**20 - 100))),
    ("realtime_not_decoded", 1, {"id": "s", "shape": {}}, bus()),
    ("realtime_number_too_large", 1, bus(current_stop_sequence=2**31), bus(current_stop_sequence=2**31 - 1)),
    ("realtime_undecodable_snapshot", 1, {NOW: snapshot(NOW, bus())[:-1]}, header()),
    ("realtime_unknown_enum", 1, bus(current_status=3), bus(current_status=2)),
]


@pytest.fixture(scope="module")
def timetable(tmp_path_factory):
    folder = tmp_path_factory.mktemp("timetable")
    arguments = [write(TIMETABLE, folder / "gtfs.zip"), "--feed", "metro", "--feed-date", DATE]
    subprocess.run([PROGRAM, "ingest", *arguments], cwd=folder, check=True, capture_output=True)
    return folder / "lake"


@pytest.fixture
def checked(live, timetable):
    shutil.copytree(timetable, live.lake.path)
    live.schedule = ("--schedule", "metro")
    return live


def files_of(case):
    if isinstance(case, tuple) or "id" in case:
        return {NOW: snapshot(NOW, *(case if isinstance(case, tuple) else [case]))}
    return case


@pytest.mark.parametrize("code, total, raises, near_miss", CASES, ids=[case[0] for case in CASES])
def test_rule(checked, code, total, raises, near_miss):
    line = checked.ingest(files_of(raises), status=None)
    assert line["rules"].get(code) == total
    assert code.startswith("realtime_") or (line["status"], line["quarantined"]) == ("published", 0)
    assert code not in checked.ingest(files_of(near_miss), feed="near")["rules"]


def test_every_rule_has_a_case(gateline):
    rules = json.loads(gateline("explain", "--format", "json").stdout)
    assert {rule["code"] for rule in rules if rule["applies_to"] == "gtfs-rt"} == {case[0] for case in CASES}
    assert sum(rule["origin"] == "realtime" for rule in rules) == 56


def test_a_sound_snapshot_has_no_finding_and_every_rule_runs(checked):
    assert checked.ingest(files_of((bus(), run(at(1), at(2)), detour())))["rules"] == {}
    assert checked.lake.count("notices", "feed_id = 'live'") == 0


POSITIONS, UPDATES = snapshot(NOW, bus(east=500)), snapshot(NOW + 5, run(at(1), vehicle_id="V2"))
DISAGREEMENT = {"E047": 1, "W003": 2}


def test_positions_and_updates_in_separate_files_are_compared(checked):
    line = checked.ingest({"positions.pb": POSITIONS, "updates.pb": UPDATES, "alerts.pb": snapshot(NOW, detour())})
    assert line["rules"] == DISAGREEMENT


@pytest.mark.parametrize("second", ["positions", "updates"])
def test_those_of_separate_runs_and_feeds_are_compared(checked, second):
    checked.ingest([snapshot(NOW - 7200, detour())], feed="alerts")
    assert checked.ingest([POSITIONS], feed="positions")["rules"] == {}
    assert checked.lake.count("notices", "rule_id = 'E047' and not_run like 'no trip updates%'") == 1
    assert checked.ingest([UPDATES], feed=second)["rules"] == DISAGREEMENT
    assert checked.ingest([snapshot(NOW + 91, run(at(1)))], feed=second)["rules"].keys() <= {"W007"}


def test_where_feeds_could_pair_in_two_ways_the_config_says_which(checked, tmp_path):
    checked.ingest([POSITIONS], feed="north")
    checked.ingest([snapshot(NOW, bus("V2"))], feed="south")
    assert checked.ingest([UPDATES], feed="unsure")["rules"] == {}
    assert checked.lake.count("notices", "feed_id = 'unsure' and not_run like '%paired_with%'") == 2
    config = '[feeds.live]\nkind = "gtfs-rt"\nschedule = "metro"\npaired_with = "north"\n'
    (tmp_path / "gateline.toml").write_text(config)
    assert checked.ingest([UPDATES])["rules"] == DISAGREEMENT
