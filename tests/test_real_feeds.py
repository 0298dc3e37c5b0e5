"""The shared real feeds, against counts made without gateline."""

import csv
import io
import json
import zipfile
from pathlib import PurePosixPath

import pytest

from conftest import SHARED

EXPECTED = json.loads((SHARED / "expected-notices.json").read_text()) if SHARED.is_dir() else {"absent": None}
# The canonical validator gives up on a file of these, and with it on the checks that need the file.
PARTLY_READ = {"wmata-rail-2026", "atb-nord-2019", "porto-alegre-2019", "zhelez-2024", "riga-2019"}


def count_rows(path):
    if path.is_dir():
        files = {file.name: file.read_bytes() for file in path.iterdir()}
    else:
        with zipfile.ZipFile(path) as archive:
            files = {PurePosixPath(name).name: archive.read(name) for name in archive.namelist()}
    counts = {}
    for name, data in files.items():
        if name.endswith(".txt"):
            counts[name.removesuffix(".txt")] = sum(map(any, csv.reader(io.StringIO(data.decode("latin1"), None)))) - 1
        elif name == "locations.geojson":
            counts["locations"] = len(json.loads(data)["features"])
    return counts


@pytest.mark.parametrize("name", EXPECTED)
def test_publishes_with_every_trip_and_accounts_for_every_row(shared, lake, name):
    flags = ("--encoding", "latin1") if "atb-nord" in name else ()
    line = lake.ingest(shared / name, *flags, date=EXPECTED[name]["date"])
    counts = count_rows(shared / name)
    assert line["status"] == "published"
    assert lake.count("trips") == counts["trips"]
    assert lake.count("stop_times") == counts["stop_times"]
    assert set(line["tables"]) == {table for table in counts if lake.root(table).exists()}
    for table, tally in line["tables"].items():
        set_aside = lake.count("quarantine", f"table_name = '{table}' and scope = 'row'")
        assert lake.count(table) + set_aside + tally["duplicate"] == counts[table], table
    assert lake.dangling() == []
    lake.audit()


@pytest.mark.parametrize("name", EXPECTED)
def test_totals_are_the_canonical_validators(shared, gateline, name):
    rules = json.loads(gateline("explain", "--format", "json").stdout)
    canonical = {rule["code"] for rule in rules if rule["origin"] == "canonical"}
    done = gateline("validate", shared / name, "-d", EXPECTED[name]["date"], "--format", "json", status=None)
    ours = {n["code"]: n["totalNotices"] for n in json.loads(done.stdout)["notices"] if n["code"] in canonical}
    theirs = EXPECTED[name]["totals"]
    if PurePosixPath(name).stem not in PARTLY_READ:
        assert ours == theirs
    else:
        artefacts = {"missing_required_file", "missing_calendar_and_calendar_date_files"} if "riga" in name else set()
        assert {code: total for code, total in theirs.items() if ours.get(code, 0) < total}.keys() == artefacts


def test_a_feed_in_another_encoding_is_blocked_until_that_is_named(shared, lake):
    assert lake.ingest(shared / "gtfs/atb-nord-2019", status=1)["rules"]["circuit_breaker_tripped"] == 1
    lake.ingest(shared / "gtfs/atb-nord-2019", "--encoding", "latin1")
    assert lake.count("stops", "stop_name like '%ø%'") > 500


@pytest.mark.parametrize("name", ["hart-2018", "lane-2023", "ryobi-2019"])
def test_stop_times_have_the_values_that_duckdb_reads(shared, lake, tmp_path, name):
    lake.ingest(shared / f"gtfs/{name}.zip")
    with zipfile.ZipFile(shared / f"gtfs/{name}.zip") as archive:
        text = archive.extract("stop_times.txt", tmp_path)
    theirs = f"""select trip_id, stop_id, stop_sequence::int, lpad(arrival_time, 8, '0'),
        epoch(departure_time::interval)::int, shape_dist_traveled::double, pickup_type::int
        from read_csv('{text}', all_varchar = true)"""
    ours = f"""select trip_id, stop_id, stop_sequence, arrival_time, departure_secs, shape_dist_traveled, pickup_type
        from {lake.scan("stop_times")}"""
    assert lake.duckdb.sql(f"({theirs} except all {ours}) union all ({ours} except all {theirs})").fetchmany(3) == []
