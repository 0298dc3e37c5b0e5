"""What can go wrong between a run and a bucket: lost replies, stalls, deaths, denials and careless stores."""

import random
import re
import threading
import time

import pytest

from buckets import Reply, only, send
from feeds import BASE, feed, swap
from records import ndjson, ping

pytestmark = only("s3", "gs")

SHORT_LEASE = {"GATELINE_LEASE_SECONDS": "1"}
BINS = ("--feed", "bins", "--kind", "telemetry")
ENTRY = re.compile(r"\d{8}\.json")


def renamed(name):
    return feed(stops=swap("Mill Pond", name))


def first_stop(stored):
    return stored.download("valid/gtfs/stops/").column("stops", "stop_name")[0]


def telemetry(stored, numbers):
    path = stored.folder / f"pings-{numbers.start}"
    path.write_text(ndjson(map(ping, numbers)))
    return path, *BINS


def writes(request):
    return request.method not in ("GET", "HEAD")


def makes_entry(request):
    return writes(request) and ENTRY.search(request.target)


def moves_stops(request):
    return writes(request) and request.names("valid/gtfs/stops/")


def stall(stored, at, *arguments):
    """Starts a run whose requests hang, from the first that `at` chooses until the returned function is called."""
    relay, reached, freed = stored.relay(), threading.Event(), threading.Event()

    def meddle(request):
        if at(request):
            reached.set()
        if reached.is_set():
            freed.wait()
        return relay.store(request) if process.poll() is None else None

    relay.meddle = meddle
    process = stored.start(*arguments, env=relay.env | SHORT_LEASE)
    stored.cleanup.callback(freed.set)
    assert reached.wait(120)

    def resume():
        freed.set()
        message = process.communicate()[1]
        return process.returncode, message

    return process, resume


def test_each_reply_may_be_lost_once(stored):
    relay, answered = stored.relay(), set()

    def lose_first_reply(request):
        reply = relay.store(request)
        known = (key := (request.method, request.target, request.headers.get("if-match"))) in answered
        answered.add(key)
        return reply if known else None

    relay.meddle = lose_first_reply
    line = stored.ingest(*telemetry(stored, range(10)), env=relay.env)
    assert (line["status"], line["valid"]) == ("published", 10)
    assert [key.rsplit("/")[-1] for key in stored.keys("_commits/feed_id=bins/")] == ["00000001.json", "HEAD", "LOCK"]
    assert stored.get("_commits/feed_id=bins/LOCK") == b""
    stored.run("audit")


def test_a_commit_that_is_never_answered_is_settled_by_reading_it(stored):
    relay = stored.relay()
    relay.meddle = lambda request: (relay.store(request), Reply(503))[bool(makes_entry(request))]
    assert (
        stored.ingest(*telemetry(stored, range(10)), env=relay.env | {"AWS_MAX_ATTEMPTS": "1"})["status"] == "published"
    )
    stored.run("audit")


@pytest.mark.parametrize("at, survives", [(makes_entry, "Mill Pond"), (moves_stops, "Dead Man's Corner")])
def test_a_killed_run_is_undone_or_finished(stored, at, survives):
    stored.ingest(*stored.timetable(BASE))
    process, _ = stall(stored, at, "ingest", *stored.timetable(renamed("Dead Man's Corner")))
    process.kill()
    stored.run("audit", env=SHORT_LEASE)
    assert first_stop(stored) == survives
    stored.ingest(*stored.timetable(renamed(survives)))
    assert stored.keys("_staging/") == []


@pytest.mark.parametrize("at", [makes_entry, moves_stops])
def test_a_stalled_run_cannot_overwrite_a_later_one(stored, at):
    _, resume = stall(stored, at, "ingest", *stored.timetable(renamed("Stale")))
    stored.ingest(*stored.timetable(renamed("Fresh")), env=SHORT_LEASE)
    # A commit that was made has been finished for it.
    assert resume()[0] == (3 if at is makes_entry else 0)
    assert first_stop(stored) == "Fresh"
    stored.run("audit", env=SHORT_LEASE)


def test_a_commit_that_comes_late_still_has_its_files(stored):
    stored.ingest(*stored.timetable(BASE))
    _, resume = stall(stored, makes_entry, "ingest", *stored.timetable(renamed("Late")))
    stored.run("quarantine", env=SHORT_LEASE)
    assert resume() == (0, "")
    assert first_stop(stored) == "Late"
    stored.run("audit")


