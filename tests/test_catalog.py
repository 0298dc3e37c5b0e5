"""`gateline catalog` and `gateline sql`. Spark runs its definitions in heavy/."""

import csv
import io
import json
import os
import pty
import re
import shutil
import subprocess

import duckdb
import pyarrow.parquet as pq
import pytest
import sqlglot
import yaml
from sqlglot import exp

from buckets import only
from conftest import PROGRAM
from engines import home_with_httpfs, rows, stored_tables
from feeds import BASE, DATE, add, cells, feed, swap
from records import Feed, ping, tap
from test_lake import undo_moves

RENAMED = feed(stops=swap("Mill Pond", "Mill Lake"))
# Each is answered in a way of its own: for one feed, for the versions that the commits list, and for a shell.
WAYS = ("where feed_id = 'metro'", "where feed_id in ('metro')", "where feed_id = 'other' or feed_id like 'metro'")


@pytest.fixture
def full(lake):
    lake.ingest(feed(routes=cells(2, route_color="0", depot="North")))
    Feed(lake, "telemetry", "bins").ingest([ping(1), ping(2), ping(3, fill_pct=101)])
    Feed(lake, "fare-taps", "taps").ingest([tap(1)])
    return lake


def defined(gateline, *flags):
    connection = duckdb.connect(config={"threads": 1})
    connection.execute(gateline("catalog", *flags).stdout)
    return connection


def test_each_stored_table_has_a_view_of_its_rows_and_columns(full, gateline):
    connection = defined(gateline)
    stored = stored_tables(full.path)
    assert {"stop_times", "telemetry", "fare_taps", "quarantine", "outcomes"} < set(stored)
    for name, table in stored.items():
        view = connection.sql(f"from {name}").arrow().read_all()
        assert sorted(view.column_names) == sorted(table.column_names)
        assert view.num_rows == table.num_rows
    counts = " union all ".join(f"select '{name}', count(*) from {name}" for name in stored)
    assert dict(rows(gateline, counts)) == {name: table.num_rows for name, table in stored.items()}
    assert rows(gateline, "select feed_id, feed_date, extra, route_color from routes") == [
        ("metro", DATE, {"depot": "North"}, None)
    ]
    assert rows(gateline, "select feed_id, severity_tier, scope from quarantine order by all") == [
        ("bins", "P1", "row"),
        ("metro", "P1", "cell"),
    ]


def test_an_empty_table_has_the_columns_that_it_will_have(full, gateline, tmp_path):
    (tmp_path / "empty").mkdir()
    shutil.copy(full.path / "lake.json", tmp_path / "empty")
    columns = "select table_name, column_name, data_type from information_schema.columns order by 1, ordinal_position"
    declared = rows(gateline, columns, "--lake", "empty")
    assert declared == defined(gateline).sql(columns).fetchall()
    assert declared == defined(gateline, "--lake", "empty").sql(columns).fetchall()
    assert {("stops", "feed_id", "VARCHAR"), ("stops", "feed_date", "DATE"), ("trip_updates", "dt", "DATE")} < {
        *declared
    }
    everything = " union all ".join(f"select count(*) from {name}" for name in {name for name, *_ in declared})
    assert set(rows(gateline, everything, "--lake", "empty")) == {(0,)}


def test_a_view_that_was_defined_empty_does_not_go_on_saying_so(pings, gateline):
    pings.lake.ingest(BASE)
    connection = defined(gateline, "--schema", "my lake")
    assert connection.sql('select count(*) from "my lake".telemetry').fetchall() == [(0,)]
    pings.ingest([ping(1)])
    pings.lake.ingest(RENAMED, date="2026-03-03")
    assert connection.sql('select count(*) from "my lake".stops').fetchall() == [(8,)]
    for query in ('select count(*) from "my lake".telemetry', 'from "my lake".telemetry where lat > 0'):
        with pytest.raises(duckdb.Error, match="was empty when it was defined"):
            connection.sql(query).fetchall()


def test_only_committed_versions_show(lake, gateline):
    lake.ingest(BASE)
    lake.ingest(RENAMED)
    folder = lake.root("stops") / "feed_id=metro"
    shutil.copytree(folder / f"feed_date={DATE}", folder / "feed_date=2026-03-09")
    assert lake.count("stops") == 8
    for way in WAYS:
        query = f"select feed_date::text, stop_name from stops {way} and stop_id = 'S1'"
        assert rows(gateline, query) == defined(gateline).sql(query).fetchall() == [(DATE, "Mill Lake")]


def test_a_commit_that_a_dead_run_left_is_finished_first(lake, gateline):
    lake.ingest(BASE)
    old = lake.valid_bytes()
    lake.ingest(RENAMED)
    undo_moves(lake, old, 0)
    assert lake.column("stops", "stop_name")[0] == "Mill Pond"
    assert rows(gateline, "select stop_name from stops where stop_id = 'S1'") == [("Mill Lake",)]


