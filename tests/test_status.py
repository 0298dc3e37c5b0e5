"""What `status` says of feeds that were loaded by hand, and its health page."""

import fcntl
import json
import os
import random
import re
from datetime import UTC, datetime, timedelta

import pytest

from feeds import cells, feed, swap
from pages import Page, in_chromium
from records import Feed, ping
from watching import NOW, at, has, march, metrics, statuses

UNKNOWN_STOP = feed(stop_times=cells(3, stop_id="S9"))
HOUR, DAY = 3600, 86400


def batch(first, good, bad=0):
    return [ping(first + number, fill_pct=50 if number < good else 101) for number in range(good + bad)]


def ending(date):
    return feed(calendar=swap("20261231", date), feed_info=swap("20261231", date))


def configure(lake, text):
    (lake.path.parent / "gateline.toml").write_text(text)


def last_entry(lake, name):
    return max((lake.path / "_commits" / f"feed_id={name}").glob("*.json"))


def forget_marks(lake):
    """Leaves the commits as version 0.1 wrote them."""
    for path in lake.path.glob("_commits/*/*.json"):
        path.write_text(
            json.dumps({name: value for name, value in json.loads(path.read_text()).items() if name != "marks"})
        )


def page(lake, status=0):
    statuses(lake, "--html", "health.html", status=status)
    return lake.path.parent / "health.html"


def test_a_well_lake_at_a_glance(lake, pings):
    version = lake.ingest(feed(), env=march(2))["version_id"]
    pings.ingest(batch(0, 39, 1), env=march(10, 8))
    lines = [
        re.split(r"\s\s+", line.strip())
        for line in lake.gateline("status", env=at(NOW[:-4] + "5:00")).stdout.splitlines()
    ]
    assert lines == [
        ["Feed", "Kind", "State", "Last success", "Last good version", "Freshness", "Quarantined", "Failing for"],
        ["feed", "telemetry", "ok", "4 h ago", "2026-03-10", "4 h of 3 d", "2.50%"],
        ["metro", "gtfs", "ok", "8 d ago", f"2026-03-02 {version}", "8 d", "0%"],
        [""],
        ["No feed is failing or stale."],
    ]


def test_failing_counts_from_the_first_bad_run_and_keeps_the_last_good_version(lake):
    version = lake.ingest(feed(), env=march(2))["version_id"]
    lake.ingest({"notes.md": "no feed"}, "--kind", "gtfs", date=None, status=1, env=march(7))
    lake.ingest(UNKNOWN_STOP, date=None, status=1, env=march(9))
    line = statuses(lake, status=1)["metro"]
    has(line, state="failing", failing_since="2026-03-07T06:00", failing_runs=2, last_success="2026-03-02T06:00")
    has(line, last_good_version=version, feed_date="2026-03-02", service_end="2026-12-31")
    assert line["failing_seconds"] == pytest.approx(3 * DAY + 6 * HOUR, abs=60)
    assert line["findings"]["P0"] == 1
    text = lake.gateline("status", status=1, env=at(NOW)).stdout
    assert "metro: failing for 3 d (2 runs): blocked by foreign_key_violation\n" in text

    lake.ingest(feed(), date=None, env=march(10))
    line = statuses(lake)["metro"]
    has(line, state="ok", failing_since=None, last_success="2026-03-10T06:00", last_new_data="2026-03-02T06:00")
    assert line["findings"]["P0"] == 0


def test_loading_an_older_timetable_leaves_the_last_good_version(lake):
    version = lake.ingest(feed(), env=march(2))["version_id"]
    lake.ingest(ending("20260220"), date="2026-02-02", env=march(3))
    has(statuses(lake)["metro"], state="ok", last_good_version=version, service_end="2026-12-31")


