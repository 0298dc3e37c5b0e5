"""Saved GTFS-Realtime snapshots: the tables, the ledger and the archive."""

# ruff: noqa: F811
import gzip
import hashlib
import json
import os
import random
import subprocess
from datetime import date

import pytest

from feeds import BASE, feed, swap, write
from live_feeds import NOW, live  # noqa: F401
from snapshots import alert, encode, position, snapshot, stop, trip, update

HOUR, DAY = 3600, 86400


def bus(name="V1", at=NOW, **fields):
    return position(name, 40.002, -75, "T1", timestamp=at, **fields)


def test_rows_have_their_grain_and_absent_is_null(live):
    stops = stop(1, "S1", NOW, arrival={"delay": 0}), stop(2, "S2", NOW + 60, departure=None)
    cancelled = update("T2", trip=trip("T2", schedule_relationship="CANCELED"))
    informed = alert({"route_id": "R1"}, {"stop_id": "S1"}), alert(text="Nobody")
    line = live.ingest([snapshot(NOW, bus(), update("T1", *stops), cancelled, *informed)])
    assert {name: table["valid"] for name, table in line["tables"].items()} == {
        "vehicle_positions": 1,
        "trip_updates": 2,
        "service_alerts": 2,
    }
    columns = "trip_id, schedule_relationship, row_index, stop_id, arrival_delay, epoch(departure_time)"
    assert live.select("trip_updates", columns) == [
        ("T1", "SCHEDULED", 0, "S1", 0, NOW),
        ("T1", "SCHEDULED", 1, "S2", None, None),
        ("T2", "CANCELED", 0, None, None, None),
    ]
    assert live.select("service_alerts", "header_text, route_id, stop_id, cause") == [
        ("Works", "R1", None, None),
        ("Works", None, "S1", None),
        ("Nobody", None, None, None),
    ]
    columns = "dt, epoch(snapshot_time), speed, current_status, service_date, schedule_version_id, run_id"
    assert live.select("vehicle_positions", columns) == [(date(2026, 3, 2), NOW, *[None] * 4, line["run_id"])]
    assert {"E003", "W008", "W003"} & set(live.lake.column("notices", "rule_id", "where total is null")) == {
        "E003",
        "W008",
    }


# The ordinary inputs that broke other tools.


def test_times_in_milliseconds_cost_their_cell(live):
    wrong = stop(1, "S1", None, arrival={}, departure={"time": 1700000060000})
    line = live.ingest([snapshot(1700000000, update("T1", wrong), update("T2", stop(1, "S1", 1700000060)))])
    assert (line["valid"], line["cells_set_aside"], line["rules"]["E001"], line["rules"]["E044"]) == (2, 1, 1, 1)
    day = date(2023, 11, 14)
    assert live.select("trip_updates", "dt, epoch(departure_time)") == [(day, None), (day, 1700000060)]
    ((scope, message, original),) = live.ledger("scope, message, original")
    assert (scope, original) == ("cell", encode(wrong, "StopTimeUpdate"))
    assert "departure.time is 1700000060000, which looks like milliseconds" in message


@pytest.mark.parametrize("stated", [NOW * 1000, 4_000_000_000, 0, None])
def test_a_wrong_header_opens_no_partition_of_its_own(live, stated):
    live.ingest({NOW: snapshot(stated, bus())})
    assert live.select("vehicle_positions", "dt, epoch(snapshot_time)") == [(date(2026, 3, 2), NOW)]


def test_unknown_enums_are_kept_and_extensions_skipped(live):
    entities = [
        update(f"T{n}", trip=trip(f"T{n}", schedule_relationship=n) | {1001: b"\x08\x01"}) for n in (5, 7, 8, 99)
    ]
    line = live.ingest([snapshot(NOW, *entities)])
    assert live.select("trip_updates", "schedule_relationship") == [("REPLACEMENT",), ("DELETED",), ("NEW",), ("99",)]
    assert line["rules"]["realtime_unknown_enum"] == 1


