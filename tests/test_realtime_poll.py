"""Realtime feeds under `gateline run`, from a server on loopback."""

# ruff: noqa: F811
import json
import shutil
import signal
import time
from itertools import count, pairwise

import pytest

from buckets import only
from feeds import BASE
from live_feeds import NOW, live  # noqa: F401
from runs import zipped
from servers import wait_until
from snapshots import position, snapshot, stop, update

EVERY = 0.2


def moving(step):
    return snapshot(NOW + step, position("V1", 40.002, -75, "T1", timestamp=NOW + step))


class Moving(dict):
    """Serves a new snapshot to each request for /moving."""

    def __init__(self):
        super().__init__({"/moving": b""})
        self.steps, self.served = count(), []

    def __getitem__(self, path):
        if path != "/moving":
            return super().__getitem__(path)
        self.served.append(moving(next(self.steps)))
        return self.served[-1]


@pytest.fixture
def configure(project, site):
    site.files = Moving()

    def write(top="", extra="", **paths):
        usual = f'kind = "gtfs-rt"\nevery = "{EVERY * 1000:.0f}ms"\n{extra}\n'
        feeds = {name: f'{usual}url = "{site.url}{path}"' for name, path in paths.items()}
        project.configure(top + '\n[metrics]\nlisten = "127.0.0.1:0"\n', **feeds)

    return write


def finish(process):
    process.send_signal(signal.SIGTERM)
    output, errors = process.communicate(timeout=60)
    assert process.returncode == 0, errors
    return [json.loads(line) for line in output.splitlines()]