def test_records_that_only_repeat_go_stale_and_a_timetable_does_not(lake, pings):
    configure(lake, '[feeds.metro]\nkind = "gtfs"\nstale_after = "24h"\n')
    for day in (2, 10):
        lake.ingest(feed(), date=None, env=march(day))
        pings.ingest(batch(0, 5), env=march(day))
    lines = statuses(lake, status=1)
    has(lines["feed"], state="stale", last_success="2026-03-10T06:00", last_new_data="2026-03-02T06:00")
    has(lines["metro"], state="ok", stale_after_seconds=DAY)
    assert statuses(lake, "--feed", "metro", now="2026-03-11 05:59:00").keys() == {"metro"}
    has(statuses(lake, "--feed", "metro", now="2026-03-11 06:01:00", status=1)["metro"], state="stale")


@pytest.mark.parametrize(("end", "state"), [("20260310", "ok"), ("20260309", "expired")])
def test_a_timetable_expires_after_its_last_day(lake, end, state):
    lake.ingest(ending(end), env=march(2))
    has(statuses(lake)["metro"], state=state, needs_attention=False)


def test_a_replay_makes_no_feed_fresh(lake, pings):
    pings.ingest(batch(0, 9, 1), env=march(2))
    pings.replay(env=march(10))
    has(statuses(lake, status=1)["feed"], state="stale", last_run="2026-03-02T06:00")


def test_a_replay_that_gets_the_blocked_input_through_mends_the_feed(lake):
    lake.ingest(UNKNOWN_STOP, status=1, env=march(2))
    lake.gateline(
        "replay", "--feed", "metro", "--from", "2026-03-02", "--to", "2026-03-02", "--publish-blocked", env=march(9)
    )
    has(statuses(lake)["metro"], state="ok", last_success="2026-03-02T06:00", feed_date="2026-03-02")


def test_feeds_that_never_ran(lake):
    assert "there is no lake" in lake.gateline("status", status=2).stderr
    configure(lake, '[feeds.awaited]\nkind = "gtfs"\npath = "drop/*.zip"\n[feeds.by-hand]\nkind = "telemetry"\n')
    lines = statuses(lake, status=1)
    has(lines["awaited"], state="never_run", kind="gtfs", needs_attention=True, last_run=None, quarantine_rate=None)
    has(lines["by-hand"], state="never_run", needs_attention=False)
    assert not lake.path.exists()
    assert "Did you mean awaited?" in lake.gateline("status", "--feed", "awaitd", status=2).stderr


def test_a_path_that_cannot_be_written_is_a_mistake(lake):
    lake.ingest(feed())
    assert "--html: cannot create" in lake.gateline("status", "--html", "nowhere/page.html", status=2).stderr
    assert "is a folder" in lake.gateline("status", "--metrics", "lake", status=2).stderr


def test_a_damaged_commit_hides_no_other_feed(lake):
    for name in ("one", "two"):
        lake.ingest(feed(), feed=name, env=march(2))
    last_entry(lake, "one").write_text("{")
    lines = statuses(lake, status=1)
    assert [line["state"] for line in lines.values()] == ["failing", "ok"]
    assert "is damaged" in lines["one"]["message"]