def test_other_partitions_are_not_read(lake, gateline):
    for name, date in [("alpha", DATE), ("metro", DATE), ("metro", "2026-03-09"), ("zeta", DATE)]:
        lake.ingest(BASE, feed=name, date=date)
    for partition in ("feed_id=metro/feed_date=2026-03-09", f"feed_id=zeta/feed_date={DATE}"):
        (lake.root("stops") / partition / "data.parquet").write_bytes(b"torn")
    for way in WAYS:
        query = f"select count(stop_name) from (from stops {way}) where feed_date = '{DATE}'"
        assert rows(gateline, query) == defined(gateline).sql(query).fetchall() == [(4,)]
    assert "data.parquet" in gateline("sql", "select count(stop_name) from stops", status=2).stderr


def test_naming_one_feed_hides_no_other(full, gateline):
    full.ingest(feed(stops=add("S5,Extra,40.02,-75.0")), feed="other")
    for name in ("metro", "bins", "nobody"):
        for table in ("stops", "quarantine", "telemetry", "settlements"):
            query = f"select feed_id = '{name}', hash(t)::text from {table} t order by all"
            assert rows(gateline, query) == rows(gateline, query.replace(f"= '{name}'", f"in ('{name}')"))
    assert rows(gateline, "select count(*), (select count(*) from telemetry) from stops", "--feed", "other") == [(5, 0)]
    assert "other" in gateline("sql", "select 1", "--feed", "othr", status=2).stderr


def test_a_contract_may_have_any_names(lake, gateline):
    lake.ingest(BASE)
    names = ["select", "filename", 'it\'s; a "`name`" {{ 1 }} 5%s']
    Feed(lake, {"name": "stops", "fields": [{"name": name} for name in names]}).ingest([dict.fromkeys(names, "x")])
    for way in ("", "where feed_id = 'feed'"):
        line = json.loads(gateline("sql", f"from records_stops {way}", "--format", "json").stdout)
        assert [line[name] for name in names] == ["x"] * 3
    assert rows(gateline, "select count(*) from stops") == [(4,)]
    for dialect in ("spark", "trino"):
        statements = sqlglot.parse(gateline("catalog", "--dialect", dialect).stdout, dialect)
        assert set(names) < {column.name for each in statements for column in each.find_all(exp.ColumnDef)}


def test_a_lake_may_be_in_any_folder(lake, gateline, tmp_path):
    lake.ingest(BASE)
    odd = lake.path.rename(tmp_path / "it's [a] *lake?;\n.quit é")
    for way in WAYS:
        assert rows(gateline, f"select count(*) from stops {way}", "--lake", odd) == [(4,)]
    assert defined(gateline, "--lake", odd).sql("select count(*) from stops").fetchall() == [(4,)]
    (tmp_path / "stop_id=7").mkdir()
    inside = odd.rename(tmp_path / "stop_id=7" / "lake")
    assert "would overwrite the column stop_id" in gateline("sql", "from stops", "--lake", inside, status=2).stderr


def test_formats(full, gateline):
    query = "select amount, true as yes, sum(3) as n, 'nan'::double as x, null as z, 'a,\"b\"' as t from fare_taps"
    query += " group by all; -- ; done"
    assert gateline("sql", query, "--format", "json").stdout == (
        '{"amount":"2.7500","yes":true,"n":3,"x":"nan","z":null,"t":"a,\\"b\\""}\n'
    )
    assert gateline("sql", query, "--format", "csv").stdout == 'amount,yes,n,x,z,t\n2.7500,true,3,nan,,"a,""b"""\n'
    assert rows(gateline, "from settlements") == []
    assert rows(gateline, "select tap_timestamp from fare_taps", env={"TZ": "Asia/Tokyo"}) == [
        ("2026-03-02 08:15:00+00",)
    ]
    several = "set TimeZone = 'Asia/Tokyo'; select ';'; select tap_timestamp, ';' from fare_taps"
    assert rows(gateline, several) == [("2026-03-02 17:15:00+09", ";")]
    assert len(gateline("sql", "from range(500)").stdout.splitlines()) > 500
    assert gateline("sql", "--format", "csv", input="select count(*) n\nfrom stops;").stdout == "n\n4\n"


def test_csv_holds_no_formula(full, gateline):
    cells = {
        "'=1+1'": "'=1+1",
        "' @A1'": " '@A1",
        "'-2+3'": "'-2+3",
        "'a;+b'": "a;'+b",
        "'a,=b'": "a,=b",
        """'"' || chr(10) || '=b'""": "\"\n'=b",
        "'Bay-Main'": "Bay-Main",
        "-2.75": "-2.75",
        "-1e-9": "-1e-09",
    }
    query = f"""select 1 as "=head", {", ".join(cells)} from range(5000)"""
    header, *lines = csv.reader(io.StringIO(gateline("sql", query, "--format", "csv").stdout))
    assert header[0] == "'=head" and lines == [["1", *cells.values()]] * 5000
    assert gateline("sql", "copy (select '=1' as a) to '/dev/stdout'").stdout == "a\n=1\n"


