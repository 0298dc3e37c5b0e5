"""Retries, rate limits, the breaker, and exactly once through kills."""

import itertools
import random
import signal
import threading
import time
from email.utils import formatdate

import pytest

from exports import clock
from servers import wait_until
from vendor import PAGING, some_taps


def gaps(vendor):
    return [later.time - call.time for call, later in itertools.pairwise(vendor.requests)]


def test_passing_failures_are_retried_and_each_is_on_record(project, vendor):
    faults = [lambda call, status=status: call.answer(status) for status in (408, 429, 500, 503)]
    faults += [lambda call: call.cut_off(), lambda call: call.reset(), vendor.hang]
    vendor.meddle = lambda call: faults and faults.pop(0)(call)
    retry = 'retry = { attempts = 8, backoff = "4ms" }\ntimeout = "1s"'
    project.configure(taps=vendor.feed(limit=9, retry=retry))
    project.one()
    classes = ["http_error", "throttled", "http_error", "http_error", "connection_error", "connection_error", "timeout"]
    assert [error_class for *_, error_class in project.fetches("taps") if error_class] == classes
    assert all(gap >= 0.002 * 2**attempt for attempt, gap in enumerate(gaps(vendor)))
    vendor.check(project)


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_other_refusals_are_not_retried(project, vendor, status):
    vendor.meddle = lambda call: call.answer(status)
    project.configure(taps=vendor.feed())
    project.one(status=3)
    assert vendor.statuses() == [status]


@pytest.mark.parametrize(
    ("value", "least"),
    [
        (lambda now: "1", 1),
        (lambda now: formatdate(now + 2, usegmt=True), 1),
        (lambda now: formatdate(0, usegmt=True), 0),
        (lambda now: "soon", 0.001),
    ],
    ids=["seconds", "date", "past", "nonsense"],
)
def test_retry_after_is_never_cut_short(project, vendor, value, least):
    vendor.meddle = lambda call: call.number == 1 and call.answer(429, Retry_After=value(call.time))
    project.configure(taps=vendor.feed(limit=9))
    project.one()
    (gap,) = gaps(vendor)
    assert gap >= least


@pytest.mark.parametrize(
    "asked", [{"Retry_After": 86400}, {"Retry_After": 1772456460}, {"RateLimit": '"year";r=0;t=31000000'}], ids=str
)
def test_a_long_wait_ends_the_run_and_binds_the_next_for_at_most_a_day(project, vendor, asked):
    vendor.meddle = lambda call: call.number == 2 and call.answer(429, **asked)
    project.configure(taps=vendor.feed())
    assert project.one(status=3)["valid"] == 2
    project.one(status=3, env=clock(0) | {"SECONDS_AHEAD": "86000"})
    assert "left alone until" in project.done.stderr
    assert len(vendor.requests) == 2
    project.one(env=clock(0) | {"SECONDS_AHEAD": "86500"})
    vendor.check(project)


def test_a_failure_under_a_clock_that_was_far_ahead_does_not_shut_the_feed(project, vendor):
    vendor.meddle = lambda call: call.number == 1 and call.answer(404)
    project.configure(taps=vendor.feed("cursor", "breaker.failures = 1"))
    project.one(status=3, env=clock(365))
    project.one()
    vendor.check(project)


QUOTAS = {
    "draft": lambda left, reset: {"RateLimit": f'"day";r=9999;t=80000, "burst";r={left};t=1'},
    "unix": lambda left, reset: {"X-RateLimit-Remaining": left, "X-RateLimit-Reset": f"{reset:.3f}"},
    "own": lambda left, reset: {"Calls-Left": left, "Calls-Reset": int((reset - time.time()) * 1000) + 1},
}


@pytest.mark.parametrize("style", QUOTAS)
def test_a_stated_quota_is_not_overdrawn(project, vendor, style):
    window = {"left": 0, "reset": 0}

    def limit(call):
        if call.time >= window["reset"]:
            window.update(left=2, reset=call.time + 0.4)
        window["left"] -= 1
        call.answer(429) if window["left"] < 0 else call.send_page(**QUOTAS[style](**window))

    vendor.meddle = limit
    own = 'rate_limit = { remaining = "Calls-Left", reset = "Calls-Reset", reset_unit = "ms" }'
    project.configure(taps=vendor.feed("cursor", own if style == "own" else ""))
    project.one()
    assert vendor.statuses() == [200] * 4


def test_a_rate_that_is_not_stated_is_learnt(project, vendor):
    vendor.records = some_taps(22)

    def limit(call):
        if call.number in (6, 12, 18):
            call.answer(429, Retry_After=0.25)

    vendor.meddle = limit
    project.configure(taps=vendor.feed(limit=1))
    project.one()
    # Five were served in each quarter of a second, so the last five requests are a twentieth apart.
    assert vendor.requests[-1].time - vendor.requests[18].time >= 4 * 0.045


def test_a_configured_pace_is_kept(project, vendor):
    project.configure(taps=vendor.feed("cursor", 'pace = "10/s"'))
    started = time.time()
    project.one()
    assert all(call.time >= started + index / 10 for index, call in enumerate(vendor.requests))