NIGHT = feed(
    agency=swap("America/New_York", "UTC"),
    calendar=swap("1,1,1,1,1,0,0,20260101", "1,1,1,1,1,1,1,20240101"),
    stop_times=swap("09:0", "25:3"),
)


def test_a_trip_past_midnight_belongs_to_the_day_before(live):
    live.timetable(NIGHT, date="2024-05-01")
    then = 1717291800
    entities = (
        update("T2", stop(1, "S1", then)),
        position("V2", 40, -75, "T2", timestamp=then),
        update("T1", stop(1, "S1", then + 6 * HOUR)),
        update("T2", stop(1, "S1", then + DAY), trip=trip("T2", start_date="20240602")),
        update("unknown", stop(1, "S1", then)),
        update("unknown", stop(1, "S1", then + HOUR)),
    )
    live.ingest([snapshot(then, *entities)])
    first, second = date(2024, 6, 1), date(2024, 6, 2)
    columns = "service_date, service_date_inferred"
    assert live.select("vehicle_positions", columns) == [(first, True)]
    # While the last trip of the day before runs, an unknown trip could be of either day.
    assert live.select("trip_updates", columns) == [
        (first, True),
        (second, True),
        (second, False),
        (None, None),
        (second, True),
    ]


@pytest.mark.parametrize(
    ("fields", "inferred", "findings"),
    [({}, True, 0), ({"start_date": "20260302", "start_time": "07:00:00"}, False, 1)],
)
def test_stop_times_are_read_for_the_first_position_that_needs_them(live, fields, inferred, findings):
    live.timetable(BASE)
    dated = position("V1", 40, -75, trip=trip("T1", start_date="20260302"))
    line = live.ingest([snapshot(NOW, dated, position("V2", 40, -75, trip=trip("T1", **fields)))])
    dates = live.select("vehicle_positions", "service_date::text, service_date_inferred")
    assert dates == [("2026-03-02", False), ("2026-03-02", inferred)]
    assert line["rules"].get("E023", 0) == findings


def test_each_entity_is_checked_against_the_version_of_its_service_date(live):
    live.timetable(NIGHT, date="2024-05-01")
    live.timetable({name: text.replace("T2", "T9") for name, text in NIGHT.items()}, date="2024-06-02")
    old, new = live.lake.column("feed_versions", "version_id", "order by feed_date")
    then = 1717291800
    line = live.ingest(
        [snapshot(then, update("T2", stop(1, "S1", then)), update("T1", stop(1, "S1", then + 6 * HOUR)))]
    )
    assert live.select("trip_updates", "schedule_version_id") == [(old,), (new,)]
    assert "E003" not in line["rules"]
    live.ingest([snapshot(1600000000, bus(at=1600000000))])
    assert live.lake.column("notices", "not_run", "where rule_id = 'E003'") == [
        "no version of metro is in force on 2020-09-13"
    ]


def test_each_undecodable_snapshot_is_named_and_the_batch_goes_on(live):
    good = snapshot(NOW, bus(), bus("V2"))
    bad = {
        "cut short": good[:-9],
        "empty": b"",
        "an HTML page": b"\n<!DOCTYPE html><html>key=SECRET</html>",
        "JSON": b'\xef\xbb\xbf{"header": {}}',
        "text format": b'header {\n  gtfs_realtime_version: "2.0"\n}\n',
        "plain text": b"Invalid API key",
        "a zip file": b"PK\x03\x04\x14\x00",
        "handled as text": good.decode(errors="replace").encode(),
        "without a GTFS-Realtime header": encode({"entity": bus()}),
        "gzip that cannot be read": gzip.compress(good)[:-12],
    }
    files = [good, *bad.values(), snapshot(NOW + 11), gzip.compress(snapshot(NOW + 12, bus(at=NOW + 12)))]
    line = live.ingest(dict(enumerate(files, NOW)))
    assert (line["status"], line["valid"], line["quarantined"], line["fetched"]) == ("published", 3, len(bad), 13)
    errors = live.lake.column("outcomes", "error", "where error_class = 'undecodable' order by started_at")
    for (look, content), error, entry in zip(bad.items(), errors, live.ledger("message, original"), strict=True):
        assert look in error and "SECRET" not in error
        assert entry == (error, content)
    assert [live.get(each["snapshot_id"]) for each in live.listed()] == files


