"""Record files are read as their authors meant, and what is ambiguous is refused by name."""

import csv
import gzip
import io
import json
import random
import zipfile
from datetime import datetime
from zoneinfo import ZoneInfo

import pyarrow
import pytest

from conftest import ROOT
from records import Feed, ndjson, ping, table, tap

CONTRACTS = ROOT / "tests" / "contracts"
PINGS = [ping(n, fill_pct=n + 0.5) for n in range(3)]
CSV = table(PINGS)
HEADER, *ROWS = CSV.splitlines(keepends=True)


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def zstd(text):
    return pyarrow.compress(text.encode(), "zstd", asbytes=True)


FORMS = {
    "array": json.dumps(PINGS),
    "indented array": json.dumps(PINGS, indent=2),
    "indented objects": "\n".join(json.dumps(each, indent=1) for each in PINGS),
    "commas after lines": ndjson(PINGS).replace("\n", ",\r\n"),
    "tabs": table(PINGS, delimiter="\t"),
    "bars, quoted": table(PINGS, delimiter="|", quoting=csv.QUOTE_ALL, lineterminator="\r\n"),
    "semicolons and decimal commas": table(PINGS, delimiter=";").replace(".", ","),
    "old Mac": CSV.replace("\n", "\r"),
    "title": "\ufeffBin report, March\n\n" + CSV,
    "header in words": " Device ID ,TS,Lat,LON,Fill-Pct,\n" + "".join(ROWS),
    "repeated header and empty rows": HEADER + ROWS[0] + ",,,,\n\n\ufeff" + HEADER + "".join(ROWS[1:]),
    "header after a record": ROWS[0] + HEADER + "".join(ROWS[1:]),
    "unnamed column": "," + HEADER + "".join(f"{n},{row}" for n, row in enumerate(ROWS)),
    "gzip members": gzip.compress(CSV[:70].encode()) + gzip.compress(CSV[70:].encode()) + bytes(9),
    "zstd frames": zstd(CSV[:70]) + zstd(CSV[70:]),
    "zip": zipped(a=HEADER + ROWS[0], b=gzip.compress(ndjson(PINGS[1:]).encode())),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(pings, form):
    assert pings.counts(FORMS[form]) == (3, 0, 0)
    assert pings.select("second(ts), lat, lon, fill_pct") == [(n, 44.5, -93.25, n + 0.5) for n in range(3)]
    assert pings.counts(PINGS) == (0, 0, 3)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (gzip.compress(CSV.encode())[:-5], "cut off"),
        (zstd(CSV)[:-3], "cut off"),
        (CSV.encode("utf-16"), "--encoding"),
        ("a,b\n1,2\n", "`source`"),
        ("lat," + CSV, "two columns"),
        (CSV + "device_id,ts,lon,lat,fill_pct\n" + ROWS[0], "line 5 is a header with other columns"),
        (ndjson([ping(1, note="x" * (1 << 20))]), "longer than the limit"),
        (zipped(**{"[Content_Types].xml": ""}), "save the sheet as CSV"),
    ],
    ids=lambda value: value if len(value) < 13 else "",
)
def test_an_unreadable_input_is_archived_and_publishes_nothing(pings, source, cause):
    line = pings.ingest(source, "--publish-blocked", status=1)
    assert line["status"] == "failed"
    assert cause in line["error"]
    assert (pings.lake.path / line["raw_path"]).exists()
    assert pings.files("valid") == {}


def test_one_corrupt_frame_costs_only_itself(pings):
    whole = json.dumps(ping(7))
    bad = [whole[:cut] for cut in range(1, len(whole))]
    bad += [whole + "x", whole + whole, "[1]", "null", whole.replace("44.5", "44.5.1"), whole[:-1] + ', "lat": 1}']
    bad += [whole[:-1] + f', "x": {value}}}' for value in ("[1,]", "tru", '{"a" 1}', '"\\q"', "[" * 99 + "]" * 99)]
    lines = [line for n, frame in enumerate(bad) for line in (frame, ping(100 + n))]
    assert pings.ingest(lines, "--publish-blocked")["reason_codes"] == {"malformed_record": len(bad)}
    assert pings.ledger("original") == bad
    assert pings.column("count(*)") == [len(bad)]


def test_one_corrupt_element_costs_only_itself(pings):
    whole = json.dumps(ping(7))
    lines = [line for cut in range(1, len(whole)) for line in (whole[:cut], json.dumps(ping(100 + cut)))]
    line = pings.ingest("[\n" + ",\n".join(lines), "--publish-blocked")
    assert line["valid"] == line["reason_codes"]["malformed_record"] == len(whole) - 1
    assert "record_input_ends_early" in line["rules"]


