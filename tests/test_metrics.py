"""The Prometheus metrics, and the alert rules and dashboard that read them."""

import json
import shutil
import subprocess
from datetime import UTC, datetime
from itertools import product

import pytest

from conftest import ROOT
from feeds import cells, feed
from records import ping
from watching import march, metrics

RULES = ROOT / "deploy/prometheus/alerts.yml"
DASHBOARD = ROOT / "deploy/grafana/dashboard.json"
# Written apart from the rules, as docs/monitoring.md has them.
LIMITS = {"P0": (0, 0, 0, 0), "P1": (0.005, 0.01, 0.02, 0.01), "P2": (0.1, 0.25, 0.1, 0.25)}
DOMAINS = ("referential", "temporal", "spatial", "format")


def promtool(*arguments, **options):
    if not shutil.which("promtool"):
        pytest.skip("promtool is not on PATH")
    done = subprocess.run(["promtool", *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def evaluate(folder, series, expected):
    """Has promtool run the rules for two hours over `series`, and compare each query with its {labels: value}."""
    queries = [
        {
            "expr": query,
            "eval_time": "2h",
            "exp_samples": [{"labels": labels, "value": value} for labels, value in samples.items()],
        }
        for query, samples in expected.items()
    ]
    given = [{"series": name, "values": values} for name, values in series.items()]
    tests = [{"interval": "5m", "input_series": given, "promql_expr_test": queries}]
    (folder / "test.yml").write_text(
        json.dumps({"rule_files": [str(RULES)], "evaluation_interval": "5m", "tests": tests})
    )
    promtool("test", "rules", folder / "test.yml")


def played(exported, now):
    """Real metrics as promtool's input, whose clock reads 2 hours at `now`. Counters grow by their value each step."""
    series = {}
    for name, text in exported.series.items():
        value = float(text) - (now.timestamp() - 7200 if "_timestamp_seconds" in name else 0)
        series[name] = f"{value:f}+{value if '_total' in name or '_bucket' in name else 0:f}x24"
    return series


def firing(*alerts):
    query = 'count by (alertname, feed_id) (ALERTS{alertstate="firing"})'
    return {
        query: {
            f'{{alertname="Gateline{name}", feed_id="{feed_id}"}}'.replace(', feed_id=""', ""): 1
            for name, feed_id in alerts
        }
    }


def test_counters_go_on_from_run_to_run(lake, pings):
    pings.ingest([ping(1), ping(2), ping(3, fill_pct=101)], env=march(2))
    pings.ingest([ping(2), ping(4)], env=march(10))
    pings.ingest([ping(5, lat=91)], status=1, env=march(10, 7))
    exported = metrics(lake)
    assert [exported("records_total", result=result) for result in ("valid", "quarantined", "duplicate")] == [3, 2, 1]
    assert [exported("recent_records", result=result) for result in ("valid", "quarantined", "duplicate")] == [1, 1, 1]
    assert [exported("runs_total", status=status) for status in ("published", "blocked", "failed")] == [2, 1, 0]
    assert exported("feed_state", state="failing") == exported("feed_state") == 1
    assert exported("fresh_timestamp_seconds") == pytest.approx(
        datetime(2026, 3, 10, 6, tzinfo=UTC).timestamp(), abs=60
    )
    promtool("check", "metrics", input=exported.text)


def test_each_tier_and_domain_alerts_just_past_its_threshold(tmp_path):
    promtool("check", "rules", RULES)
    series, expected = {}, {}
    for name in ("at", "past"):
        series[f'gateline_recent_records{{feed_id="{name}", result="valid"}}'] = "990x24"
        series[f'gateline_recent_records{{feed_id="{name}", result="quarantined"}}'] = "10x24"
    for tier, domain in product(LIMITS, DOMAINS):
        limit = round(1000 * LIMITS[tier][DOMAINS.index(domain)])
        for name, count in (("at", limit), ("past", limit + 1)):
            series[f'gateline_recent_findings{{feed_id="{name}", tier="{tier}", domain="{domain}"}}'] = f"{count}x24"
        expected[f'{{alertname="Gateline{tier}Findings", feed_id="past", domain="{domain}"}}'] = 1
    evaluate(tmp_path, series, {'count by (alertname, feed_id, domain) (ALERTS{feed_id!=""})': expected})


@pytest.mark.parametrize(
    ("now", "more"),
    [
        ("2026-03-10 12:00", []),
        ("2026-03-14 12:00", [("FeedStale", "feed"), ("Silent", "")]),
        ("2026-12-26 12:00", [("FeedStale", "feed"), ("Silent", ""), ("TimetableExpiring", "sound")]),
        ("2027-01-01 01:00", [("FeedStale", "feed"), ("Silent", ""), ("TimetableExpired", "sound")]),
    ],
)
def test_alerts_on_a_text_file_that_is_no_longer_written(lake, pings, tmp_path, now, more):
    lake.ingest(feed(), feed="sound", env=march(2))
    lake.ingest(feed(stop_times=cells(3, stop_id="S9")), status=1, env=march(2))
    pings.ingest([ping(number) for number in range(1000)], env=march(10))
    series = played(metrics(lake), datetime.fromisoformat(now + "Z"))
    evaluate(
        tmp_path, series, firing(("FeedFailing", "metro"), ("P0Findings", "metro"), ("QuarantineRate", "metro"), *more)
    )


def test_only_requests_that_failed_raise_the_alert(tmp_path):
    statuses = {"web": "304", "sftp": "ok", "down": "503", "slow": "timeout"}
    series = {f'gateline_responses_total{{feed_id="{name}", status="{s}"}}': "0+5x24" for name, s in statuses.items()}
    evaluate(tmp_path, series, firing(("RequestsFailing", "down"), ("RequestsFailing", "slow"), ("Absent", "")))


def test_alerts_when_there_are_no_metrics(tmp_path):
    evaluate(tmp_path, {}, firing(("Absent", "")))
