"""Tiers, what each finding sets aside, and the circuit breaker."""

import pytest

from feeds import BASE, DATE, add, cells, drop, feed, swap, write
from rule_cases.blocks import FARE, FLEX, FREQUENCY, PATHWAYS, STATION, TRANSFER, table


def fleet(trips, broken):
    """A feed of so many trips, of which the first few have a time that cannot be read."""
    times = [
        f"X{n},{'8h' if n < broken else '08:00:00'},08:00:00,S1,1\nX{n},08:30:00,08:30:00,S4,2" for n in range(trips)
    ]
    return feed(
        shapes=None,
        trips=table("route_id,service_id,trip_id", *(f"R1,WK,X{n}" for n in range(trips))),
        stop_times=table("trip_id,arrival_time,departure_time,stop_id,stop_sequence", *times),
    )


@pytest.mark.parametrize(
    ("edit", "rule", "reason", "tier"),
    [
        (cells(3, stop_id="S9"), "foreign_key_violation", "broken_reference", "P0"),
        (cells(3, stop_id=""), "missing_required_field", "missing_field", "P0"),
        (cells(3, stop_sequence="x"), "invalid_integer", "type_error", "P0"),
        (cells(3, stop_sequence="4294967297"), "invalid_integer", "type_error", "P0"),
        (swap("T1,08:02:00,", "T1,08:02:00,extra,"), "invalid_row_length", "malformed_record", "P0"),
        (cells(3, arrival_time="8h15"), "invalid_time", "bad_timestamp", "P1"),
        (cells(3, departure_time="08:01:00"), "start_and_end_range_out_of_order", None, "P1"),
        (
            swap("T1,08:02:00,08:02:00", "T1,07:02:00,07:02:00"),
            "stop_time_with_arrival_before_previous_departure_time",
            None,
            "P1",
        ),
    ],
)
def test_a_bad_stop_time_costs_its_whole_trip(lake, edit, rule, reason, tier):
    files = feed(FREQUENCY, stop_times=edit)
    if tier == "P0":
        assert lake.ingest(files, feed="kept", status=1)["status"] == "blocked"
        assert not (lake.path / "valid").exists()
        assert lake.count("quarantine") == 6
    line = lake.ingest(files, *(["--publish-blocked"] if tier == "P0" else []))
    assert (line["status"], line["published_blocked"], line["quarantined"]) == ("published", tier == "P0", 6)
    assert lake.column("trips", "trip_id") == ["T2"]
    assert lake.column("stop_times", "trip_id") == ["T2"] * 4

    columns = "entry_id, table_name, source_line, reason_code, rule_id, severity_tier, caused_by, original"
    root, *others = lake.select("quarantine", columns, "where feed_id = 'metro' order by caused_by nulls first")
    assert root[1:7] == ("stop_times", 3, reason or root[3], rule, tier, None)
    assert root[7].decode() == files["stop_times.txt"].split("\n")[2]
    assert {other[3:7] for other in others} == {("dependent", rule, tier, root[0])}
    assert sorted(other[1] for other in others) == ["frequencies", "stop_times", "stop_times", "stop_times", "trips"]
    lake.audit()


@pytest.mark.parametrize(
    ("edits", "trips"),
    [
        ([cells(5, arrival_time="", departure_time=""), add("T1,,,S4,4,1500")], ["T2"]),
        (
            [cells(3, arrival_time=""), cells(4, departure_time="08:05:00"), add("T1,08:04:00,08:05:00,S3,3,1000")],
            ["T1", "T2"],
        ),
    ],
)
def test_an_exact_repeat_does_not_change_what_a_trip_costs(lake, edits, trips):
    assert lake.ingest(feed(stop_times=edits))["duplicate"] == 1
    assert lake.column("trips", "trip_id") == trips


def test_a_sequence_that_repeats_with_other_content_blocks(lake):
    lake.ingest(feed(stop_times=add("T1,08:03:00,08:03:00,S2,2,500")), status=1)
    assert [entry[:2] for entry in lake.ledger() if entry[4] == "conflict"] == [("stop_times", 3), ("stop_times", 10)]


