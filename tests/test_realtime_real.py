"""Decoding beside the official bindings, and the rules beside another validator."""

# ruff: noqa: F811
import json
import subprocess
import sys
from itertools import count
from pathlib import Path

import pytest

from live_feeds import NOW, TABLES, live  # noqa: F401
from snapshots import ENUMS, FIELDS, encode

BINDINGS = Path(sys.prefix, "realtime/bin/python")
OURS_ALONE = {"snapshot_id", "snapshot_time", "fetch_timestamp", "service_date", "service_date_inferred", "run_id"}
OURS_ALONE |= {"schedule_version_id", "feed_id", "dt"}
LISTS = {"multi_carriage_details", "translations", "images"}
LISTS |= {"active_periods", "communication_periods", "impact_periods"}
REAL = ["bart-2019", "halifax-2025", "mbta-2017", "metro-transit-mn-2019", "nyc-bus-2025", "nyct-ace-2024-02-08"]


def compare(live, folder, tmp_path):
    """Every stored value must be the bindings', and every one of theirs stored. Returns the columns without any."""
    line = live.ingest(folder)
    subprocess.run(
        [BINDINGS, Path(__file__).with_name("realtime_bindings.py"), tmp_path, *folder.iterdir()], check=True
    )
    assert (line["quarantined"], line["cells_set_aside"]) == (0, 0)
    sql, unused = live.lake.duckdb.sql, set()
    live.lake.duckdb.create_function(
        "sorted_json", lambda text: json.dumps(json.loads(text), sort_keys=True), [str], str
    )
    assert {table for table in TABLES if (tmp_path / f"{table}.parquet").exists()} == line["tables"].keys()
    for table, counts in line["tables"].items():
        expected = f"'{tmp_path}/{table}.parquet'"
        given = set(sql(f"from {expected}").columns) - {"sha"}
        types = {name: kind for name, kind, *_ in sql(f"describe from {live.scan(table)}").fetchall()}
        assert given <= types.keys()
        ours, theirs = ["snapshot_id[18:]"], ["sha"]
        for name in types.keys() - OURS_ALONE:
            ours.append(
                f"sorted_json({name})" if name in LISTS else f"epoch({name})" if "TIME" in types[name] else name
            )
            theirs.append(name if name in given else "null")
            unused |= {name} - given
        stored, read = (
            f"select {', '.join(ours)} from {live.scan(table)}",
            f"select {', '.join(theirs)} from {expected}",
        )
        assert sql(f"{stored} except all {read} limit 3").fetchall() == []
        assert sql(f"select (select count(*) from {expected}) - count(*) from {live.scan(table)}").fetchone() == (
            counts["duplicate"],
        )
        if counts["duplicate"]:
            fields = ", ".join(
                each for each in theirs[1:] if each not in ("feed_timestamp", "entity_index", "entity_id", "null")
            )
            places = f"select snapshot_id[18:], entity_index from {live.scan(table)}"
            kept = f"select {fields} from {expected} where (sha, entity_index) in ({places})"
            assert sql(f"select {fields} from {expected} except {kept}").fetchall() == []
    return unused


@pytest.mark.parametrize("name", REAL)
def test_real_snapshots_decode_as_in_the_official_bindings(shared, live, tmp_path, name):
    assert sorted(folder.name for folder in (shared / "gtfs-rt").iterdir()) == REAL
    compare(live, shared / "gtfs-rt" / name, tmp_path)


INTEGERS = {"is_deleted", "delay", "uncertainty", "stop_sequence", "current_stop_sequence", "occupancy_percentage"}
INTEGERS |= {"carriage_sequence", "direction_id", "route_type"}
TIMES = ("timestamp", "time", "scheduled_time", "start", "end")
REPEATED = ("StopTimeUpdate", "Carriage", "Range", "Selector", "Translation", "LocalizedImage")


def filled(message, numbers, turn):
    """Every field has a value of its own, and over the turns every enum has each of its names."""
    fields = {}
    for name, (_, kind) in FIELDS[message].items():
        number = next(numbers)
        if kind in ENUMS:
            names = ENUMS[kind].replace("-", "").split()
            fields[name] = names[(turn + len(fields)) % len(names)]
        elif kind in FIELDS:
            fields[name] = [filled(kind, numbers, turn) for _ in range(2 if kind in REPEATED else 1)]
        elif kind or name in INTEGERS:
            fields[name] = number % 800 / 9 if kind else -number if name == "delay" else number
        elif name != "-":
            fields[name] = NOW - number if name in TIMES else f'{name} "{number}" \\ é\n'
    return fields


def test_every_field_of_the_spec_decodes_as_in_the_official_bindings(live, tmp_path):
    numbers = count(1)
    entities = [filled("Entity", numbers, turn) | {"trip_modifications": b""} for turn in range(14)]
    folder = live.save([encode({"header": filled("Header", numbers, 0), "entity": entities})])
    assert compare(live, folder, tmp_path) == set()


def test_totals_on_halifax_are_another_validators_but_for_the_documented_differences(shared, live):
    # Those of gtfs-rt-validator 0.3.0, which `make bench-realtime_rules` runs.
    theirs = {"E001": 41, "E003": 2, "E004": 2, "E011": 107, "E022": 140, "E024": 51, "E029": 25, "E045": 2376}
    theirs |= {"E047": 1, "E049": 3, "E051": 2, "W001": 242, "W002": 1, "W003": 279, "W004": 1, "W009": 1283}
    differences = {"E001": -41, "E029": -3, "E047": -1, "E051": 93, "W003": -4, "W009": 8}
    live.timetable(shared / "gtfs/halifax-2025.zip", date="2025-08-25")
    ours = live.ingest(shared / "gtfs-rt/halifax-2025")["rules"]
    assert ours == {code: total for code in theirs if (total := theirs[code] + differences.get(code, 0))}
