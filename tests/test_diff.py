"""What changed between two versions of a timetable."""

import json
import random
from collections import Counter
from datetime import date, timedelta

import pytest

from exports import files_in, numbered_rows
from feeds import BASE, add, cells, feed, swap
from rule_cases.blocks import table

LATER = "2026-03-09"
WEEKDAYS = "monday,tuesday,wednesday,thursday,friday,saturday,sunday"


def diff(lake, before, after):
    lake.ingest(before)
    lake.ingest(after, date=LATER)
    return json.loads(lake.gateline("diff", "--feed", "metro", "--format", "json").stdout)


def ids(changes):
    return {kind: [row["id"] for row in rows] for kind, rows in changes.items() if isinstance(rows, list) and rows}


def test_names_each_change(lake):
    after = feed(
        routes=[swap("003366", "004477"), add("R2,A,2,Quarry Line,3,,")],
        stops=[swap("S2,Quarry Road,40.0045", "S2,Quarry Lane,40.0046"), cells(4, shelter="yes")],
        trips=[swap("T2", "T9"), add("R2,WK,T3,Quarry Lane,")],
        stop_times=[
            swap("T2", "T9"),
            swap("08:06:00", "08:07:00"),
            add("T3,10:00:00,10:00:00,S1,1,", "T3,10:05:00,10:05:00,S2,2,"),
        ],
        calendar=swap("20260101,20261231", "20261228,20270105"),
        feed_info=swap("2026.1", "2026.2"),
    )
    before = feed(stops=add("S5,Old Depot,40.02,-75"), calendar=swap("20260101", "20261224"))
    found = diff(lake, before, after)
    assert ids(found["routes"]) == {"added": ["R2"], "changed": ["R1"]}
    assert ids(found["stops"]) == {"removed": ["S5"], "changed": ["S2", "S3"]}
    assert found["stops"]["changed"][1]["fields"] == [{"field": "shelter", "old": None, "new": "yes"}]
    assert ids(found["trips"]) == {"added": ["T3"], "changed": ["T1"], "renamed": ["T9"]}
    assert [change["table_name"] for change in found["tables"]] == ["calendar", "feed_info"]
    unused = {"rule_id": "stop_without_stop_time", "severity_tier": "P2", "table_name": "stops", "old": 1, "new": 0}
    assert unused in found["findings"]

    text = lake.gateline("diff").stdout
    assert text.partition("\n")[2].startswith("""\
routes: 1 -> 2; 1 added, 1 changed
  + R2 (2 Quarry Line)
  ~ R1 (1 Orchard Line): route_color 003366 -> 004477
stops: 5 -> 4; 1 removed, 2 changed
  - S5 (Old Depot)
  ~ S2 (Quarry Lane): stop_name Quarry Road -> Quarry Lane; stop_lat 40.0045 -> 40.0046
  ~ S3 (Town Hall): shelter (blank) -> yes
trips: 2 -> 3; 1 added, 1 changed, 1 renamed
  + T3 (R2 Quarry Lane)
  ~ T1 (R1 North Orchard): stop_times differ
  = T9 (R1 North Orchard): was T2
service days: 6 -> 7; 3 added, 2 removed, 4 changed
  + 2027-01-01
  + 2027-01-04 to 2027-01-05
  - 2026-12-24 to 2026-12-25
  ~ 2026-12-28 to 2026-12-31: 2 -> 3 trips
other tables: 2 changed
""")
    assert "    and 1 more\n" in lake.gateline("diff", "--limit", 1).stdout
    assert "routes: 2 -> 1; 1 removed" in lake.gateline("diff", LATER, found["old"]["version_id"]).stdout


def test_order_and_spelling_are_no_change(lake):
    def reversed_all(text):
        header, *rows = (",".join(reversed(line.split(","))) for line in text.splitlines())
        return table(header, *reversed(rows))

    before = feed(stops=cells(2, a="1", b="2"), stop_times=cells(2, a="1", b="2"), shapes=cells(2, a="1", b="2"))
    after = {name: reversed_all(text.replace("08:0", "8:0").replace(".0000", "")) for name, text in before.items()}
    found = diff(lake, before, after)
    assert [ids(found[name]) for name in ("routes", "stops", "trips", "service_days")] == [{}] * 4
    assert found["tables"] == []