def test_a_mistake_stops_the_query(full, gateline):
    for flags in ((), ("--format", "json")):
        done = gateline("sql", "from stop_time; select 42", *flags, status=2)
        assert "stop_times" in done.stderr and "42" not in done.stdout
    assert "lake" in gateline("sql", "select 1", "--lake", "nowhere", status=2).stderr
    assert "gateline dbt" in gateline("sql", "from fct_daily_service", status=2).stderr
    assert "gateline dbt" in gateline("sql", "select 1", "--dir", "nowhere", status=2).stderr


def test_the_shell(full, tmp_path):
    ours, theirs = pty.openpty()
    options = {"cwd": tmp_path, "env": os.environ | {"HOME": str(tmp_path), "TERM": "dumb"}, "stdout": subprocess.PIPE}
    with subprocess.Popen([PROGRAM, "sql", "--format", "csv"], stdin=theirs, **options) as shell:
        os.write(ours, b"oops;\nselect max(stop_name) from stops;\n.quit\n")
        assert b"Town Hall" in shell.communicate(timeout=60)[0]
    os.close(ours)
    os.close(theirs)


@only("s3")
def test_a_lake_in_a_bucket(stored, gateline, tmp_path):
    stored.ingest(*stored.timetable(BASE))
    place, env = ("--lake", stored.url), stored.env | home_with_httpfs(tmp_path / "home")
    for way in WAYS[:2]:
        query = f"select count(*), (select count(*) from fare_taps) from stop_times {way}"
        assert rows(gateline, query, *place, env=env) == [(8, 0)]
    stored.run("dbt", "--", "run", "--select", "+fct_daily_service", env=env)
    assert rows(gateline, f"select trips from fct_daily_service where service_date = '{DATE}'", *place, env=env) == [
        (2,)
    ]
    written = b"".join(path.read_bytes() for path in (tmp_path / "warehouse-build").rglob("*") if path.is_file())
    assert os.environ["AWS_SECRET_ACCESS_KEY"].encode() not in written
    assert f"'{stored.url.replace('s3:', 's3a:')}outcomes'" in stored.run("catalog", "--dialect", "spark").stdout


def test_dbt_sources_list_every_table(full, gateline, tmp_path):
    gateline("catalog", "--dialect", "dbt", "--schema", "transit", "-o", "sources.yml")
    (source,) = yaml.safe_load((tmp_path / "sources.yml").read_text())["sources"]
    assert source["schema"] == "transit"
    listed = [(table["name"], column["name"]) for table in source["tables"] for column in table["columns"]]
    assert sorted(listed) == sorted(rows(gateline, "select table_name, column_name from information_schema.columns"))


TYPES = {
    "trino": "VARCHAR VARBINARY BOOLEAN INTEGER BIGINT DOUBLE DATE TIMESTAMP DECIMAL(18,4) MAP(VARCHAR,VARCHAR)",
    "bigquery": "STRING BYTES BOOL INT64 INT64 FLOAT64 DATE TIMESTAMP NUMERIC",
}
ARROW = "string binary bool int32 int64 double date32 timestamp decimal128(18,4) map"


@pytest.mark.parametrize("dialect", TYPES)
def test_external_tables_declare_what_the_files_hold(full, gateline, dialect):
    script = gateline("catalog", "--dialect", dialect, "--location", "gs://bucket/it's").stdout
    # sqlglot does not know BigQuery's clause for the keys, so they join the columns, where Trino has them.
    script, clauses = re.subn(r"\n\)\nWITH PARTITION COLUMNS \(", ",", script)
    statements = sqlglot.parse(script, dialect, error_level=sqlglot.ErrorLevel.RAISE)
    # sqlglot takes what it cannot parse for a Command, as it does every CALL.
    assert {each.name for each in statements if isinstance(each, exp.Command)} <= {"CALL"}
    made = [each for each in statements if isinstance(each, exp.Create)]
    tables = {each.find(exp.Table).name: each for each in made if each.kind == "TABLE"}
    views = {each.find(exp.Table).name: each for each in made if each.kind == "VIEW"}
    assert set(tables) == set(stored_tables(full.path))
    assert clauses == (len(tables) if dialect == "bigquery" else 0)
    assert set(views) == {name for (name,) in rows(gateline, "show tables")}

    for name, table in tables.items():
        file = next(full.path.glob(f"**/{name}/feed_id=*/**/*.parquet"))
        keys = [part.split("=")[0] for part in file.relative_to(full.path).parts if "=" in part]
        schema = pq.read_schema(file)
        declared = {column.name: column.kind for column in table.this.expressions}
        assert list(declared) == schema.names + keys
        assert declared[keys[1]].is_type("date")
        if dialect == "trino":
            assert [key.name for key in table.find(exp.PartitionedByProperty).this.expressions] == keys
        for field in schema:
            for arrow, expected in zip(ARROW.split(), TYPES[dialect].split(), strict=False):
                if str(field.type).replace(" ", "").startswith(arrow):
                    assert declared[field.name] == exp.DataType.build(expected, dialect), (name, field)
        folder = str(file.relative_to(full.path)).split("/feed_id=")[0]
        assert f"gs://bucket/it's/{folder}" in [literal.name for literal in table.find_all(exp.Literal)]
        assert views[name].expression.named_selects == keys + schema.names