def test_bad_rows_keep_their_bytes_and_replay_in_their_encoding(pings):
    bad = [
        b'"bin-2,2026-03-02T08:00:00Z,1,1,1',
        b"bin-2,2026-03-02T08:00:00Z,1,1",
        b"caf\xe9,2026-03-02T08:00:00Z,1,1,1",
    ]
    pings.ingest(HEADER.encode() + b"\r\n".join(bad) + b"\n" + "".join(ROWS).encode())
    assert pings.select("original, reason_code", "order by source_line", root="quarantine") == list(
        zip(bad, ["malformed_record", "malformed_record", "bad_encoding"], strict=True)
    )
    assert [line["replayed"] for line in pings.replay("--encoding", "windows-1252")] == [1]
    assert pings.column("distinct device_id") == ["bin-1", "café"]


def test_no_result_depends_on_blocks_or_threads(lake):
    rng = random.Random(3)
    notes = ["x" * rng.randrange(60) + rng.choice(["a\r\nb", 'a""b', "é稠"]) for _ in range(3000)]
    text = table([ping(n, note=note) for n, note in enumerate(notes)], lineterminator="\r\n")
    for size, threads in [(1, 1), (61, 2), (4096, 3), (65537, 1), (1 << 20, 2)]:
        feed = Feed(lake, "telemetry", f"size-{size}")
        feed.ingest(text, "--threads", threads, env={"GATELINE_BLOCK_BYTES": str(size)})
        assert feed.column("extra['note']", "order by ts") == notes
        assert feed.column("max(source_line)") == [text.count("\n") - notes[-1].count("\n")]


