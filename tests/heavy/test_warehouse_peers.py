"""The catalog under a real Spark, and the marts beside gtfs_kit."""

import json
import subprocess
import sys
from pathlib import Path

import marts
from conftest import ROOT
from engines import rows, stored_tables
from feeds import DATE, cells, feed

# sao-paulo is frequency-based.
FEEDS = {
    "hart-2018": "2018-02-26",
    "cairns-2014": "2014-05-26",
    "wmata-rail-2026": "2026-05-01",
    "nyc-subway-2018": "2018-06-25",
    "sao-paulo-2018": "2008-01-01",
}
SPARK = """
import json, sys
from pyspark.sql import SparkSession

settings = {"ui.enabled": "false", "driver.host": "127.0.0.1", "driver.bindAddress": "127.0.0.1",
            "sql.shuffle.partitions": "1", "sql.session.timeZone": "UTC"}
spark = SparkSession.builder.master("local[2]").config(map={f"spark.{k}": v for k, v in settings.items()}).getOrCreate()
script, queries = json.load(sys.stdin)
for statement in script.split(";")[:-1]:
    spark.sql(statement)
print(json.dumps([spark.sql(query).collect() for query in queries], default=str))
"""


def test_trips_per_service_date_are_gtfs_kits(lake, gateline, shared):
    for name, date in FEEDS.items():
        lake.ingest(shared / "gtfs" / f"{name}.zip", feed=name, date=date)
    gateline("dbt")
    for name in FEEDS:
        peer = [Path(sys.prefix, "gtfs-kit/bin/python"), ROOT / "bench/warehouse_gtfs_kit.py"]
        theirs = json.loads(subprocess.check_output([*peer, shared / "gtfs" / f"{name}.zip"]))
        running = {day: trips for day, trips in theirs.items() if trips}
        assert len(running) > 20
        for table, trips in [("fct_scheduled_trips", "count(*)"), ("fct_daily_route_service", "sum(trips)")]:
            query = f"select strftime(service_date, '%Y%m%d'), {trips} from {table} where feed_id = '{name}' group by 1"
            assert dict(rows(gateline, query)) == running, name


def test_spark_reads_every_table(lake, gateline, tmp_path):
    lake.ingest(feed(routes=cells(2, route_color="0", depot="North")))
    marts.add_realtime(lake)
    marts.add_fares(lake)
    stored = stored_tables(lake.path)
    stops = lake.root("stops") / "feed_id=metro"
    (stops / "feed_date=2026-03-09").mkdir()
    (stops / "feed_date=2026-03-09/data.parquet").write_bytes((stops / f"feed_date={DATE}/data.parquet").read_bytes())
    odd = lake.path.rename(tmp_path / "it's a lake; ${user.name}")
    names = [name for (name,) in rows(gateline, "show tables", "--lake", odd)]

    # This has every column of every row decoded.
    counts = " union all ".join(
        f"select '{name}', count_if(to_json(struct(*)) like '{{%') from gateline.{name}" for name in names
    )
    queries = [
        counts,
        f"select typeof(feed_date), extra['depot'] from gateline.routes where feed_date = '{DATE}'",
        "select string(tap_timestamp), amount from gateline.fare_taps where transaction_id = 'b'",
        "select severity_tier, left(string(original), 4) from gateline.quarantine where feed_id = 'metro'",
        f"explain select * from gateline.stop_times where feed_id = 'metro' and feed_date = '{DATE}'",
    ]
    script = gateline("catalog", "--dialect", "spark", "--lake", odd).stdout
    done = subprocess.run(
        [Path(sys.prefix, "spark/bin/python"), "-c", SPARK],
        input=json.dumps([script * 2, queries]),
        env={"PATH": "/usr/bin:/bin", "SPARK_LOCAL_IP": "127.0.0.1", "HOME": str(tmp_path)}
        | {"PYSPARK_PYTHON": str(Path(sys.prefix, "spark/bin/python"))},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-4000:]
    found, routes, taps, ledger, plan = json.loads(done.stdout.splitlines()[-1])
    assert dict(found) == dict.fromkeys(names, 0) | {name: table.num_rows for name, table in stored.items()}
    assert (routes, taps, ledger) == ([["date", "North"]], [["2026-03-02 13:02:10", "0.1000"]], [["P1", "R1,A"]])
    assert "PartitionFilters: [isnotnull(feed_id" in plan[0][0]
