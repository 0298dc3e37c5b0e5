"""Any table out again as gzipped JSON Lines."""

import base64
import json
import random
import re
from decimal import Decimal

import pytest

from exports import json_rows
from feeds import BASE, cells, feed, swap
from records import CARD, ping, tap

DUCKDB_TYPES = {"STRING": "varchar", "BYTES": "varchar", "INTEGER": "bigint", "FLOAT": "double", "DATE": "date"} | {
    "BOOLEAN": "boolean",
    "TIMESTAMP": "timestamptz",
    "NUMERIC": "decimal(38, 9)",
    "RECORD": 'struct("key" varchar, "value" varchar)[]',
}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def export(lake, *flags, **options):
    return lake.gateline("export", "--format", "jsonl", "-o", "out", *flags, **options)


def assert_mirrors(lake, out):
    """Loaded under the exported schemas, every table has the lake's rows."""
    roots = [*lake.path.glob("valid/*/*"), *(lake.path / name for name in ("quarantine", "outcomes", "notices"))]
    for root in roots:
        stored = f"read_parquet('{root}/**/*.parquet')"
        if not any(root.rglob("*.parquet")) or lake.duckdb.sql(f"select count(*) from {stored}").fetchone() == (0,):
            assert not any((out / root.name).rglob("*.gz"))
            continue
        schema = json.loads((out / "_schemas" / f"{root.name}.json").read_text())
        columns = {column["name"]: DUCKDB_TYPES[column["type"]] for column in schema}
        undo = {"BYTES": "from_base64({0}) as {0}", "RECORD": "map_from_entries({0}) as {0}"}
        undone = [undo[column["type"]].format(column["name"]) for column in schema if column["type"] in undo]
        ours = f"""select * {f"replace ({', '.join(undone)})" if undone else ""}
            from read_json('{out / root.name}/**/*.jsonl.gz', columns = {columns}, hive_partitioning = true)"""
        theirs = f"from {stored}"
        differing = f"select count(*) from (({ours} except all {theirs}) union all ({theirs} except all {ours}))"
        assert lake.duckdb.sql(differing).fetchone() == (0,), root.name


def test_every_table_has_the_rows_of_the_lake(lake, taps, out):
    lake.ingest(feed(stops=cells(2, stop_name='"Ø ""\\\tx"', shelter="yes"), routes=cells(2, route_color="0")))
    taps.ingest([tap(1, card_id=CARD, amount="0.1", lat=1e-9, lon=-93), tap(2, amount=-1), tap(3, sequence=2**62 + 1)])
    export(lake)
    assert_mirrors(lake, out)
    assert [path.parts[:3] for path in map(lambda path: path.relative_to(out), out.glob("stops/*/*/*"))] == [
        ("stops", "feed_id=metro", "feed_date=2026-03-02")
    ]
    first, third = json_rows(out / "fare_taps")
    assert (first["amount"], first["tap_timestamp"]) == (Decimal("0.1"), "2026-03-02T08:15:00Z")
    assert third["sequence"] == str(2**62 + 1) and "lat" not in third
    assert CARD not in str(json_rows(out))
    originals = {row["feed_id"]: base64.b64decode(row["original"]) for row in json_rows(out / "quarantine")}
    assert originals["metro"] == b"R1,A,1,Orchard Line,3,0,FFFFFF" and b"T2" not in originals["feed"]


def test_random_values_read_back_the_same(lake, pings, out):
    chance = random.Random(3)
    letters = ['"', "\\", "\n", "\0", "\x1f", "\x7f", "é", "😀", *"abcdefgh" * 4]
    records = [
        {
            "id": number,
            "text": "<" + "".join(chance.choices(letters, k=chance.randrange(20))) + ">",
            "real": round(chance.uniform(-1, 1) * 10 ** chance.randint(-12, 22), chance.randint(0, 20)),
            "at": f"{chance.randint(1960, 1961)}-01-01T23:59:59.{chance.randrange(1, 10**6):06}Z",
            "flag": chance.random() < 0.5,
        }
        for number in range(6000)
    ]
    types = {"id": "integer", "text": "string", "real": "number", "at": "datetime", "flag": "boolean"}
    pings.use({"name": "things", "fields": [{"name": name, "type": type} for name, type in types.items()]})
    assert pings.counts(records) == (6000, 0, 0)
    export(lake, "--table", "things")
    rows = sorted(json_rows(out / "things"), key=lambda row: row["id"])
    assert [{name: row[name] for name in types} | {"real": float(row["real"])} for row in rows] == records


