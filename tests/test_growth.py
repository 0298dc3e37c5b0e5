"""What keeps awkward input cheap must leave the results exact. bench/growth.py has the timings."""

import json
import random
from itertools import combinations

import pytest

from feeds import BASE, DATE, feed, write
from records import tap

TIMES = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"


@pytest.fixture
def notices(gateline, tmp_path):
    def run(**tables):
        path = write(feed(**tables), tmp_path / "feed.zip")
        report = json.loads(gateline("validate", path, "-d", DATE, "--format", "json", status=None).stdout)
        return {notice["code"]: notice["totalNotices"] for notice in report["notices"]}

    return run


def lines(header, rows):
    return header + "".join(",".join(map(str, row)) + "\n" for row in rows)


def test_overlaps_in_a_block_whose_trips_each_have_a_service(notices):
    chance = random.Random(1)
    days = [f"2026{month:02}{day:02}" for month in range(3, 10) for day in range(1, 29)]
    calendars = [set(chance.sample(days, size)) for size in (1, 1, 1, 2, 3, 5, 20, 60, 150) * 3]
    trips = [(chance.choice(calendars), chance.randrange(10, 20)) for _ in range(200)]
    found = notices(
        calendar=None,
        calendar_dates=lines(
            "service_id,date,exception_type\n", ((at, day, 1) for at, trip in enumerate(trips) for day in trip[0])
        ),
        trips=lines("route_id,service_id,trip_id,block_id\n", (("R1", at, at, "B") for at in range(len(trips)))),
        stop_times=lines(
            TIMES,
            (
                (at, *[f"{hour + 2 * n}:30:00"] * 2, f"S{n + 1}", n)
                for at, (_, hour) in enumerate(trips)
                for n in range(2)
            ),
        ),
    )
    expected = sum(bool(a[0] & b[0]) and abs(a[1] - b[1]) < 2 for a, b in combinations(trips, 2))
    assert found["block_trips_with_overlapping_stop_times"] == expected > 1000


def test_overlaps_among_the_zones_of_one_long_trip(notices):
    chance = random.Random(2)
    calls = [[chance.randrange(*each) for each in ((3,), (10, 15), (12, 20), (1, 3), (1, 4))] for _ in range(300)]
    rings = [
        [[-75 + zone + east, 40 + north] for east, north in ((0, 0), (1.5, 0), (0, 1), (0, 0))] for zone in range(3)
    ]
    features = [
        {"type": "Feature", "id": f"Z{at}", "properties": {}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
        for at, ring in enumerate(rings)
    ]
    window = "start_pickup_drop_off_window,end_pickup_drop_off_window"
    found = notices(
        locations=json.dumps({"type": "FeatureCollection", "features": features}),
        stop_times=lines(
            f"trip_id,stop_sequence,location_id,{window},pickup_type,drop_off_type\n",
            (("T1", at, f"Z{c[0]}", f"{c[1]}:00:00", f"{c[2]}:00:00", *c[3:]) for at, c in enumerate(calls)),
        ),
    )
    expected = sum(
        abs(a[0] - b[0]) == 1 and a[1] < b[2] and b[1] < a[2] and (a[3] == b[3] or a[4] == b[4])
        for a, b in combinations(calls, 2)
    )
    assert found["overlapping_zone_and_pickup_drop_off_window"] == expected > 1000


@pytest.mark.parametrize(("rounds", "clashes"), [(100, None), (101, 1)])
def test_a_trip_may_go_round_as_often_as_its_shape(notices, rounds, clashes):
    places = [(40, -75), (40.01, -75), (40.01, -74.99), (40, -74.99)]
    found = notices(
        stops=lines("stop_id,stop_name,stop_lat,stop_lon\n", ((f"S{n}", "Stop", *places[n]) for n in range(4))),
        shapes=lines(
            "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence\n", (("SH1", *places[n % 4], n) for n in range(400))
        ),
        stop_times=lines(TIMES, (("T1", "", "", f"S{n % 4}", n) for n in range(4 * rounds))),
    )
    assert found["stop_has_too_many_matches_for_shape"] == 4 * rounds
    assert found.get("stops_match_shape_out_of_order") == clashes


def test_every_repeat_of_a_trip_id_is_reported_and_the_first_sixteen_are_checked(notices):
    found = notices(trips=BASE["trips.txt"] + "R1,WK,T1,Quarry Road,SH1\n" * 100)
    assert (found["duplicate_key"], found["trip_headsign_matches_intermediate_stop"]) == (100, 15)


def test_one_key_that_is_corrected_many_times_on_several_days(taps):
    def versions(days, first):
        return [tap(1, amount=f"{first + n}.00", tap_timestamp=f"2026-{day}T08:00:00Z") for n, day in enumerate(days)]

    taps.configure('contract = { on_conflict = "latest", window_days = 10 }')
    taps.ingest(versions(["03-01", "03-01", "03-02", "06-01", "06-01"], 10))
    taps.ingest([tap(2)])
    taps.ingest(versions(["03-02", "03-01", "03-03"], 20))
    assert taps.column("amount::text") == ["14.0000", "2.7500", "22.0000"]
    assert taps.counts(versions(["03-01", "03-01"], 10)) == (0, 0, 2)