@pytest.mark.parametrize(
    ("name", "line", "field", "value"),
    [
        ("routes", 2, "route_text_color", "0"),
        ("trips", 2, "shape_id", "nowhere"),
        ("stops", 2, "parent_station", "nowhere"),
        ("agency", 2, "agency_url", "-"),
        ("stop_times", 4, "shape_dist_traveled", "400"),
        ("stop_times", 4, "pickup_type", "yes"),
    ],
)
def test_a_bad_cell_costs_only_itself(lake, name, line, field, value):
    summary = lake.ingest(feed(**{name: cells(line, **{field: value})}))
    assert (summary["quarantined"], summary["cells_set_aside"]) == (0, 1)
    assert lake.column(name, field, f"where source_line = {line}") == [None]
    columns = "table_name, source_line, scope, field_path, severity_tier"
    assert lake.select("quarantine", columns) == [(name, line, "cell", field, "P1")]


def test_the_distances_that_stay_rise(lake):
    lake.ingest(feed(stop_times=cells(3, shape_dist_traveled="9000")))
    kept = lake.column("stop_times", "shape_dist_traveled", "where trip_id = 'T1' order by stop_sequence")
    rising = [distance for distance in kept if distance is not None]
    assert len(rising) >= 2 and rising == sorted(set(rising))


def test_a_transfer_to_nowhere_loses_its_row_not_its_cell(lake):
    lake.ingest(feed(TRANSFER, transfers=[cells(2, to_route_id="R9"), add("S2,S3,1,")]))
    assert lake.column("transfers", "from_stop_id") == ["S2"]


@pytest.mark.parametrize(("routes", "fares"), [(["R9"], []), (["R9", "R1"], ["F1"]), ([], ["F1"])])
def test_a_fare_goes_with_the_last_of_its_rules(lake, routes, fares):
    lake.ingest(feed(FARE, fare_rules=table("fare_id,route_id", *(f"F1,{route}" for route in routes))))
    assert lake.column("fare_attributes", "fare_id") == fares


def test_a_trip_goes_with_the_last_of_its_frequencies(lake):
    lake.ingest(feed(FREQUENCY, frequencies=cells(2, headway_secs="0")))
    assert lake.column("trips", "trip_id") == ["T2"]


def test_a_missing_column_costs_the_rows_of_its_table(lake):
    line = lake.ingest(
        feed(translations=table("trans_id,lang,translation", "Mill Pond,fr,Étang", "Town Hall,fr,Mairie"))
    )
    assert line["tables"]["translations"]["quarantined"] == 2
    assert {entry[3:] for entry in lake.ledger()} == {("missing_required_column", "missing_field", "P1")}


def test_exceptions_that_contradict_each_other_both_go(lake):
    lake.ingest(
        feed(calendar_dates=table("service_id,date,exception_type", "WK,20260704,1", "WK,20260705,1", "WK,20260704,2"))
    )
    assert lake.column("calendar_dates", "source_line") == [3]


def test_an_exact_repeat_is_a_duplicate_and_costs_nothing(lake):
    again = "T1,08:02:00,08:02:30,S2,2,500"
    files = feed(
        stops=add("S1,Mill Pond,40.0000,-75.0000"), stop_times=[cells(3, departure_time="08:02:30"), add(again)]
    )
    line = lake.ingest(files)
    assert (line["duplicate"], line["quarantined"], line["cells_set_aside"]) == (2, 0, 0)
    assert (lake.count("stops"), lake.count("stop_times")) == (4, 8)


def test_a_loss_runs_down_every_reference(lake):
    files = feed(
        agency=add("B,Birch Coaches,https://example.org/b,Nowhere/Land,en"),
        routes=add("R2,B,2,Birch Line,3,,"),
        trips=cells(3, route_id="R2"),
        transfers=table("from_trip_id,to_trip_id,transfer_type", "T1,T2,4"),
        translations=table("table_name,field_name,language,translation,record_id", "trips,trip_headsign,fr,Verger,T2"),
    )
    line = lake.ingest(files, "--publish-blocked")
    assert line["reason_codes"] == {"type_error": 1, "dependent": 8}
    assert "foreign_key_violation" not in line["rules"]
    assert set(lake.column("quarantine", "caused_by")) == {None, "metro:1:agency:3"}
    assert lake.dangling() == []


def test_a_lost_station_costs_its_platform_a_cell_and_its_entrance_the_row(lake):
    files = feed(PATHWAYS)
    station = next(line for line in files["stops.txt"].split("\n") if line.startswith("ST,"))
    files["stops.txt"] += station.replace("40.", "41.") + "\n"
    lake.ingest(files, "--publish-blocked")
    assert lake.select("stops", "stop_id, parent_station") == [(f"S{n}", None) for n in (1, 2, 3, 4)]
    assert (lake.count("pathways"), lake.count("trips")) == (0, 2)