def test_status_waits_for_no_run(lake):
    lake.ingest(feed(), env=march(2))
    folder = os.open(last_entry(lake, "metro").parent, os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    has(statuses(lake)["metro"], state="ok")
    os.close(folder)


@pytest.mark.parametrize("seed", range(3))
def test_any_history_agrees_with_outcomes_with_or_without_the_marks(lake, pings, seed):
    chance = random.Random(seed)
    times = sorted(datetime(2026, 3, 10, 11) - timedelta(hours=hours) for hours in chance.sample(range(24 * 45), 10))
    for number, time in enumerate(times):
        env = at(time)
        sources = [
            batch(100 * number, chance.randint(20, 50), chance.randint(0, 3)),
            batch(0, 5),
            batch(100 * number, 0, 4),
        ]
        pings.ingest(chance.choice(sources), status=None, env=env)
        lake.ingest(
            chance.choice([feed(), ending(f"202611{10 + number}"), UNKNOWN_STOP]), date=None, status=None, env=env
        )

    lines = statuses(lake, status=None)
    for name, line in lines.items():
        runs = lake.select(
            "outcomes",
            "min(epoch_ms(started_at)), bool_and(success)",
            f"where feed_id = '{name}' group by run_id order by 1",
        )
        good = [time for time, success in runs if success]
        failing = [time for time, _ in runs if time > max(good, default=0)]
        minute = [
            datetime.fromtimestamp(each[0] / 1000, UTC).isoformat()[:16] if each else None
            for each in (good[::-1], failing)
        ]
        has(line, last_success=minute[0], failing_since=minute[1], failing_runs=len(failing))
    counted = metrics(lake)
    for tier, domain, total in lake.select(
        "notices", "severity_tier, domain, sum(total)", "where total > 0 group by all"
    ):
        assert counted("findings_total", tier=tier, domain=domain) == total
    assert counted("records_total", feed_id="feed", result="valid") == len(pings.column("lat"))

    grid = Page(page(lake, None).read_text()).all("i")
    forget_marks(lake)
    for name, line in statuses(lake, status=None).items():
        assert line == lines[name] | {age: line[age] for age in ("age_seconds", "failing_seconds")}
    assert Page(page(lake, None).read_text()).all("i") == grid


def test_a_run_on_a_lake_without_marks_goes_on_from_its_past(lake):
    version = lake.ingest(feed(), env=march(2))["version_id"]
    lake.ingest(UNKNOWN_STOP, date=None, status=1, env=march(3))
    forget_marks(lake)
    lake.ingest(UNKNOWN_STOP, date=None, status=1, env=march(4))
    line = statuses(lake, status=1)["metro"]
    has(line, failing_since="2026-03-03T06:00", failing_runs=2, last_good_version=version, service_end="2026-12-31")


def test_health_page_in_a_browser(lake, pings):
    lake.ingest(ending("20260313"), feed="soon", env=march(2))
    lake.ingest(feed(), env=march(2))
    lake.ingest(feed(), date=None, env=march(3))
    lake.ingest(UNKNOWN_STOP, date=None, status=1, env=march(9))
    pings.ingest(batch(0, 50), env=at("2026-02-08 23:00:00"))
    pings.ingest(batch(100, 45, 5), env=at("2026-02-09 01:00:00"))
    pings.ingest(batch(200, 0, 2), status=1, env=march(10, 1))
    pings.ingest(batch(300, 8), env=march(10, 2))
    markup = "<script>document.body.remove()<x>{{ version }}\" onclick='x'.ndjson"
    (lake.path.parent / markup).write_bytes(b"\x1f\x8b\x08 cut short")
    Feed(lake, "telemetry", "odd").ingest(lake.path.parent / markup, status=1, env=march(10))
    lake.path = lake.path.rename(lake.path.with_name(markup[:-7]))

    shown = in_chromium(page(lake, status=1))
    lake.path = lake.path.rename(lake.path.with_name("lake"))
    for part in (
        "2 of 4 feeds need attention",
        "blocked by foreign_key_violation",
        "2026-03-13ends in 3 days",
        markup[:-7],
    ):
        assert part in shown.text
    assert "2026-12-31" not in shown.text
    assert [row["id"] for row in shown.all("tr") if "id" in row] == [
        f"feed-{name}" for name in ("metro", "odd", "feed", "soon")
    ]
    days = shown.all("i")[-4 * 30 :]
    assert {place: day["class"] for place, day in enumerate(days[:30]) if day} == {21: "new", 22: "same", 28: "down"}
    assert [day for day in days[60:90] if day] == [
        {"class": "lossy", "title": "2026-02-09: 1 published; 5 of 50 records quarantined"},
        {"class": "mixed", "title": "2026-03-10: 1 published, 1 blocked; 2 of 10 records quarantined"},
    ]
    assert "2026-02-09: 10.00%" in shown.text
    assert shown.all("script") == []
    assert not any("onclick" in attrs or "src" in attrs for _, attrs in shown.elements)
    assert {link["href"] for link in shown.all("a")} <= {f"#{row.get('id')}" for row in shown.all("tr")}


def test_health_page_of_a_lake_with_no_runs(lake):
    configure(lake, '[feeds.metro]\nkind = "gtfs"\n')
    text = Page(page(lake).read_text()).text
    assert "No record came in" in text
    assert "No day has been reconciled" in text