def assert_every_tick_once(live, feed="live"):
    """A request may start late, but then the next tick is missed, so the ticks are as many as the time allows."""
    ticks = live.ticks("epoch_ms(started_at), status", feed)
    slots = [at // int(EVERY * 1000) for at, _ in ticks]
    assert abs(slots[-1] - slots[0] + 1 - len(slots)) <= 1
    assert all(later - earlier <= 2 for earlier, later in pairwise(slots))
    return [status for _, status in ticks]


def test_one_run_polls_each_feed_once_after_its_timetable(project, site, live):
    updates = snapshot(NOW, update("T1", stop(1, "S1", NOW), vehicle_id="V2", timestamp=NOW))
    site.files = {"/gtfs.zip": zipped(BASE), "/positions": moving(0), "/updates": updates}
    usual = f'kind = "gtfs-rt"\nschedule = "metro"\nurl = "{site.url}'
    project.configure(
        metro=f'url = "{site.url}/gtfs.zip"', live=f'{usual}/positions?api_key=SECRET"', due=f'{usual}/updates"'
    )
    lines = project.run()
    assert [lines[feed]["valid"] for feed in ("live", "due")] == [1, 1]
    assert sum(line["rules"].get("E047", 0) for line in lines.values()) == 1
    assert live.select("vehicle_positions", "schedule_version_id is not null") == [(True,)]
    # A frozen feed is still found to be old.
    again = project.run()["live"]
    assert (again["status"], again["rules"]) == ("unchanged", {"W008": 1})
    del site.files["/positions"]
    assert project.run(status=3)["live"]["status"] == "failed"
    assert live.ticks("status, http_status") == [("fetched", 200), ("unchanged", 200), ("failed", 404)]
    assert not any(b"SECRET" in path.read_bytes() for path in live.lake.path.rglob("*") if path.is_file())
    assert not any("SECRET" in url for (url,) in live.ticks("source_url"))


def test_a_feed_that_serves_an_error_page_stays_blocked(project, site, live, configure):
    configure(live="/page")
    site.files["/page"] = b"<html>Down for maintenance</html>"
    assert [project.one(status=1)["status"] for _ in range(2)] == ["blocked"] * 2
    site.files["/page"] = moving(0)
    assert project.one()["status"] == "published"


def test_every_tick_has_an_outcome_and_a_hanging_feed_holds_up_no_other(project, site, live, configure):
    configure('commit_every = "700ms"', 'timeout = "500ms"', live="/moving", still="/still", hung="/hung", busy="/busy")
    site.files["/still"] = moving(0)
    site.detours = {"/hung": [site.hang] * 500, "/busy": [lambda request: request.answer(429, Retry_After=3600)]}
    with project.started("--watch") as process:
        wait_until(lambda: len(site.files.served) >= 12 and len(site.detours["/hung"]) <= 497)
        assert "another `gateline run` is polling" in project.one("live", status=3)["error"]
        finish(process)
    fetched = assert_every_tick_once(live).count("fetched")
    assert [live.get(each["snapshot_id"]) for each in live.listed()] == site.files.served[:fetched]
    assert len(live.select("vehicle_positions", "1", "where feed_id = 'live'")) == fetched >= 11
    still = assert_every_tick_once(live, "still")
    assert still.count("fetched") == 1 and ("unchanged", 304) in live.ticks("status, http_status", "still")
    assert set(assert_every_tick_once(live, "hung")) == {"failed", "missed"}
    assert ("timeout",) in live.ticks("error_class", "hung")
    assert set(assert_every_tick_once(live, "busy")[1:]) == {"missed"}
    assert live.ticks("error_class, http_status", "busy")[0] == ("throttled", 429)
    assert not any((live.lake.path / "_spool").rglob("*.ticks"))


def test_a_crash_loses_no_snapshot_and_counts_none_twice(project, site, live, configure, tmp_path):
    configure('commit_every = "24h"', live="/moving")
    with project.started("--watch") as process:
        wait_until(lambda: site.files.served and sum(each["raw_path"] is None for each in live.listed()) >= 4)
        process.kill()
        process.wait()
    recorded = {each["snapshot_id"]: live.get(each["snapshot_id"]) for each in live.listed()}
    assert list(recorded.values()) == site.files.served[: len(recorded)]
    segment = max((live.lake.path / "_spool").rglob("*.ticks"))
    with segment.open("ab") as torn:
        torn.write(segment.read_bytes()[:40])
    # So that a whole tick passes with nothing running.
    time.sleep(2 * EVERY)

    served = len(site.files.served)
    with project.started("--watch") as process:
        wait_until(lambda: len(site.files.served) >= served + 3)
        finish(process)
    assert all(live.get(name) == content for name, content in recorded.items())
    assert all(each["raw_path"] for each in live.listed())
    assert (
        assert_every_tick_once(live).count("fetched")
        == len(live.listed())
        == len(live.select("vehicle_positions", "1"))
    )
    assert ("missed", "not_running") in live.ticks("status, error_class")


def test_ticks_wait_while_the_lake_cannot_be_written_and_go_in_once(project, site, live, configure, tmp_path):
    configure('spool = "waiting"', live="/moving")
    project.one()
    blocker = live.lake.path / "_staging/feed_id=live"
    shutil.rmtree(blocker)
    blocker.write_text("")
    assert project.one(status=3)["status"] == "failed"
    (segment,) = (tmp_path / "waiting").rglob("*.ticks")
    content = segment.read_bytes()
    blocker.unlink()
    assert project.one()["valid"] == 2

    # As after a crash between a commit and the removal of its segment.
    (entry,) = sorted((live.lake.path / "_commits/feed_id=live").glob("*.json"))[-1:]
    segment.with_name(json.loads(entry.read_text())["state"]["segment"]).write_bytes(content)
    assert project.one()["total"] == 1
    assert live.ticks() == [("fetched",)] * 4


def test_a_feed_can_be_polled_over_sftp(project, sshd, live):
    (sshd.files / "live.pb").write_bytes(moving(0))
    project.configure(live='kind = "gtfs-rt"\n' + sshd.source("live.pb"))
    assert [project.one()["status"] for _ in range(2)] == ["published", "unchanged"]
    assert live.get("latest") == moving(0)


@only("gs")
def test_a_lake_in_a_bucket_has_its_spool_on_this_machine(stored, site, tmp_path):
    site.files["/live"] = moving(0)
    (tmp_path / "gateline.toml").write_text(f'[feeds.live]\nkind = "gtfs-rt"\nurl = "{site.url}/live"\n')
    stored.run("run")
    assert (len(stored.keys("raw/")), stored.keys("_spool/")) == (1, [])
    assert [path.name for path in (tmp_path / "gateline-spool").glob("*/*")] == ["feed_id=live"]


def test_feeds_at_one_url_each_use_the_token_of_their_own_scope(project, vendor, live):
    def answer(call):
        if "scope" in call.params:
            return call.send_json({"access_token": call.params["scope"]})
        call.answer(200, snapshot(NOW, position(call.headers["Authorization"].split()[1], 40, -75)))

    vendor.meddle = answer
    auth = f'type = "oauth2", token_url = "{vendor.url}/token", client_id = "me", client_secret_env = "SECRET"'
    head = f'kind = "gtfs-rt"\nurl = "{vendor.url}/positions"'
    project.configure(**{name: f'{head}\nauth = {{ {auth}, scope = "{name}" }}' for name in ("bus", "rail")})
    project.run(env={"SECRET": "made-up"})
    assert live.select("vehicle_positions", "feed_id, vehicle_id", "order by all") == [("bus", "bus"), ("rail", "rail")]
