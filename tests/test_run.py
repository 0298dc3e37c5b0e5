"""The config of `gateline run`, `init`, `--watch`, and validation of a URL."""

import contextlib
import fcntl
import json
import os
import signal
import stat
import time
from pathlib import Path

import pytest

from feeds import BASE, DATE, feed, swap
from records import ndjson, ping, tap
from runs import zipped
from servers import wait_until

GOOD = zipped(BASE)


def test_init_writes_a_config_that_works_and_a_key_that_it_never_replaces(project, gateline):
    gateline("init")
    key = project.folder / "gateline.key"
    digits = key.read_text()
    assert stat.S_IMODE(key.stat().st_mode) == 0o600 and len(bytes.fromhex(digits)) == 32
    assert (project.folder / ".gitignore").read_text() == "gateline.key\n"
    assert project.one()["status"] == "unchanged"
    project.drop("drop/telemetry/a.json", [ping(1)])
    assert project.one()["valid"] == 1
    gateline("ingest", project.drop("taps", [tap(1)]), "--feed", "taps", "--kind", "fare-taps")
    assert "is there already" in gateline("init", status=2).stderr
    (project.folder / "gateline.toml").unlink()
    gateline("init")
    assert key.read_text() == digits and (project.folder / ".gitignore").read_text() == "gateline.key\n"


def test_the_examples_in_the_starter_config_are_right_once_uncommented(project, gateline):
    gateline("init")
    config = project.folder / "gateline.toml"
    lines = [
        line[2:] if line.startswith("# [") or line.startswith("# ") and " = " in line else line
        for line in config.read_text().splitlines()
    ]
    config.write_text("\n".join(lines))
    assert sum(line.startswith("[feeds.") for line in lines) == 5
    assert list(project.run("telemetry")) == ["telemetry"]


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ('ulr = "http://127.0.0.1/a"', 3, "Did you mean url?"),
        ('path = "a"\nevry = "1h"', 4, "Did you mean every?"),
        ('path = "a"\nevery = 20', 4, 'such as "20s"'),
        ('path = "a"\nevery = "0s"', 4, "at least"),
        ('path = "a"\nevery = "1 fortnight"', 4, 'such as "20s"'),
        ('path = "a"\nkind = "fare_taps"', 4, "Did you mean fare-taps?"),
        ('url = "http://127.0.0.1/a"\npath = "a"', 4, "not both"),
        ('url = "drop/a.zip"', 3, "write path"),
        ('path = "https://127.0.0.1/a.zip"', 3, "write url"),
        ('url = "sftp://me@127.0.0.1/*/a.zip"', 3, "only a file's own name"),
        ('url = "http://127.0.0.1/a"\nbreaker.failures = 0.5', 4, "a whole number"),
        ('path = "a"\nlake = "b"', 4, "above the first [table]"),
        ('kind = "telemetry"\ntimezone = "UTC"', 4, "under [feeds.metro.contract]"),
        ('path = "C:\\drop"', 3, "single quotes"),
        ("kind = gtfs", 3, "text needs quotes"),
        ('path = "a"\nmanifest = "b"', 4, "unknown setting 'manifest'"),
    ],
)
def test_a_config_mistake_names_its_line_and_touches_nothing(project, gateline, body, line, message):
    project.configure(metro=body)
    complaint = gateline("run", status=2).stderr
    assert f"gateline.toml:{line}:" in complaint and message in complaint
    assert not project.lake.path.exists()


def test_run_takes_the_feeds_that_are_named(project, gateline):
    assert "gateline init" in gateline("run", status=2).stderr
    project.drop("a.zip", GOOD)
    project.configure(metro='path = "a.zip"', ferry='path = "a.zip"\nevery = "1 h 30 min"', manual="")
    assert "Did you mean metro?" in gateline("run", "metor", status=2).stderr
    assert "no url or path" in gateline("run", "manual", status=2).stderr
    assert list(project.run("ferry")) == ["ferry"]
    text = gateline("run").stdout.splitlines()
    assert sorted(text[:2]) == [
        "ferry  unchanged",
        "metro  published  22 records = 22 valid + 0 quarantined + 0 duplicate",
    ]
    assert text[-1] == "1 published, 1 unchanged"


def test_a_misspelt_schedule_or_folder_is_named(project, gateline):
    project.configure(metro="", buses='kind = "gtfs-rt"\npath = "drop"\nschedule = "metor"')
    assert "Did you mean metro?" in gateline("run", status=2).stderr
    project.configure(bins='kind = "telemetry"\npath = "dorp/*.csv"')
    assert "dorp" in project.one(status=3)["error"]