UTC = "2026-03-14 08:15:00+00"
# A field, and for each value the text of what is stored, or else a reason and a word of the message.
CELLS = [
    (
        {"type": "datetime"},
        dict.fromkeys(
            ["2026-03-14 03:15-0500", "14/03/2026 08:15 UTC", "3/14/2026 8:15:00 AM GMT", "14.03.2026 09:15+01"], UTC
        )
        | dict.fromkeys(["Sat, 14 Mar 2026 08:15:00 GMT", "20260314T081500Z", 1773476100, "1773476100000"], UTC)
        | {
            "2026-03-14T08:15:00.1234567Z": "2026-03-14 08:15:00.123456+00",
            "03/04/2026 08:15Z": ("bad_timestamp", "`format`"),
            "2026-03-14T08:15:00": ("bad_timestamp", "`timezone`"),
            "2026-02-30T08:15:00Z": ("bad_timestamp", "calendar"),
            "2026-03-14T24:15:00Z": ("bad_timestamp", "clock"),
            0: ("bad_timestamp", "`format`"),
        },
    ),
    (
        {"type": "datetime", "format": "%d/%m/%Y %H:%M", "gateline": {"timezone": "America/Chicago"}},
        {
            "03/04/2026 08:15": "2026-04-03 13:15:00+00",
            "01/11/2026 00:59": "2026-11-01 05:59:00+00",
            "01/11/2026 01:30": ("bad_timestamp", "repeats"),
            "01/11/2026 02:00": "2026-11-01 08:00:00+00",
            "08/03/2026 02:30": ("bad_timestamp", "skips"),
        },
    ),
    ({"type": "date", "format": "%j/%Y"}, {"061/2026": "2026-03-02", "366/2026": ("bad_timestamp", "`format`")}),
    ({"type": "time", "format": "%p %I:%M"}, {"PM 3:15": "15:15:00", "AM 12:05": "00:05:00"}),
    ({"type": "date", "format": "%m%d%Y"}, {"3042026": "2026-03-04", "2026-03-04": ("bad_timestamp", "`format`")}),
    (
        {"type": "date", "constraints": {"minimum": "2026-01-01"}},
        {"March 4, 2026": "2026-03-04", "2026-03-04 00:00:00": "2026-03-04", "2025/12/31": ("out_of_range", "minimum")},
    ),
    (
        {"type": "time", "constraints": {"maximum": "21:00:00"}},
        {"8:15 pm": "20:15:00", "22:00": ("out_of_range", "21")},
    ),
    (
        {"type": "number", "gateline": {"decimals": 2}},
        {
            "$1,234.50": "1234.50",
            "(2.75)": "-2.75",
            "-$0.10": "-0.10",
            "1.234,5 €": "1234.50",
            "9007199254740993.01": "9007199254740993.01",
            0: "0.00",
            "2.755": ("type_error", "not rounded"),
            "1,234": ("type_error", "`decimalChar`"),
            "1,23,4": ("type_error", "not a number"),
            "1e+-1": ("type_error", "not a number"),
            "N/A": ("type_error", "not a number"),
            1e17: ("type_error", "digits"),
        },
    ),
    ({"type": "number", "gateline": {"implied_decimals": 2}}, {275: "2.75", "2.75": ("type_error", "whole")}),
    ({"type": "number", "decimalChar": ",", "groupChar": "."}, {"1.234": "1234.0", "1,234": "1.234", 2.5: "2.5"}),
    (
        {"type": "number", "constraints": {"minimum": -1234567.5}},
        {"-1.234.567,1": "-1234567.1", "\t" * 20 + "1.5": "1.5", -1234568: ("out_of_range", "minimum")},
    ),
    ({"type": "number", "bareNumber": False, "missingValues": ["-"]}, {"95%": "95.0", "EUR -3.5": "-3.5", "-": None}),
    (
        {"type": "integer"},
        {"36.0": "36", 2**63 - 1: str(2**63 - 1), 2**63: ("type_error", "digits"), 36.5: ("type_error", "whole")},
    ),
    ({"type": "boolean", "trueValues": ["Y"]}, {"Y": "true", False: "false", "yes": ("type_error", "trueValues")}),
    (
        {"constraints": {"pattern": "[0-9é]+", "minLength": 2, "maxLength": 3}},
        {"007": "007", "ééé": "ééé", 12: "12", "1": ("out_of_range", "shorter"), "12a": ("out_of_range", "pattern")},
    ),
    ({"type": "integer", "constraints": {"enum": [1, 2]}}, {"2.0": "2", 3: ("out_of_range", "1, 2")}),
    ({"constraints": {"unique": True}}, {"a": "a", " a": ("conflict", "same v"), "": None, None: None}),
    ({"format": "email"}, {"a@b.org": "a@b.org", "a": ("type_error", "form")}),
    ({"type": "geopoint"}, {"-93.2, 44.9": "-93.2, 44.9", "44.9, -93.2": ("type_error", "form")}),
    ({"type": "duration"}, {"P1DT2H": "P1DT2H", "PT": ("type_error", "form")}),
    (
        {"type": "yearmonth", "constraints": {"minimum": "2026-02"}},
        {"2026-03": "2026-03", "2026-01": ("out_of_range", "min")},
    ),
    (
        {"type": "array", "constraints": {"maxLength": 2}},
        {"[1, 2]": "[1, 2]", "[1,2,3]": ("out_of_range", "longer"), "[1": ("type_error", "array")},
    ),
]


@pytest.mark.parametrize(("field", "cases"), CELLS, ids=[json.dumps(field) for field, _ in CELLS])
def test_values(pings, field, cases):
    pings.use({"fields": [{"name": "n", "type": "integer"}, {"name": "v", **field}], "primaryKey": "n"})
    pings.ingest([{"n": n, "v": value} for n, value in enumerate(cases, 1)])
    found = dict(pings.select("n, v::text"))
    found |= {
        line: (reason, message) for line, reason, message in pings.ledger("source_line", "reason_code", "message")
    }
    for n, (value, expected) in enumerate(cases.items(), 1):
        if isinstance(expected, tuple):
            assert found[n][0] == expected[0] and expected[1] in found[n][1], (value, found[n])
        else:
            assert found[n] == expected, value


@pytest.mark.parametrize(
    ("delimiter", "amounts", "stored"),
    [(";", ["2,75", "1.234"], [2.75, 1234]), (",", ["2.75", "1,234"], [2.75, 1234]), (";", ["2", "1.234"], [2])],
)
def test_a_doubtful_number_goes_by_its_column(taps, delimiter, amounts, stored):
    taps.ingest(table([tap(n, amount=amount) for n, amount in enumerate(amounts)], delimiter=delimiter))
    assert taps.column("amount::double") == stored


