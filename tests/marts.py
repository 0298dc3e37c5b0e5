"""One lake with every kind of data and of history, for the tests of the marts."""

import random
from datetime import UTC, date, datetime, timedelta

from agency import Agency, at, mount, seen, tap
from exports import clock
from feeds import BASE, add, cells, feed, swap
from records import KEY, Feed, ping
from servers import Site
from snapshots import position, snapshot, stop, trip, update
from vendor import Vendor

CALENDAR = BASE["calendar.txt"].splitlines()[0] + "\n"
EVERY_DAY = swap("1,1,1,1,1,0,0", "1,1,1,1,1,1,1")
FIRST = date(2026, 3, 1)


def with_trip(name, leaves, arrives, service="WK"):
    calls = add(f"{name},{leaves},{leaves},S1,1,", f"{name},{arrives},{arrives},S4,2,")
    return {"trips": add(f"R1,{service},{name},North Orchard,"), "stop_times": calls}


# F runs at 10:00, 10:20, 10:40, 11:00 and 11:30. Its template's own times count for nothing.
FREQUENT = with_trip("F", "06:00:00", "06:10:00") | {
    "frequencies": "trip_id,start_time,end_time,headway_secs\nF,10:00:00,11:00:00,1200\nF,11:00:00,11:31:00,1800\n"
}
NIGHT = (with_trip("EARLY", "00:30:00", "03:30:00"), with_trip("OWL", "25:30:00", "27:30:00"))
FLEXIBLE = {
    "stop_times": "trip_id,stop_id,stop_sequence,start_pickup_drop_off_window,end_pickup_drop_off_window,pickup_type,"
    "drop_off_type\nT1,S1,1,08:00:00,12:00:00,2,1\nT1,S2,2,08:00:00,12:00:00,1,2\n",
    "trips": "route_id,service_id,trip_id\nR1,WK,T1\n",
    "shapes": None,
}


def random_versions():
    """By feed_date, the dates of each of three services, with the feed that says so."""
    chance, versions = random.Random(5), {}
    for offset in chance.sample(range(120), 6):
        services, calendar, exceptions = {}, CALENDAR, "service_id,date,exception_type\n"
        start = FIRST + timedelta(offset + chance.randint(-20, 20))
        span = [start + timedelta(day) for day in range(chance.randint(10, 35))]
        for name in ("WK", "B", "DATED"):
            week = [0] * 7 if name == "DATED" else [chance.randint(0, 1) for _ in range(7)]
            if name != "DATED":
                calendar += f"{name},{','.join(map(str, week))},{span[0]:%Y%m%d},{span[-1]:%Y%m%d}\n"
            changes = {day: chance.choice([1, 2]) for day in chance.sample(span, 6)}
            exceptions += "".join(f"{name},{day:%Y%m%d},{kind}\n" for day, kind in changes.items())
            services[name] = {day for day in span if changes.get(day, week[day.weekday()]) == 1}
        others = (with_trip(name, "10:00:00", "10:06:00", name) for name in ("B", "DATED"))
        versions[FIRST + timedelta(offset)] = services, feed(*others, calendar=calendar, calendar_dates=exceptions)
    return versions


def add_timetables(lake):
    lake.ingest(feed(*NIGHT, FREQUENT, calendar=EVERY_DAY))
    lake.ingest(feed(*NIGHT, calendar=EVERY_DAY, agency=swap("America/New_York", "Australia/Lord_Howe")), feed="island")
    lake.ingest(feed(FLEXIBLE), feed="flex")
    lake.ingest(feed(calendar=cells(2, start_date="19000101", end_date="99991231")), feed="forever")
    for feed_date, (_, files) in random_versions().items():
        lake.ingest(files, feed="random", date=feed_date.isoformat())


def add_histories(lake):
    today = datetime.now(UTC)
    first, near, last = (f"{today + timedelta(days):%Y%m%d}" for days in (-100, 25, 100))
    dates = {
        "calendar": [EVERY_DAY, cells(2, start_date=first, end_date=last)],
        "feed_info": cells(2, feed_end_date=near),
    }
    flawed, broken = feed(dates, routes=cells(2, route_color="0")), feed(dates, stop_times=cells(2, stop_id="nowhere"))
    torn = lake.path.parent / "torn.zip"
    torn.write_bytes(b"PK\3\4 torn")
    histories = {
        "rocky": [(-6, flawed, "published"), (-4, flawed, "unchanged"), (-1, broken, "blocked"), (0, torn, "failed")],
        "steady": [(-1, flawed, "published"), (0, flawed, "unchanged")],
        "mended": [
            (-1, feed(stop_times=None), "blocked"),
            (0, broken, "blocked"),
            (0, flawed, "published"),
            (0, feed(dates), "published"),
        ],
    }
    for name, runs in histories.items():
        for day, source, status in runs:
            assert lake.ingest(source, feed=name, date=None, env=clock(day), status=None)["status"] == status

    bins = Feed(lake, "telemetry", "bins")
    first = [ping(1), ping(2), ping(3, fill_pct=101)]
    for batch in (first, first, [ping(4), ping(5, fill_pct=102), ping(6, fill_pct=103)]):
        bins.ingest(batch)