def test_watch_keeps_each_feed_current_and_stops_cleanly_with_a_server_hanging(project, site):
    site.files["/gtfs.zip"] = GOOD
    site.detours["/slow.zip"] = [site.hang]
    project.configure(
        '[metrics]\nlisten = "127.0.0.1:0"',
        metro=f'url = "{site.url}/gtfs.zip"\nevery = "100ms"',
        slow=f'url = "{site.url}/slow.zip"',
    )
    with project.started("--watch") as process:
        statuses = (json.loads(line)["status"] for line in process.stdout)
        assert [next(statuses), next(statuses)] == ["published", "unchanged"]
        site.files["/gtfs.zip"] = zipped(feed(stops=swap("Mill Pond", "Mill Race")))
        assert "published" in statuses
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    assert project.lake.count("stops", "stop_name = 'Mill Race'") == 1
    assert not [path for path in (project.lake.path / "_staging").rglob("*") if path.is_file()]


def test_watch_goes_on_when_a_step_needs_all_the_memory_and_waits_for_its_feed(project, site):
    def slowly(request):
        time.sleep(0.15)
        request.answer(200, ndjson([tap(len(site.requests))]).encode())

    site.detours["/taps"] = [slowly] * 1000
    project.configure(
        'memory = "400MB"\nmetrics.listen = "127.0.0.1:0"',
        taps=f'kind = "fare-taps"\nurl = "{site.url}/taps"\nevery = "100ms"\n'
        'reconcile = { settlements = "bank", timezone = "UTC" }',
        bank='kind = "settlements"',
    )
    with project.started("--watch") as process:
        wait_until(lambda: len(site.requests) >= 8)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0


def test_a_single_run_that_is_stopped_says_that_it_did_not_finish(project, site):
    site.detours["/slow.zip"] = [site.hang]
    project.configure(slow=f'url = "{site.url}/slow.zip"')
    with project.started() as process:
        wait_until(lambda: site.requests)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 3
    assert project.fetches("slow") == [("failed", None, "stopped")]


@pytest.mark.parametrize("held", ["taps", "bank"], ids=["by a feed", "by a step"])
def test_one_signal_ends_a_wait_for_another_processs_lock(project, held):
    reconciled = 'kind = "fare-taps"\npath = "taps"\nreconcile = { settlements = "bank", timezone = "UTC" }'
    project.configure(taps=reconciled, bank='kind = "settlements"\npath = "bank"')
    project.drop("taps", [tap(1)])
    project.drop("bank", [{"settlement_id": "S1", "business_date": "2026-03-02", "amount": "1.00"}])
    project.run(status=None)
    folder = project.lake.path / "_commits" / f"feed_id={held}"
    lock = os.open(folder, os.O_RDONLY)
    with contextlib.ExitStack() as stack:
        stack.callback(os.close, lock)
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = stack.enter_context(project.started("taps"))
        wait_until(lambda: any(os.path.realpath(fd) == str(folder) for fd in Path(f"/proc/{process.pid}/fd").iterdir()))
        process.send_signal(signal.SIGTERM)
        assert process.wait(10) == 3 and "stopped" in process.stderr.read()


def test_apis_and_files_take_turns_in_less_memory_than_one_needs(project, vendor):
    project.drop("a.zip", GOOD)
    project.configure('memory = "1MB"\nexport_jsonl = "out"', metro='path = "a.zip"', a=vendor.feed(), b=vendor.feed())
    assert {feed: line["valid"] for feed, line in project.run().items()} == {"metro": 22, "a": 7, "b": 7}
    assert len(list(project.folder.glob("out/_exported/*"))) == 3


def test_a_url_is_validated_as_its_file_is(gateline, site, tmp_path):
    site.files["/gtfs.zip"] = GOOD
    url = f"{site.url}/gtfs.zip"
    gateline("-u", url, "-s", "kept", "-o", "out", "-d", DATE)
    assert (tmp_path / "kept" / "gtfs.zip").read_bytes() == GOOD
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    assert report["summary"]["gtfsInput"] == url and report["summary"]["counts"]["Trips"] == 2
    for feed_argument in (["kept/gtfs.zip"], [url], ["-u", url]):
        done = gateline("validate", *feed_argument, "-d", DATE, "--format", "json")
        assert json.loads(done.stdout)["notices"] == report["notices"]


def test_a_url_that_cannot_be_had_is_no_pass(gateline, site, tmp_path):
    gateline("-u", f"{site.url}/gone.zip", "-o", "out", status=255)
    assert "404" in (tmp_path / "out" / "system_errors.json").read_text()
    assert "404" in gateline("validate", f"{site.url}/gone.zip", status=3).stderr
    gateline("validate", "-u", "file:///etc/hostname", status=2)
    gateline("-u", site.url, "-i", "x.zip", "-o", "out", status=1)