def test_a_feed_extends_a_built_in_contract(taps):
    taps.configure("""
        [feeds.feed.contract.fields]
        transaction_id.source = "/id/value"
        amount = { source = "Cents", implied_decimals = 2 }
        fare_media_type.enum = ["card"]
        currency.constant = "USD"
        route.type = "integer"
    """)
    records = [
        tap(0, id={"value": n}, cents=275, route=5, fare_media_type=kind) for n, kind in enumerate(["card", "x"])
    ]
    assert taps.ingest(records)["reason_codes"] == {"out_of_range": 1}
    assert taps.select("transaction_id, amount::text, currency, route") == [("0", "2.7500", "USD", 5)]


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"fields": [{"name": "a", "gateline": {"sensitve": True}}]}, "Did you mean sensitive?"),
        ({"fields": [{"name": "a", "type": "float"}]}, "not a Table Schema type"),
        ({"fields": [{"name": "dt"}]}, "is taken"),
        ({"fields": [{"name": "a"}], "primaryKey": "b"}, "no field"),
        ({"fields": [{"name": "a", "type": "datetime"}], "gateline": {"timezone": "Mars"}}, "not a time zone"),
        ({"fields": 3}, "not a Table Schema"),
    ],
)
def test_a_mistake_in_a_contract_costs_no_lake(pings, schema, cause):
    pings.use(schema)
    assert cause in pings.run("ingest", pings.write("a\n1\n"), "--kind", pings.kind, status=2).stderr
    assert not pings.lake.path.exists()


def test_settlements_and_devices(lake):
    settlements, devices = Feed(lake, "settlements", "bank"), Feed(lake, "devices", "fleet")
    settlements.ingest("settlement_id|business_date|amount|transaction_id\nS1|2026-03-02|-$1,234.50|N/A\n")
    assert settlements.select("dt::text, amount::text, transaction_id") == [("2026-03-02", "-1234.5000", None)]
    for end in ("", "2026-02-01T12:00:00Z"):
        devices.ingest(f"device_id,valid_from,valid_to\nD1,2026-01-01,{end}\n")
    assert devices.select("valid_from::text, valid_to::text") == [("2026-01-01 00:00:00+00", "2026-02-01 12:00:00+00")]
    lake.audit()


def test_tides_fare_transactions(pings, shared):
    pings.use(shared / "tides" / "fare_transactions.schema.json")
    header = "transaction_id,service_date,event_timestamp,amount,fare_action,fare_capped,token_id,num_riders\n"
    rows = (
        "1,2026-03-01,2026-03-02T01:00:00Z,-0.10,Enter,false,4111,NA\n2,2026-03-01,2026-03-02T01:00:00Z,1,Hop,true,,1\n"
    )
    assert pings.ingest(header + rows)["raw_path"].endswith(".sealed")
    assert pings.select("dt::text, amount::text, length(token_id), num_riders") == [("2026-03-02", "-0.1000", 32, None)]
    assert pings.ledger("field_path") == ["fare_action"]


def real_rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def test_real_tides_vehicle_locations(pings, shared):
    source = shared / "telemetry" / "tides-metro-transit-vehicle-locations.csv"
    pings.use(shared / "tides" / "vehicle_locations.schema.json")
    pings.configure('contract.fields = { event_timestamp.source = "timestamp", service_date.source = "date" }')
    assert pings.counts(source) == (1000, 0, 0)
    expected = sorted((row["location_ping_id"], float(row["latitude"])) for row in real_rows(source))
    assert pings.select("location_ping_id, latitude") == expected


@pytest.mark.parametrize("name", ["speed", "occupancy"])
def test_real_road_sensors(pings, shared, name):
    source = shared / "telemetry" / f"mndot-{name}-6005.csv"
    pings.use(CONTRACTS / "road_sensor.json")
    pings.ingest(source)
    zone = ZoneInfo("America/Chicago")
    assert pings.select("sensor_id, epoch(timestamp), value") == [
        ("6005", datetime.fromisoformat(row["timestamp"]).replace(tzinfo=zone).timestamp(), float(row["value"]))
        for row in real_rows(source)
    ]


def test_real_bus_positions(pings, shared):
    source = shared / "telemetry" / "wmata-bus-positions-2026.csv"
    pings.use(CONTRACTS / "bus_positions.json")
    rows, first = real_rows(source), {}
    for row in rows:
        first.setdefault((row["vehicle.vehicle.id"], int(row["vehicle.timestamp"])), row)
    line = pings.ingest(source)
    assert line["total"] == len(rows)
    assert set(line["reason_codes"]) <= {"conflict"}
    assert pings.select("vehicle_id, epoch(ts), lat, stop_sequence, extra['column_1']") == [
        (*key, float(row["vehicle.position.latitude"]), float(row["vehicle.current_stop_sequence"]), row[""])
        for key, row in sorted(first.items())
    ]