@pytest.mark.parametrize(
    "edit",
    [
        {"stop_times": lambda text: text.replace("S2,2", "S9,2", 1).replace("S3,3", "S2,3", 1).replace("S9", "S3")},
        {"stop_times": cells(3, pickup_type=0)},
        {"stop_times": cells(3, note="x")},
        {"frequencies": table("trip_id,start_time,end_time,headway_secs", "T1,08:00:00,09:00:00,600")},
    ],
)
def test_any_change_within_a_trip_is_seen(lake, edit):
    assert ids(diff(lake, BASE, feed(edit))["trips"]) == {"changed": ["T1"]}


def trips_by_date(files):
    def rows(name):
        return [cells for _, cells in numbered_rows(files.get(name, b""))]

    runs = set()
    for row in rows("calendar.txt"):
        first, last = date.fromisoformat(row["start_date"]), date.fromisoformat(row["end_date"])
        days = (first + timedelta(count) for count in range((last - first).days + 1))
        runs |= {(row["service_id"], day) for day in days if row[WEEKDAYS.split(",")[day.weekday()]] == "1"}
    for row in rows("calendar_dates.txt"):
        (runs.add if row["exception_type"] == "1" else runs.discard)(
            (row["service_id"], date.fromisoformat(row["date"]))
        )
    trips, counts = Counter(row["service_id"] for row in rows("trips.txt")), Counter()
    for service, day in runs:
        counts[day.isoformat()] += trips[service]
    return counts


def assert_days(found, before, after):
    old, new = trips_by_date(before), trips_by_date(after)
    expected = [{"date": day, "old": old[day], "new": new[day]} for day in sorted(old | new) if old[day] != new[day]]
    assert found["service_days"] == {"old": len(+old), "new": len(+new), "changed": expected}


@pytest.mark.parametrize("seed", range(2))
def test_service_days_are_those_counted_one_by_one(lake, seed):
    chance = random.Random(seed)

    def version():
        services = ("WK", "X")
        days = {name: ",".join(chance.choices("011", k=7)) for name in services}
        weekly = (
            f"{name},{days[name]},202603{chance.randint(5, 12):02},202603{chance.randint(12, 25)}" for name in days
        )
        dated = (
            f"{name},202603{day:02},{chance.randint(1, 2)}"
            for name in services
            for day in chance.sample(range(1, 31), 9)
        )
        files = feed(
            calendar=table(f"service_id,{WEEKDAYS},start_date,end_date", *weekly),
            calendar_dates=table("service_id,date,exception_type", *dated),
            trips=swap("WK,T2", "X,T2"),
        )
        return {name: text.encode() for name, text in files.items()}

    before, after = version(), version()
    assert_days(diff(lake, before, after), before, after)


def test_two_real_versions(shared, lake):
    paths = [shared / f"gtfs/transcollines-{day}.zip" for day in ("2025-12-16", "2026-04-17")]
    found = diff(lake, *paths)
    before, after = map(files_in, paths)
    assert_days(found, before, after)
    for name in ("routes", "stops", "trips"):
        old, new = (
            {row[f"{name[:-1]}_id"] for _, row in numbered_rows(files[f"{name}.txt"])} for files in (before, after)
        )
        changes = found[name]
        assert {row["id"] for row in changes["added"] + changes["renamed"]} == new - old
        assert {row.get("old_id", row["id"]) for row in changes["removed"] + changes["renamed"]} == old - new


def test_one_version_is_not_enough(lake):
    lake.ingest(BASE)
    assert "nothing to compare" in lake.gateline("diff", status=2).stderr
    assert "it has 2026-03-02" in lake.gateline("diff", "2026-01-01", status=2).stderr