def test_a_bad_entity_is_quarantined_with_its_bytes(live):
    bad = {
        "realtime_malformed_entity": b"\x0a\x01x\x22\x7f",
        "realtime_incomplete_entity": encode({"vehicle": bus()["vehicle"]}, "Entity"),
        "realtime_bad_encoding": encode(update(b"caf\xe9") | {"id": "x"}, "Entity"),
    }
    label = bus("V2", vehicle={"id": "V2", "label": b"caf\xe9"}, current_stop_sequence=-1)
    others = {"id": "s", "shape": {"shape_id": "S"}}, {"id": "gone", "is_deleted": True}
    line = live.ingest([snapshot(NOW, bus(), *bad.values(), label, *others)])
    assert (line["valid"], line["quarantined"], line["cells_set_aside"], line["not_decoded"]) == (2, 3, 2, 2)
    assert {
        rule: original for scope, rule, original in live.ledger("scope, rule_id, original") if scope == "row"
    } == bad
    assert live.select("vehicle_positions", "vehicle_id, vehicle_label, current_stop_sequence")[1] == ("V2", None, None)
    again = live.ingest([snapshot(NOW + 20, bus(), *bad.values(), label)])
    assert (again["status"], again["duplicate"], len(live.ledger("1"))) == ("published", 5, 5)


def test_the_breaker_blocks_a_changed_format_and_its_pack_can_be_taken_again(live):
    entities = [bus(f"V{n}") if n % 2 else {"id": str(n)} for n in range(100)]
    line = live.ingest([snapshot(NOW, *entities)], status=1)
    assert (line["status"], line["quarantined"], live.select("vehicle_positions", "1")) == ("blocked", 50, [])
    assert live.ingest(line["raw_path"], "--publish-blocked")["published_blocked"]
    assert (len(live.select("vehicle_positions", "1")), len(live.listed()), len(live.ticks())) == (50, 1, 1)
    for _ in range(2):
        assert live.ingest([b"<html>"], "--publish-blocked", status=1)["status"] == "blocked"


def test_snapshots_that_are_cut_short_do_not_block_the_rest(live):
    files = [snapshot(at, bus(at=at))[: -1 if at % 3 == 0 else None] for at in range(NOW, NOW + 150)]
    line = live.ingest(files)
    assert (line["status"], line["valid"], line["quarantined"]) == ("published", 100, 50)


def test_a_snapshot_past_the_limits_is_refused_and_the_rest_goes_in(live):
    folder = live.save([snapshot(NOW, bus()), snapshot(NOW + 20) + b"\x12\x00" * 1_000_001, b""])
    os.truncate(folder / "2.pb", 2**28 + 1)
    line = live.ingest(folder, status=1)
    assert (line["valid"], line["failed"], "over 256 MiB" in line["error"]) == (1, 1, True)
    assert live.ledger("message") == [("The snapshot has more than 1,000,000 entities.",)]


def test_a_repeated_position_is_a_duplicate_and_the_same_input_goes_in_once(live):
    parked, renumbered = bus("V2"), bus("V2") | {"id": "7"}
    first = [snapshot(NOW, bus(), parked), snapshot(NOW + 20, bus(at=NOW + 20), renumbered)]
    line = live.ingest(first)
    assert (line["valid"], line["duplicate"]) == (3, 1)
    later = live.ingest([snapshot(NOW + 40, parked), snapshot(NOW + 60, bus(at=NOW + 20))])
    assert (later["valid"], later["duplicate"]) == (1, 1)
    stored = live.lake.valid_bytes()
    again = live.ingest(first)
    assert (again["status"], again["unchanged"], live.lake.valid_bytes()) == ("unchanged", 2, stored)
    assert len(live.listed()) == 4


