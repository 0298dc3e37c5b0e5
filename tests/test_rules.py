"""Every rule is raised by its fixture and not by its near miss, and whatever it finds leaves a sound lake."""

import json
import zipfile

import pytest

from feeds import BASE, DATE, add, cells, feed, swap, write
from rule_cases import CASES

# These need flags, history or raw bytes, and have tests of their own, here and in test_inputs.py and test_gate.py.
TESTED_APART = set(
    """too_many_rows input_too_large unreadable_input unusual_compression point_outside_bounds sudden_trip_loss
    wholesale_id_change circuit_breaker_tripped no_trips""".split()  # noqa: SIM905
)


@pytest.fixture
def totals(gateline, tmp_path):
    def run(files, *flags):
        path = files if not isinstance(files, dict) else write(files, tmp_path / "feed.zip")
        report = json.loads(gateline("validate", path, "-d", DATE, "--format", "json", *flags, status=None).stdout)
        return {notice["code"]: notice["totalNotices"] for notice in report["notices"]}

    return run


def test_the_base_feed_is_clean(totals):
    assert totals(BASE) == {}


@pytest.mark.parametrize("case", CASES, ids=[f"{at}-{case.code}" for at, case in enumerate(CASES)])
def test_rule(case, totals, lake):
    assert case.code not in totals(case.near_miss, *case.flags)
    line = lake.ingest(case.raises, "--publish-blocked", *case.flags, status=None)
    assert line["rules"].get(case.code) == case.total
    lake.audit()


def test_every_rule_has_a_case(gateline):
    rules = json.loads(gateline("explain", "--format", "json").stdout)
    assert {rule["code"] for rule in rules if rule.get("applies_to", "gtfs") == "gtfs"} == {
        case.code for case in CASES
    } | TESTED_APART


def test_rules_have_the_canonical_severities_and_sample_fields(gateline, shared):
    ours = {rule["code"]: rule for rule in json.loads(gateline("explain", "--format", "json").stdout)}
    lines = (shared.parent / "reference" / "gtfs-notices.tsv").read_text().splitlines()[1:]
    assert len(lines) == 186
    for code, severity, _, fields, *_ in (line.split("\t") for line in lines):
        assert (code, ours[code]["severity"], ",".join(ours[code]["sample_fields"])) == (code, severity, fields)


def test_point_outside_bounds(totals):
    assert totals(BASE, "--bounds=-75.1,39.9,-74.9,40.0135") == {}
    assert totals(BASE, "--bounds=-75.1,39.9,-74.9,40.0134") == {"point_outside_bounds": 2}


def with_trips(count):
    numbers = range(3, count + 1)
    times = [f"T{n},10:{n:02}:00,10:{n:02}:00,S1,1,0\nT{n},11:{n:02}:00,11:{n:02}:00,S4,2,1500" for n in numbers]
    return feed(trips=add(*(f"R1,WK,T{n},North Orchard,SH1" for n in numbers)), stop_times=add(*times))


@pytest.mark.parametrize(("trips", "found"), [(10, True), (38, False)])
def test_sudden_trip_loss(lake, totals, trips, found):
    lake.ingest(with_trips(40), date="2026-03-01")
    assert ("sudden_trip_loss" in totals(with_trips(trips), "--lake", lake.path, "--feed", "metro")) == found
    assert ("sudden_trip_loss" in lake.ingest(with_trips(trips))["rules"]) == found


@pytest.mark.parametrize(("renamed", "found"), [(40, True), (4, False)])
def test_wholesale_id_change(lake, renamed, found):
    def with_stops(changed):
        return feed(stops=add(*(f"{'Y' if n < changed else 'X'}{n},Stop {n},40.{n:03},-75.01" for n in range(40))))

    lake.ingest(with_stops(0), date="2026-03-01")
    assert ("wholesale_id_change" in lake.ingest(with_stops(renamed))["rules"]) == found


def test_too_many_rows(totals, tmp_path):
    with zipfile.ZipFile(write(feed(shapes=None), tmp_path / "long.zip"), "a", zipfile.ZIP_DEFLATED, 1) as archive:
        archive.compresslevel = 1
        with archive.open("shapes.txt", "w") as entry:
            entry.write(BASE["shapes.txt"].encode())
            entry.writelines([b"\n" * 10**6] * 1000)
    assert totals(tmp_path / "long.zip")["too_many_rows"] == 1


def test_one_bad_cell_hides_no_other_finding(totals):
    files = feed(
        agency=add("B,Birch Coaches,-,America/New_York,en"),
        routes=add("R2,B,2,Birch Line,3,,", "R3,C,3,Cedar Line,3,,"),
        stop_times=[cells(3, arrival_time="8h02"), swap("T2,09:04:00,09:04:00", "T2,09:01:00,09:01:00")],
    )
    found = totals(files)
    codes = (
        "invalid_url",
        "foreign_key_violation",
        "invalid_time",
        "stop_time_with_arrival_before_previous_departure_time",
    )
    assert [found.get(code) for code in codes] == [1, 1, 1, 1]
    assert "stop_time_with_only_arrival_or_departure_time" not in found
