"""Brings a gateline lake up to date: a task for each feed, then alignment, reconciliation, the catalog and dbt.

Each worker needs `gateline` on its PATH, the config at GATELINE_CONFIG, and the credentials of the lake's bucket.
"""

import itertools
import json
import logging
import os
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import tomllib
from airflow.sdk import dag, task
from airflow.sdk.exceptions import AirflowFailException

CONFIG = Path(os.environ.get("GATELINE_CONFIG", Path(__file__).with_name("gateline.toml"))).absolute()
# Where the catalog and dbt's database go.
OUTPUT = Path(os.environ.get("GATELINE_OUTPUT", CONFIG.parent / "warehouse")).absolute()
DIALECT = os.environ.get("GATELINE_DIALECT", "spark")
SCHEDULE = os.environ.get("GATELINE_SCHEDULE", "@hourly")
RETRY_DELAY = timedelta(seconds=int(os.environ.get("GATELINE_RETRY_SECONDS", "120")))

DATA_DID_NOT_PASS, WRONG_USAGE = 1, 2

log = logging.getLogger(__name__)


def gateline(*words: str | Path) -> str:
    """Returns standard output. Airflow tries again after status 3 or a signal, but not after 1 or 2."""
    done = subprocess.run(["gateline", *words, "--config", CONFIG], capture_output=True, text=True, errors="replace")
    log.info("%s%s", done.stdout, done.stderr)
    message = f"gateline {words[0]} ended with status {done.returncode}. {done.stderr[-2000:]}"
    if done.returncode in (DATA_DID_NOT_PASS, WRONG_USAGE):
        raise AirflowFailException(message)
    if done.returncode != 0:
        raise RuntimeError(message)
    return done.stdout


# A feed that fails holds up nothing: later tasks work on the last good version.
STEP: dict[str, Any] = {"trigger_rule": "all_done"}
FEED_STEP = STEP | {"map_index_template": "{{ task.op_kwargs.feed_id }}"}


@task
def feeds(stage: str) -> list[str]:
    """Read when the DAG runs, so a new feed needs no new DAG."""
    config = tomllib.loads(CONFIG.read_text(encoding="utf-8-sig"))
    return [feed_id for feed_id, feed in config.get("feeds", {}).items() if stage in stages_of(feed)]


def stages_of(feed: dict[str, Any]) -> set[str]:
    stages = {"align", "reconcile"} & set(feed)
    if "url" in feed or "path" in feed:
        # Realtime feeds are checked against their timetable, so timetables go first.
        stages.add("timetables" if feed.get("kind", "gtfs").lower() == "gtfs" else "other_feeds")
    return stages


@task(**FEED_STEP)
def run(feed_id: str) -> dict[str, Any]:
    summary = json.loads(gateline("run", feed_id, "--no-steps", "--format", "json").splitlines()[0])
    return {name: summary[name] for name in ("status", "total", "valid", "quarantined", "duplicate")}


@task(**FEED_STEP)
def align(feed_id: str) -> None:
    gateline("align", "--taps", feed_id, "--changed")


@task(**FEED_STEP)
def reconcile(feed_id: str) -> None:
    gateline("reconcile", "--taps", feed_id, "--changed")


@task(**STEP)
def catalog() -> None:
    OUTPUT.mkdir(parents=True, exist_ok=True)
    gateline("catalog", "--dialect", DIALECT, "--output", OUTPUT / f"catalog-{DIALECT}.sql")


@task(**STEP)
def dbt() -> None:
    gateline("dbt", "--dir", OUTPUT / "dbt")


@task(trigger_rule="one_failed", retries=0)
def report_failure() -> None:
    """Airflow judges a run by its last tasks alone."""
    raise AirflowFailException("an earlier task failed")


@dag(
    dag_id="gateline",
    schedule=SCHEDULE,
    start_date=datetime(2026, 1, 1, tzinfo=UTC),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 3, "retry_delay": RETRY_DELAY, "retry_exponential_backoff": 2},
    doc_md=__doc__,
)
def lake() -> None:
    chain: list[Any] = []
    failure = report_failure()
    for stage, each in {"timetables": run, "other_feeds": run, "align": align, "reconcile": reconcile}.items():
        ids = feeds.override(task_id=f"list_{stage}")(stage)
        ids >> failure
        chain.append(each.override(task_id=stage).expand(feed_id=ids))
    chain += [catalog(), dbt()]
    for before, after in itertools.pairwise(chain):
        before >> after
    chain >> failure


lake()