def second(time):
    return int(datetime.fromisoformat(at(time)).timestamp())


def add_realtime(lake):
    """From 08:02 to 11:05 on Monday. T2 is canceled, and the runs of F at 10:00 and 10:40 are never seen."""

    def bus(time, lag=0, **named):
        return position("bus-1", 40, -75, trip=trip(**named), timestamp=second(time) - lag)

    canceled = update("T2", trip=trip("T2", schedule_relationship="CANCELED"))
    feeds = {
        "places": {
            "08:02:00": [bus("08:02:00", 5, trip_id="T1")],
            "08:02:20": [bus("08:02:20", 10, trip_id="T1")],
            "10:22:00": [bus("10:22:00", 15, trip_id="F", start_time="10:21:30")],
            "10:30:00": [bus("10:30:00", 20, trip_id="X", route_id="R1", schedule_relationship="ADDED")],
            "11:05:00": [bus("11:05:00", 60, trip_id="F", start_time="11:00:00")],
        },
        "updates": {
            "08:03:00": [update("T1", stop(3, "S3", second("08:04:00")), stop(4, "S4", second("08:06:00")))],
            "08:50:00": [update("T2", stop(1, "S1", second("09:00:00")))],
            "08:55:00": [canceled],
        },
    }
    for name, snapshots in feeds.items():
        folder = lake.path.parent / name
        folder.mkdir()
        for time, entities in snapshots.items():
            (folder / f"{second(time)}.pb").write_bytes(snapshot(second(time) - 2, *entities))
        lake.gateline("ingest", folder, "--feed", name, "--kind", "gtfs-rt", "--schedule", "metro", "--lake", lake.path)


def add_polls(lake):
    """A realtime feed, polled once a day: it answers twice, then has no file, and then twice sends a web page."""
    good, page = snapshot(second("08:00:00"), position("bus-1", 40, -75)), b"<html>Maintenance</html>"
    config = lake.path.parent / "polled.toml"
    with Site() as site:
        config.write_text(f'[feeds.polled]\nkind = "gtfs-rt"\nurl = "{site.url}/feed"\n')
        for day, answer in enumerate([good, good, None, page, page], -4):
            site.files = {"/feed": answer} if answer else {}
            lake.gateline("run", "--config", config, "--lake", lake.path, env=clock(day), status=None)


def add_lasting_failures(lake):
    """An API that fails after a page without records, and a feed whose blocked input has since expired."""
    config = lake.path.parent / "failing.toml"
    place = ("--config", config, "--lake", lake.path)
    with Vendor() as vendor:
        vendor.edit = lambda page, call: page | {"next_cursor": "c2"}
        vendor.meddle = lambda call: call.number > 1 and call.answer(503)
        config.write_text(f'[feeds.api]\n{vendor.feed()}\n[feeds.old]\nkind = "telemetry"\nraw_retention = "1d"\n')
        lake.gateline("run", "api", *place, env={"GATELINE_KEY": KEY}, status=3)
    Feed(lake, "telemetry", "old").ingest([ping(1, fill_pct=101)], env=clock(-3), status=1)
    lake.gateline("compact", "--feed", "old", *place)


def add_fares(lake):
    agency = Agency(lake)
    agency.devices(mount("D1", vehicle_id="bus-1"), mount("gate", stop_id="S3"))
    agency.positions(seen("08:02:00", 500))
    agency.taps.ingest(
        [
            tap("a", "08:02:00", currency="USD"),
            tap("b", "08:02:10", amount="0.10", currency="usd"),
            tap("c", "08:02:20", amount="1.00", transaction_type="refund", currency="USD"),
            tap("lost", "08:59:59", device="unknown"),
            tap("summer", "2026-11-01T01:30:00-04:00", device="gate"),
            tap("winter", "2026-11-01T01:30:00-05:00", device="gate"),
        ]
    )
    agency.align()
    agency.align(first="2026-10-31", last="2026-11-01")


def fill(lake):
    for add_part in (add_timetables, add_histories, add_realtime, add_polls, add_lasting_failures, add_fares):
        add_part(lake)