@pytest.mark.parametrize(
    "files",
    [
        feed(stop_times=[swap("09:0", "25:0"), swap("08:0", "8:0")]),
        feed(stop_times=[cells(4, stop_sequence="65537"), cells(5, stop_sequence="99990")]),
        feed(stop_times=cells(3, arrival_time="", departure_time="")),
        feed(routes=cells(2, route_type="700")),
        feed(agency=drop("agency_id"), routes=drop("agency_id")),
        feed(calendar=None, calendar_dates=table("service_id,date,exception_type", "WK,20260302,1")),
        feed(stops=swap("Mill Pond", '  "Mill Pond"  ')),
        feed(FLEX),
        feed(STATION, FARE, stops=add("S5,Unused Stop,40.02,-75,,")),
    ],
)
def test_what_is_legal_passes_whole(lake, files):
    line = lake.ingest(files)
    assert (line["valid"], line["findings"]["P0"], line["findings"]["P1"]) == (line["total"], 0, 0)


@pytest.mark.parametrize(
    ("trips", "broken", "status"),
    [(100, 20, "published"), (100, 21, "blocked"), (99, 98, "published"), (3, 3, "blocked")],
)
def test_circuit_breaker(lake, gateline, tmp_path, trips, broken, status):
    blocked = status == "blocked"
    line = lake.ingest(fleet(trips, broken), status=int(blocked))
    assert (line["status"], "circuit_breaker_tripped" in line["rules"]) == (status, blocked)
    gateline("validate", write(fleet(trips, broken), tmp_path / "feed.zip"), "-d", DATE, status=int(blocked))


@pytest.mark.parametrize("files", [fleet(3, 3), fleet(0, 0), feed(stop_times=None), feed(trips=None)])
def test_nothing_publishes_a_timetable_without_trips(lake, files):
    assert lake.ingest(files, "--publish-blocked", status=1)["status"] == "blocked"
    assert not (lake.path / "valid").exists()


def test_no_trips_is_raised_when_nothing_else_blocks(lake, tmp_path):
    (tmp_path / "gateline.toml").write_text('[rules.empty_required_file]\nwaive = "under construction"\n')
    assert lake.ingest(fleet(0, 0), status=1)["rules"]["no_trips"] == 1


def test_a_blocked_input_leaves_the_last_good_version_and_stays_blocked(lake):
    lake.ingest(BASE)
    before = lake.valid_bytes()
    bad = feed(stop_times=cells(3, stop_id="S9"))
    assert [lake.ingest(bad, status=1)["status"] for _ in range(2)] == ["blocked", "blocked"]
    assert lake.valid_bytes() == before
    assert len(list((lake.path / "raw").rglob("*.zip"))) == 2
    lake.audit()


def test_config_tunes_the_gate_for_one_feed(lake, tmp_path):
    (tmp_path / "gateline.toml").write_text("""
        [feeds.strict.rules]
        invalid_color = { tier = "P0" }
        stop_too_far_from_shape = { threshold = 10 }
        [feeds.lax]
        max_quarantine_rate = 0.5
        rules.stop_time_with_arrival_before_previous_departure_time.waive = "the clocks go back"
        rules.foreign_key_violation.tier = "P2"
        [feeds.forced]
        on_block = "publish"
    """)
    files = feed(routes=cells(2, route_color="0"), stops=cells(3, stop_lon="-75.0003"))
    assert lake.ingest(files)["rules"] == {"invalid_color": 1}
    assert lake.ingest(files, feed="strict", status=1)["rules"]["stop_too_far_from_shape"] == 1
    assert lake.ingest(fleet(100, 50), feed="lax")["status"] == "published"
    assert lake.ingest(fleet(100, 50), feed="forced")["published_blocked"]
    assert lake.count("outcomes", "published_blocked and feed_id = 'forced'") > 0

    # A waiver spares the trip, but no setting publishes a dangling reference.
    files = feed(stop_times=[swap("T1,08:02:00,08:02:00", "T1,07:02:00,07:02:00"), cells(7, stop_id="S9")])
    lake.ingest(files, feed="lax")
    assert lake.column("trips", "trip_id", "where feed_id = 'lax'") == ["T1"]
    assert lake.select("notices", "total, waiver", "where waiver is not null") == [(1, "the clocks go back")]