def test_older_snapshots_can_be_filled_in(live):
    live.ingest([snapshot(NOW, bus())])
    assert "E018" not in live.ingest([snapshot(NOW - DAY, bus(at=NOW - DAY))])["rules"]
    assert live.ingest([snapshot(NOW + 20, bus())])["duplicate"] == 1


def test_snapshots_are_packed_by_hour_and_any_one_comes_back(live, tmp_path):
    files = {at: snapshot(at, bus(at=at)) for at in (NOW, NOW + 20, NOW + 40, NOW + HOUR, NOW + DAY)}
    live.ingest({at: files[at] for at in files if at != NOW + 40})
    live.ingest({NOW + 40: files[NOW + 40]})
    packs = sorted((live.lake.path / "raw").rglob("*.zst"))
    assert [pack.name[:11] for pack in packs] == ["20260302T13", "20260302T14", "20260303T13"]
    subprocess.run(["tar", "--zstd", "-xf", packs[0], "--one-top-level=untarred"], cwd=tmp_path, check=True)
    assert [path.read_bytes() for path in sorted((tmp_path / "untarred").iterdir())] == list(files.values())[:3]

    for (name,), content in zip(live.select("vehicle_positions", "snapshot_id"), files.values(), strict=True):
        assert live.get(name) == live.get(hashlib.sha256(content).hexdigest()) == content
    assert live.get("2026-03-02T08:01:39-05:00") == files[NOW + 20]
    assert live.get("latest") == files[NOW + DAY]
    assert len(live.listed("--from", "2026-03-02T13:01:20Z", "--to", "2026-03-02", "-o", "out")) == 3
    assert live.ingest(tmp_path / "out")["status"] == "unchanged"
    assert "has no snapshot" in live.run("snapshot", "2026-03-01T00:00:00Z", "--feed", "live", status=1).stderr

    whole = packs[0].read_bytes()
    packs[0].write_bytes(whole[:20] + bytes(100) + whole[120:])
    assert "damaged" in live.run("snapshot", NOW, "--feed", "live", status=1).stderr
    packs[0].write_bytes(whole)


@pytest.mark.parametrize(
    "name",
    [
        f"{NOW}.pb",
        f"vp_{NOW}000.pb",
        "TripUpdates-2026-03-02T13-01-00Z.pb",
        "20260302T130100Z.pb",
        "2026-03-02T14:01:00+01:00.PB",
        "hour=2026-03-02T13:00:00+00:00/ts=2026-03-02T13:01:00+00:00/url=x/feed",
    ],
)
def test_the_time_of_the_fetch_is_read_from_the_name(live, tmp_path, name):
    path = tmp_path / "saved" / name
    path.parent.mkdir(parents=True)
    path.write_bytes(snapshot(NOW - 100, bus(at=NOW - 100)))
    for other in ("README.md", ".DS_Store", f"{NOW}.meta"):
        (tmp_path / "saved" / other).write_text("{}")
    line = live.ingest(tmp_path / "saved")
    assert (line["fetched"], line["files_passed_over"], line["rules"]["W008"]) == (1, 2, 1)
    assert live.select("vehicle_positions", "epoch(fetch_timestamp)") == [(NOW,)]


def test_the_time_of_a_file_counts_only_on_request(live):
    folder = live.save([snapshot(NOW - 100, bus(at=NOW - 100))])
    os.utime(folder / "0.pb", (NOW, NOW))
    assert "W008" not in live.ingest(folder)["rules"]
    assert live.ingest(folder, "--use-mtime", feed="other")["rules"]["W008"] == 1


def test_notices_are_counted_by_hour_with_a_few_samples(live):
    live.ingest([snapshot(at, *[bus(f"V{n}", None) for n in range(4)]) for at in (NOW, NOW + 20, NOW + HOUR)])
    rows = live.lake.select("notices", "epoch(noticed_at), total, samples", "where rule_id = 'W001' order by 1")
    assert [(at, total, len(json.loads(samples))) for at, total, samples in rows] == [
        (NOW - 60, 8, 5),
        (NOW - 60 + HOUR, 4, 4),
    ]