def test_a_stalled_run_spares_the_files_that_a_live_one_has_staged(stored):
    lists_staging = lambda request: request.method == "GET" and request.names("_staging/")  # noqa: E731
    _, resume_stale = stall(stored, lists_staging, "ingest", *telemetry(stored, range(10)))
    _, resume_live = stall(stored, makes_entry, "ingest", *telemetry(stored, range(10, 15)))
    status, message = resume_stale()
    assert status == 3 and "another run took over" in message
    assert resume_live() == (0, "")
    stored.run("audit")


def test_a_stalled_removal_spares_a_file_that_has_come_back(stored):
    line = stored.ingest(*telemetry(stored, range(10)))
    (part,) = stored.keys("valid/")
    removes_part = lambda request: request.method == "DELETE" and request.names(part)  # noqa: E731
    _, resume = stall(stored, removes_part, "replay", *BINS, "--rebuild")
    stored.put(part, line["run_id"].encode())
    resume()
    assert stored.get(part) == line["run_id"].encode()


def test_a_slow_run_keeps_its_lock(stored):
    relay, reached, freed = stored.relay(), threading.Event(), threading.Event()

    def hold_the_entry(request):
        if makes_entry(request):
            reached.set()
            freed.wait(120)
        return relay.store(request)

    relay.meddle = hold_the_entry
    slow = stored.start("ingest", *telemetry(stored, range(10)), env=relay.env | SHORT_LEASE)
    assert reached.wait(120)
    patient = stored.start("ingest", *telemetry(stored, range(5, 15)), env={"GATELINE_LEASE_SECONDS": "3"})
    time.sleep(4)
    assert patient.poll() is None
    freed.set()
    assert (slow.wait(), patient.wait()) == (0, 0)


def test_requests_do_not_grow_with_history(stored):
    relay, counts = stored.relay(), []
    for number in range(5):
        relay.seen.clear()
        stored.ingest(*stored.timetable(renamed(f"Stop {number}")), env=relay.env | {"GATELINE_LEASE_SECONDS": "3600"})
        counts.append(len(relay.seen))
    assert len(set(counts[1:])) == 1


def test_a_store_that_ignores_conditions_is_refused(stored):
    relay = stored.relay()

    def ignore_conditions(request):
        reply = send(stored.server.port, request)
        return Reply(200, {"etag": '"0"'}) if reply.status == 412 else reply

    relay.meddle = ignore_conditions
    assert (
        "ignores conditional writes"
        in stored.run("ingest", *telemetry(stored, range(5)), env=relay.env, status=2).stderr
    )
    assert stored.keys() == ["_commits/PROBE"]
    stored.ingest(*telemetry(stored, range(5)))
    before = stored.keys("valid/")
    failed = stored.run("ingest", *telemetry(stored, range(5, 9)), env=relay.env, status=2)
    assert "ignores conditional writes" in failed.stdout + failed.stderr and stored.keys("valid/") == before


def test_reading_needs_no_right_to_write(stored):
    stored.ingest(*telemetry(stored, range(5)))
    relay = stored.relay()
    relay.meddle = lambda request: Reply(403) if writes(request) else relay.store(request)
    env = {"AWS_ACCESS_KEY_ID": "reader"} if stored.server.scheme == "s3" else relay.env
    stored.run("audit", env=env)
    failed = stored.run("ingest", *telemetry(stored, range(5, 9)), env=env, status=2)
    assert "credentials" in failed.stdout + failed.stderr


def test_a_missing_bucket_is_a_mistake_and_an_outage_is_not(stored, gateline):
    url = f"{stored.server.scheme}://no-such-bucket/lake"
    assert "no-such-bucket" in gateline("audit", "--lake", url, env=stored.env, status=2).stderr
    relay = stored.relay()
    relay.meddle = lambda request: Reply(503)
    assert "lake.json" in stored.run("audit", env=relay.env, status=3).stderr
    assert len(relay.seen) == 7


def test_a_large_file_goes_up_before_the_commit_and_can_still_fail_it(stored):
    source = stored.folder / "pings.csv"
    noise = random.Random(1).random
    rows = (f"bin-{number},2026-03-02T08:00:00Z,{noise()},{noise()},50\n" for number in range(200_000))
    source.write_text("device_id,ts,lat,lon,fill_pct\n" + "".join(rows))
    relay = stored.relay()
    relay.meddle = lambda request: (
        Reply(403) if request.names("_staging/") and len(request.body) > 2 << 20 else relay.store(request)
    )
    stored.run("ingest", source, *BINS, env=relay.env, status=2)
    assert stored.keys("valid/") == stored.keys("_staging/") == []
    assert stored.ingest(source, *BINS)["valid"] == 200_000
    stored.run("audit")
