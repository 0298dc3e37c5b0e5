"""The DAG under a real Airflow scheduler, into a lake on S3, which a real Spark then reads."""

import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

from buckets import HOST, Relay, Reply, free_ports, only
from conftest import PROGRAM, ROOT
from engines import home_with_httpfs
from feeds import BASE, cells, feed, write
from records import KEY

AIRFLOW = Path(sys.prefix, "airflow/bin")
SPARK = """
import json, os, sys
from pyspark.sql import SparkSession

spark = (
    SparkSession.builder.master("local[2]")
    .config("spark.ui.enabled", "false")
    .config("spark.jars.packages", "org.apache.hadoop:hadoop-aws:" + sys.argv[1])
    .config("spark.jars.ivy", sys.prefix + "/ivy")
    .config("spark.sql.shuffle.partitions", "1")
    .config("spark.hadoop.fs.s3a.endpoint", os.environ["AWS_ENDPOINT_URL"])
    .config("spark.hadoop.fs.s3a.endpoint.region", os.environ["AWS_REGION"])
    .config("spark.hadoop.fs.s3a.path.style.access", "true")
    .config("spark.hadoop.fs.s3a.aws.credentials.provider",
            "software.amazon.awssdk.auth.credentials.EnvironmentVariableCredentialsProvider")
    .getOrCreate()
)
script = "".join(line for line in open(sys.argv[2]) if not line.startswith("--"))
for statement in script.split(";\\n"):
    if statement.strip():
        spark.sql(statement)
print(json.dumps([[list(row) for row in spark.sql(query).collect()] for query in sys.argv[3:]]))
"""


@contextlib.contextmanager
def service(env, *words):
    with Path(env["AIRFLOW_HOME"], words[0] + ".log").open("w") as log:
        process = subprocess.Popen([AIRFLOW / "airflow", *words], env=env, stdout=log, stderr=log, process_group=0)
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def run_dag(home, env):
    """Returns the state of the run, and the state and tries of each task."""
    (port,) = free_ports(1)
    settings = {
        "CORE__DAGS_FOLDER": ROOT / "deploy/airflow",
        "CORE__LOAD_EXAMPLES": False,
        "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
        "CORE__PARALLELISM": 3,
        "CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS": True,
        "CORE__EXECUTION_API_SERVER_URL": f"http://{HOST}:{port}/execution/",
        "API_AUTH__JWT_SECRET": KEY,
    }
    env = os.environ | env | {f"AIRFLOW__{name}": str(value) for name, value in settings.items()}
    env |= {"AIRFLOW_HOME": str(home), "GATELINE_SCHEDULE": "@once", "GATELINE_RETRY_SECONDS": "2", "DO_NOT_TRACK": "1"}
    env["PATH"] = f"{PROGRAM.parent}:{AIRFLOW}:{env['PATH']}"
    for words in (["db", "migrate"], ["dags", "reserialize"]):
        subprocess.run([AIRFLOW / "airflow", *words], env=env, check=True)

    def select(query):
        with contextlib.closing(sqlite3.connect(home / "airflow.db", timeout=60)) as database:
            return database.execute(query).fetchall()

    deadline = time.monotonic() + 1200
    with service(
        env, "api-server", "--host", HOST, "--port", str(port), "--workers", "1", "--apps", "execution"
    ) as api:
        while "startup complete" not in (home / "api-server.log").read_text():
            assert api.poll() is None and time.monotonic() < deadline
            time.sleep(1)
        with service(env, "scheduler", "--skip-serve-logs") as scheduler:
            while not (ended := select("select state from dag_run where end_date is not null")):
                assert scheduler.poll() is None and time.monotonic() < deadline
                time.sleep(1)
    label = "task_id || coalesce(' ' || rendered_map_index, '')"
    tasks = select(f"select {label}, state, try_number from task_instance where working_set")
    return ended[0][0], {name: (state, tries) for name, state, tries in tasks}


@only("s3")
def test_airflow_fills_a_bucket_that_spark_reads(stored, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    write(feed(stop_times=cells(3, stop_id="nowhere")), tmp_path / "broken.zip")
    replies = [Reply(404), Reply(200, body=write(BASE, tmp_path / "late.zip").read_bytes())]
    with Relay(lambda request: replies.pop(0)) as site:
        config = tmp_path / "gateline.toml"
        more = f'\n[feeds.broken]\npath = "broken.zip"\n[feeds.late]\nurl = "{site.url}/gtfs.zip"\n'
        config.write_text(config.read_text().replace('"lake"', f'"{stored.url}"') + more)
        env = stored.env | home_with_httpfs(tmp_path / "home") | {"GATELINE_KEY": KEY, "GATELINE_CONFIG": str(config)}
        state, tasks = run_dag(tmp_path / "airflow", env)

    done_at_once = [
        *(f"list_{stage}" for stage in ("timetables", "other_feeds", "align", "reconcile")),
        *(f"other_feeds {name}" for name in ("positions", "bins", "devices", "settlements", "taps")),
        *("timetables harbour", "align taps", "reconcile taps", "catalog", "dbt"),
    ]
    assert tasks == dict.fromkeys(done_at_once, ("success", 1)) | {
        "timetables late": ("success", 2),
        "timetables broken": ("failed", 1),
        "report_failure": ("failed", 1),
    }
    assert state == "failed"
    stored.run("audit")

    queries = [
        "select feed_id, count(*), max(arrival_time) from {}stop_times group by 1 order by 1",
        "select count(*), cast(sum(amount) as double) from {}fare_taps",
        "select feed_id, count(*) from {}quarantine group by 1 order by 1",
        "select count(*) from {}aligned_taps",
    ]
    (hadoop,) = Path(sys.prefix, "spark").glob("lib/*/site-packages/pyspark/jars/hadoop-client-api-*.jar")
    command = [
        Path(sys.prefix, "spark/bin/python"),
        "-c",
        SPARK,
        hadoop.stem.rsplit("-")[-1],
        "warehouse/catalog-spark.sql",
    ]
    command += [query.format("gateline.") for query in queries]
    spark_env = os.environ | stored.env | {"SPARK_LOCAL_IP": HOST}
    output = subprocess.run(command, cwd=tmp_path, env=spark_env, check=True, stdout=subprocess.PIPE, text=True).stdout
    copy = stored.download()
    for table, root in {"fare_taps": "records", "stop_times": "gtfs", "aligned_taps": "fares"}.items():
        copy.duckdb.sql(f"create view {table} as from '{copy.path}/valid/{root}/{table}/**/*.parquet'")
    copy.duckdb.sql(f"create view quarantine as from {copy.scan('quarantine')}")
    expected = [[list(row) for row in copy.duckdb.sql(query.format("")).fetchall()] for query in queries]
    assert json.loads(output.splitlines()[-1]) == expected
    assert [row[0] for row in expected[0]] == ["harbour", "late"] and expected[3] == [[6]]