def test_column_names_are_those_that_bigquery_accepts(lake, pings, out):
    names = ["Fill %", "fill__", "2nd", "_PARTITIONTIME", "größe", "feed id", "x" * 400, "x" * 401, "Plain"]
    pings.use(
        {"name": "odd", "fields": [{"name": name, "gateline": {"source": f"/c{at}"}} for at, name in enumerate(names)]}
    )
    pings.ingest([{f"c{at}": str(at) for at in range(len(names))}])
    export(lake)
    (row,) = json_rows(out / "odd")
    assert all(re.fullmatch(r"[A-Za-z]\w{0,299}", name, re.ASCII) for name in row)
    assert list(row)[:6] == ["Fill___2", "fill__", "c_2nd", "c_PARTITIONTIME", "gr__e", "feed_id_2"]
    assert list(row.values())[:9] == list("012345678")
    assert [column["name"] for column in json.loads((out / "_schemas/odd.json").read_text())][:9] == list(row)[:9]


def test_a_later_export_follows_replacements_corrections_and_compaction(lake, pings, out):
    pings.configure('contract = { on_conflict = "latest" }')
    lake.ingest(BASE)
    pings.ingest([ping(1), ping(2)])
    pings.ingest([ping(3)])
    export(lake)
    foreign = next(out.glob("telemetry/*/*")) / "mine.txt"
    foreign.write_text("kept")
    assert export(lake).stdout.count(": 0 rows in 0 files") == 2

    lake.ingest(feed(stops=swap("Mill Pond", "Mill Race"), shapes=None, trips=swap("SH1", "")))
    pings.ingest([ping(2, fill_pct=99)])
    export(lake)
    assert_mirrors(lake, out)
    lake.gateline("compact")
    export(lake)
    assert_mirrors(lake, out)
    assert len(list(out.glob("telemetry/**/*.gz"))) == 1 and foreign.exists()


def test_tables_feeds_and_dates_can_be_chosen(lake, pings, out):
    lake.ingest(BASE)
    pings.ingest([ping(1, ts=f"2026-03-0{day}T00:00:00Z") for day in (1, 2, 3)])
    export(lake, "--table", "telemetry,stops", "--from", "2026-03-03")
    export(lake, "--feed", "feed", "--table", "telemetry", "--table", "trips", "--to", "2026-03-01")
    assert [row["dt"] for row in json_rows(out)] == ["2026-03-01", "2026-03-03"]
    assert "Did you mean stop_times?" in export(lake, "--table", "stoptimes", status=2).stderr
    for inside in ("lake", "lake/valid/gtfs", "./lake/../lake/"):
        assert "is in a lake" in lake.gateline("export", "--format", "jsonl", "-o", inside, status=2).stderr


def test_every_run_exports_if_the_config_asks(project, lake, out):
    project.configure(
        bins='kind = "telemetry"\npath = "drop/*"\nexport_jsonl = "out"',
        quiet='kind = "telemetry"\npath = "drop/*"\nexport_jsonl = "other"\nexport_tables = ["outcomes"]',
    )
    project.drop("drop/1", [ping(1)])
    project.run("bins")
    (first,) = out.glob("telemetry/**/*.gz")
    written = first.stat().st_mtime_ns
    project.drop("drop/2", [ping(2), ping(3, lat=100)])
    project.run("bins")
    assert_mirrors(lake, out)
    assert first.stat().st_mtime_ns == written

    lake.gateline("compact")
    project.run("bins")
    assert_mirrors(lake, out)
    project.run("quiet")
    assert sorted(path.name for path in out.with_name("other").glob("[a-z]*")) == ["outcomes"]


def test_an_export_that_fails_in_a_run_is_made_up_for_by_the_next(project, lake, out):
    project.configure('export_jsonl = "out"', bins='kind = "telemetry"\npath = "drop/*"')
    project.drop("drop/1", [ping(1)])
    out.write_text("in the way")
    assert project.one(status=3)["status"] == "published"
    assert "bins: export_jsonl" in project.done.stderr
    out.unlink()
    assert project.one()["status"] == "unchanged"
    assert_mirrors(lake, out)