@pytest.mark.parametrize(("stated", "most"), [({}, 3), ({"RateLimit-Policy": '"c";q=2;qu="concurrent-requests"'}, 2)])
def test_pages_are_fetched_side_by_side_up_to_the_ceiling(project, vendor, stated, most):
    vendor.records, busy, peaks, full = some_taps(40), set(), [], threading.Event()

    def slowly(call):
        busy.add(call.number)
        peaks.append(len(busy))
        if len(busy) == most:
            full.set()
        if call.number > 1:
            full.wait(20)
            time.sleep(0.02)
        busy.remove(call.number)
        call.send_page(**stated)

    vendor.meddle = slowly
    project.configure(taps=vendor.feed("offset", "concurrency = 3", limit=5, paging='total = "/total"'))
    assert project.one()["total"] == 40
    assert max(peaks) == most and len(set(vendor.asked("offset"))) == len(vendor.requests)
    vendor.check(project)


def test_the_breaker_outlives_the_process_and_closes_again(project, vendor):
    vendor.meddle = lambda call: call.answer(500)
    project.configure(
        taps=vendor.feed("cursor", 'breaker = { failures = 2, cooldown = "3s" }', retry="retry.attempts = 1")
    )
    for _ in range(3):
        project.one(status=3)
    assert len(vendor.requests) == 2
    assert project.fetches("taps")[-1] == ("failed", None, "breaker_open")
    vendor.behave()
    time.sleep(3)
    project.one()
    vendor.check(project)


def test_sigterm_commits_the_pages_in_hand(project, vendor):
    vendor.meddle = lambda call: call.number == 3 and vendor.hang(call)
    project.configure(taps=vendor.feed())
    with project.started() as process:
        wait_until(lambda: len(vendor.requests) == 3)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 3
    assert project.one()["total"] == 3
    vendor.check(project)


def test_a_stop_during_a_wait_does_not_cut_it_short(project, vendor):
    heard = threading.Event()

    def refuse(call):
        call.answer(429, Retry_After=200, Connection="close")
        call.rfile.read()
        heard.set()

    vendor.meddle = refuse
    project.configure(taps=vendor.feed())
    with project.started() as process:
        assert heard.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 3
    project.one(status=3)
    assert len(vendor.requests) == 1


FAULTS = [
    lambda call: call.answer(500),
    lambda call: call.answer(429, Retry_After=0),
    lambda call: call.answer(200, b"<html>"),
    lambda call: call.send_json({"error": "busy"}),
    lambda call: call.cut_off(),
    lambda call: call.reset(),
]


@pytest.mark.parametrize("seed", range(100))
def test_exactly_once_through_faults_and_kills(project, vendor, seed):
    """Each kill comes a random time after a random request, so that it falls in fetching or in any part of a commit."""
    dice, vendors_dice = random.Random(seed), random.Random(-seed)
    vendor.records, vendor.cap = some_taps(dice.randint(30, 60)), dice.randint(5, 12)
    style = dice.choice(list(PAGING))
    lines = ['checkpoint.size = "4KB"', "breaker.failures = 0"]
    lines += dice.choice([[], ["concurrency = 3"], ['incremental = { field = "tap_timestamp", param = "since" }']])
    project.configure(taps=vendor.feed(style, *lines, limit=10, paging=dice.choice(["", 'total = "/total"'])))
    asked = threading.Semaphore(0)

    def misbehave(call):
        asked.release()
        if vendors_dice.random() < 0.2:
            vendors_dice.choice(FAULTS)(call)

    vendor.meddle = misbehave
    for _ in range(2):
        asked = threading.Semaphore(0)
        with project.started() as process:
            for _ in range(dice.randint(1, 6)):
                while process.poll() is None and not asked.acquire(timeout=0.02):
                    pass
            time.sleep(dice.random() * 0.04)
    assert any(project.one(status=None)["status"] != "failed" for _ in range(10))
    vendor.check(project)


def test_an_open_breaker_keeps_to_todays_settings(project, vendor):
    vendor.meddle = lambda call: call.answer(401)
    project.configure(taps=vendor.feed("cursor", "breaker.failures = 1"))
    project.one(status=3)
    vendor.behave()
    assert "left alone" in project.one(status=3)["error"]
    project.configure(taps=vendor.feed("cursor", "breaker.failures = 0"))
    project.one()
    vendor.check(project)


def test_a_disk_that_stalls_holds_up_the_fetching(project, vendor):
    vendor.records = []
    project.configure(taps=vendor.feed("cursor", 'checkpoint.size = "1KB"', limit=10))
    project.one()
    vendor.records = some_taps(500)
    vendor.requests.clear()
    project.program = project.program.with_name("gateline-faulty")
    with project.started(env={"GATELINE_FAULT": "stall 1"}):
        wait_until(lambda: len(vendor.requests) >= 3)
        time.sleep(0.5)
        # One page is being committed, one is the next batch, and one waits for room.
        assert len(vendor.requests) == 3
