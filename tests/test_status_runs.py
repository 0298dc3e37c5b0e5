"""What `status` and the metrics say of the feeds that `run` keeps, and of a lake in a bucket."""

import json
import re
import signal
import socket
import time
import urllib.request
from datetime import UTC, datetime

import pytest

from buckets import only
from feeds import cells, feed
from pages import Page
from records import KEY, ping, tap
from runs import zipped
from servers import wait_until
from snapshots import alert, position, snapshot
from test_metrics import DASHBOARD, evaluate, played, promtool
from vendor import QUICK
from watching import Metrics, has, march, metrics, statuses

UNKNOWN_STOP = feed(stop_times=cells(3, stop_id="S9"))


def test_a_blocked_timetable_keeps_its_reason_through_an_outage_and_a_304(project, site, lake):
    project.configure(metro=f'url = "{site.url}/gtfs.zip"\n{QUICK}')
    site.files["/gtfs.zip"] = zipped(feed())
    version = project.one(env=march(9))["version_id"]
    site.files["/gtfs.zip"] = zipped(UNKNOWN_STOP)
    project.one(status=1, env=march(10, 1))
    site.detours["/gtfs.zip"] = [lambda request: request.answer(503)] * 3
    project.one(status=3, env=march(10, 2))
    assert "503" in statuses(lake, status=1)["metro"]["message"]
    project.one(status=1, env=march(10, 3))
    line = statuses(lake, status=1)["metro"]
    has(line, failing_since="2026-03-10T01:00", failing_runs=3, last_good_version=version)
    assert line["message"].endswith("blocked by foreign_key_violation")
    assert line["findings"]["P0"] == 1

    written = Metrics((lake.path / "gateline.prom").read_text())
    assert [written("responses_total", status=code) for code in (200, 304, 503)] == [2, 1, 3]
    assert (written("retries_total"), written("request_duration_seconds_count")) == (2, 6)
    assert [written("runs_total", status=status) for status in ("published", "blocked", "failed")] == [1, 2, 1]


def test_a_timetable_is_fresh_while_it_is_fetched_and_retired_once_it_leaves_the_config(project, lake):
    project.drop("gtfs.zip", zipped(feed()))
    project.configure(metro='kind = "gtfs"\npath = "gtfs.zip"')
    project.one(env=march(2))
    has(statuses(lake, status=1)["metro"], state="stale")
    project.one(env=march(10))
    has(statuses(lake)["metro"], state="ok", last_success="2026-03-10T06:00")
    project.configure(other='kind = "gtfs"')
    has(statuses(lake, now="2026-06-01 00:00:00")["metro"], state="retired")
    assert metrics(lake)("feed_info", feed_id="metro") is None


def test_a_refused_file_fails_its_feed_from_the_first_although_others_go_in(project, lake):
    project.configure(bins='kind = "telemetry"\npath = "drop/*.ndjson"')
    bad = project.drop("drop/1.ndjson", [ping(1, lat=91)])
    project.one(status=1, env=march(8))
    project.drop("drop/2.ndjson", [ping(2)])
    project.one(status=1, env=march(10))
    line = statuses(lake, status=1)["bins"]
    has(line, state="failing", failing_since="2026-03-08T06:00", last_new_data="2026-03-10T06:00")
    assert "blocked by" in line["message"]
    bad.unlink()
    project.one(env=march(10, 7))
    has(statuses(lake)["bins"], state="ok")


def test_a_partial_pull_is_failing(project, vendor, lake):
    project.configure(taps=vendor.feed())
    vendor.meddle = lambda call: call.number > 2 and call.answer(503)
    project.one(status=3)
    has(statuses(lake, status=1, now=None)["taps"], state="failing", kind="fare-taps")
    vendor.behave()
    project.one()
    has(statuses(lake, now=None)["taps"], state="ok", quarantine_rate=0)
    written = Metrics((lake.path / "gateline.prom").read_text())
    assert written("responses_total") == len(vendor.requests)
    assert written("records_total", result="valid") == len(vendor.records)


def test_frozen_positions_go_stale_and_unchanged_alerts_do_not(project, site, lake):
    built = int(datetime(2026, 3, 10, 6, tzinfo=UTC).timestamp())
    site.files["/positions"] = snapshot(built, position("V1", 40.002, -75, timestamp=built))
    site.files["/alerts"] = snapshot(built, alert({"stop_id": "S1"}))
    usual = f'kind = "gtfs-rt"\nstale_after = "5m"\nurl = "{site.url}'
    project.configure(
        positions=f'{usual}/positions"', alerts=f'{usual}/alerts"', saved='kind = "gtfs-rt"\npath = "*.pb"'
    )
    project.drop("positions.pb", site.files["/positions"])
    project.run(env=march(10, 6))
    # Ticks may have been waiting in the spool for 15 minutes.
    has(statuses(lake, now="2026-03-10 06:19:00")["positions"], state="ok", kind="gtfs-rt", stale_after_seconds=1200)
    project.run(env=march(10, 12))
    lines = statuses(lake, status=1)
    has(lines["positions"], state="stale", last_success="2026-03-10T12:00", last_new_data="2026-03-10T06:00")
    has(lines["alerts"], state="ok")
    has(lines["saved"], state="ok", stale_after_seconds=3 * 86400)