def test_a_config_changes_the_rules(live, tmp_path):
    (tmp_path / "gateline.toml").write_text(
        '[feeds.live]\nkind = "gtfs-rt"\nrules.W004.threshold = 40\nrules.E027.waive = "We send -1"\n'
        '[feeds.strict]\nkind = "gtfs-rt"\nrules.W004.tier = "P0"\n'
    )
    fast = [snapshot(NOW, bus(position={"latitude": 40, "longitude": -75, "speed": 30, "bearing": -1}))]
    assert live.ingest(fast)["rules"] == {"E027": 1}
    assert live.select("vehicle_positions", "bearing") == [(-1,)]
    assert live.ingest(fast, feed="strict", status=1)["status"] == "blocked"
    assert "26 metres a second" in live.lake.gateline("explain", "w004").stdout


def test_wrong_usage_is_explained(live, tmp_path):
    live.timetable()
    (tmp_path / "nothing").mkdir()
    folder = live.save([snapshot(NOW, bus())])
    for arguments, message in [
        ((folder, "--feed", "live", "--schedule", "tram"), "no timetable 'tram'"),
        ((folder, "--feed", "metro"), "another kind of data"),
        ((folder, "--feed", "live", "--encoding", "latin1"), "not for gtfs-rt"),
        (("nothing", "--feed", "live"), "no snapshot in"),
    ]:
        assert message in live.run("ingest", "--kind", "gtfs-rt", *arguments, status=2).stderr
    live.ingest(folder)
    live.run("ingest", write(BASE, tmp_path / "gtfs.zip"), "--feed", "live", status=2)
    assert "not a realtime feed" in live.run("snapshot", "--feed", "metro", status=2).stderr


def test_damaged_snapshots_are_accounted_for_however_the_work_is_cut(live):
    live.timetable(feed(frequencies="trip_id,start_time,end_time,headway_secs\nT2,09:00:00,10:00:00,600\n"))
    chance, files = random.Random(6), {}
    for at in range(NOW, NOW + 400 * 20, 20):
        stops = [stop(n, f"S{n}", at + n) for n in range(1, 5)]
        entities = bus(at=at // 60 * 60), update(chance.choice(["T1", "T2"]), *stops), alert({"trip": trip("T1")})
        content = bytearray(snapshot(at, *entities))
        for _ in range(chance.randrange(3)):
            content[chance.randrange(16, len(content))] = chance.randrange(256)
        files[at] = bytes(content)
    folder = live.save(files)
    one = live.ingest(folder, "--publish-blocked", "-t", 1, feed="one")
    many = live.ingest(folder, "--publish-blocked", "-t", 4, feed="many", env={"GATELINE_BLOCK_BYTES": "500"})
    assert min(one["valid"], one["quarantined"], one["duplicate"], one["undecodable"]) > 0
    assert (one["tables"], one["rules"]) == (many["tables"], many["rules"])
    for table in ("vehicle_positions", "trip_updates", "service_alerts"):
        rows = f"select * exclude (feed_id, run_id) from {live.scan(table)} where feed_id = "
        assert live.lake.duckdb.sql(f"select count(*) from ({rows} 'one' except all {rows} 'many')").fetchone() == (0,)


def test_a_lake_in_any_store_keeps_snapshots(stored, tmp_path):
    for at in (NOW, NOW + 20):
        (tmp_path / "one.pb").write_bytes(snapshot(at, bus(at=at)))
        stored.run("ingest", "one.pb", "--kind", "gtfs-rt", "--feed", "live")
    stored.run("snapshot", NOW, "--feed", "live", "-o", "got.pb")
    assert (tmp_path / "got.pb").read_bytes() == snapshot(NOW, bus())
    assert len(stored.keys("raw/")) == 1
    stored.run("audit")