@pytest.mark.parametrize("goes_on", [False, True], ids=["in one commit", "across two"])
def test_polls_that_fail_at_the_end_of_a_commit_fail_the_feed(project, site, lake, goes_on):
    site.files["/live"] = snapshot(int(time.time()), position("V1", 40.002, -75))
    project.configure('[metrics]\nlisten = "0"', live=f'kind = "gtfs-rt"\nurl = "{site.url}/live"\nevery = "200ms"')
    with project.started("--watch") as process:
        wait_until(lambda: statuses(lake, status=None, now=None)["live"]["state"] == "ok")
        answered = len(site.requests)
        wait_until(lambda: len(site.requests) > answered + 1)
        site.files.clear()
        answered = len(site.requests)
        wait_until(lambda: len(site.requests) > answered + (1 if goes_on else 3))
        process.send_signal(signal.SIGTERM)
        process.communicate(timeout=60)
    if goes_on:
        project.run(status=None)
    line = statuses(lake, status=1, now=None)["live"]
    assert "404" in line["message"]
    ((first_failed,),) = lake.select("outcomes", "min(epoch_ms(started_at))", "where http_status = 404")
    assert round(datetime.fromisoformat(line["failing_since"]).timestamp() * 1000) == first_failed
    assert line["last_success"] < line["failing_since"]


def test_watch_serves_metrics_on_loopback(project, site):
    site.files["/gtfs.zip"] = zipped(feed())
    project.configure('[metrics]\nlisten = "0"', metro=f'url = "{site.url}/gtfs.zip"\nevery = "1s"')
    with project.started("--watch") as process:
        url = re.search(r"http://127\.0\.0\.1:\d+/metrics", process.stderr.readline())[0]

        def scrape():
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
                served = Metrics(answer.read().decode())
            return served if served("runs_total", status="unchanged") else None

        served = wait_until(scrape)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert served("responses_total", status=200) == served("runs_total", status="published") == 1
    assert served("responses_total", status=304) >= 1
    promtool("check", "metrics", input="".join(line for line in served.text.splitlines(True) if "gateline_" in line))


def test_an_address_that_cannot_be_served(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for listen, status, message in ((taken.getsockname()[1], 3, "is taken"), ("127.0.0.1:http", 2, "HOST:PORT")):
            project.configure(f'[metrics]\nlisten = "{listen}"', metro='kind = "gtfs"\npath = "gtfs.zip"')
            project.run("--watch", status=status)
            assert message in project.done.stderr


@pytest.fixture
def revenue(project, site):
    """Two taps, of which one has a trip and is settled, and a timetable that is down after its first run."""
    site.files["/gtfs.zip"] = zipped(feed())
    times = {1: "2026-03-02T12:59:00Z", 2: "2026-03-02T20:00:00Z"}
    project.drop("taps.ndjson", [tap(number, tap_timestamp=when, currency="USD") for number, when in times.items()])
    project.drop("bank.csv", "settlement_id,business_date,amount,currency,transaction_id\nS,2026-03-02,2.75,USD,T1\n")
    project.configure(
        metro=f'url = "{site.url}/gtfs.zip"\n{QUICK}',
        taps='kind = "fare-taps"\npath = "taps.ndjson"',
        bank='kind = "settlements"\npath = "bank.csv"',
    )
    project.run(env=march(9))
    site.detours["/gtfs.zip"] = [lambda request: request.answer(503)] * 3
    project.run("metro", status=3, env=march(10))
    day = ("--taps", "taps", "--from", "2026-03-02", "--to", "2026-03-02")
    env = march(10) | {"GATELINE_KEY": KEY}
    project.lake.gateline("align", *day, "--schedule", "metro", status=None, env=env)
    project.lake.gateline("reconcile", *day, "--settlements", "bank", "--timezone", "UTC", status=1, env=env)


def test_revenue_variance_is_shown_and_is_no_run(revenue, lake, tmp_path):
    line = statuses(lake, "--html", "health.html", status=1)["taps"]
    has(line, state="ok", last_run="2026-03-09T06:00", unreconciled_days=1, tap_match_rate=0.5)
    assert re.search(
        r"1 of 1 day.*2026-03-025\.502\.75-?2\.75", Page((tmp_path / "health.html").read_text()).text, re.S
    )


def test_every_query_of_the_dashboard_has_an_answer_from_real_metrics(revenue, lake, tmp_path):
    panels = json.loads(DASHBOARD.read_text())["panels"]
    queries = [target["expr"].replace("$feed", ".+") for panel in panels for target in panel["targets"]]
    expected = {f"count({query}) > bool 0": {"{}": 1} for query in queries}
    for name in ("RequestsFailing", "RevenueVariance", "TapsUnmatched", "FeedFailing"):
        expected[f'count(ALERTS{{alertname="Gateline{name}", alertstate="firing"}})'] = {"{}": 1}
    evaluate(tmp_path, played(metrics(lake), datetime(2026, 3, 10, 12, tzinfo=UTC)), expected)


@only("s3", "gs")
def test_status_of_a_bucket(stored):
    version = stored.ingest(*stored.timetable(feed()))["version_id"]
    stored.ingest(*stored.timetable(UNKNOWN_STOP), status=1)
    last = stored.keys("_commits/feed_id=metro/")[1]
    for _ in ("with its marks", "and without"):
        line = json.loads(stored.run("status", "--format", "json", status=1).stdout)
        has(line, state="failing", failing_runs=1, last_good_version=version, service_end="2026-12-31")
        stored.put(last, json.dumps(json.loads(stored.get(last)) | {"marks": {}}).encode())
