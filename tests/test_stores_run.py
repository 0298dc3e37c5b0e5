"""Configs run into each kind of store, from buckets, and by several processes at once."""

import json
import shutil
import signal
import time
import zipfile

import pytest

from buckets import BUCKET, Stored, only
from conftest import ROOT
from feeds import BASE, cells, feed, write
from records import KEY, ndjson, ping, table

KEYED = {"GATELINE_KEY": KEY}
COUNTS = ("status", "total", "valid", "quarantined", "duplicate")


def counts(output):
    return {line["feed_id"]: [line[name] for name in COUNTS] for line in map(json.loads, output.splitlines())}


def tour(lake, out):
    """Takes the example agency through every command that has a lake, and returns what does not name a run."""
    found = {}

    def run(*words, status=None):
        done = lake.run(*words, env=KEYED, status=status)
        assert done.returncode in (0, 1), done.stderr
        return done

    found["run"] = counts(run("run", "--format", "json").stdout)
    run("ingest", "next-day/taps-2026-03-03.csv", "--feed", "taps", status=0)
    run("ingest", "harbour", "--feed", "harbour", "--feed-date", "2026-03-02", status=0)
    for step in ("align", "reconcile"):
        found[step] = run(step, "--taps", "taps", "--from", "2026-03-02", "--to", "2026-03-03").returncode
    found["diff"] = run("diff", "--feed", "harbour", status=0).stdout.splitlines()[1:]
    health = run("status").stdout
    found["status"] = {name for name in found["run"] if name in health}
    found["catalog"] = run("catalog", "--dialect", "spark", "--location", "s3://any/lake", status=0).stdout
    run("export", "--feed", "harbour", "--date", "2026-03-02", "-o", out.with_suffix(".zip"), status=0)
    with zipfile.ZipFile(out.with_suffix(".zip")) as archive:
        found["export"] = {name: archive.read(name) for name in archive.namelist()}
    run("export", "--format", "jsonl", "--feed", "bins", "-o", out, status=0)
    found["jsonl"] = len(list(out.rglob("*.gz")))
    run("compact", status=0)
    run("replay", "--feed", "taps", "--rebuild", status=0)
    run("snapshot", "latest", "--feed", "positions", "-o", out.with_suffix(".pb"), status=0)
    found["snapshot"] = out.with_suffix(".pb").read_bytes()
    found["audit"] = run("audit", status=0).stdout
    copy = lake.download("valid/fares/", "valid/realtime/")
    for folder in copy.path.glob("valid/*/*"):
        found[folder.name] = copy.duckdb.sql(f"select count(*) from '{folder}/**/*.parquet'").fetchone()
    return found


@only("s3", "gs")
def test_every_command_does_in_a_bucket_what_it_does_on_disk(stored, gateline, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path, dirs_exist_ok=True)
    expected = tour(Stored(gateline, tmp_path), tmp_path / "from-disk")
    assert len(expected["status"]) == 6 and expected["jsonl"] > 0 and expected["vehicle_positions"] > (0,)
    assert tour(stored, tmp_path / "from-bucket") == expected


@only("s3", "gs")
def test_a_bucket_is_a_source_of_files(stored, project):
    project.configure(
        bins=f'kind = "telemetry"\nurl = "{stored.url}drop/*.csv"\nmanifest = "{{stem}}.count"\nsettle = "0s"',
        metro=f'kind = "gtfs"\nurl = "{stored.url}gtfs 1+1.zip"\nsettle = "0s"',
    )

    def drop(name, numbers):
        stored.put(f"drop/{name}.count", str(len(numbers)).encode())
        stored.put(f"drop/{name}.csv", table([ping(number) for number in numbers]).encode())

    def run(**options):
        project.run(env=stored.env, **options)
        return counts(project.done.stdout)

    drop("Größe & 100%", range(5))
    drop("deeper/other", range(50, 55))
    assert run(status=3) == {"bins": ["published", 5, 5, 0, 0], "metro": ["failed", 0, 0, 0, 0]}
    stored.put("gtfs 1+1.zip", write(BASE, stored.folder / "gtfs.zip").read_bytes())
    assert {name: line[0] for name, line in run().items()} == {"bins": "unchanged", "metro": "published"}
    drop("Größe & 100%", range(8))
    assert run()["bins"] == ["published", 8, 3, 0, 5]
    assert f"://{BUCKET}/" in project.lake.column("outcomes", "source_url", "where step = 'fetch'")[0]


def rows_of(stored):
    """The rows of some tables, less what names their run."""
    lake = stored.download("valid/records/", "quarantine/", "valid/gtfs/stop_times/", "valid/gtfs/trips/")
    pings = f"select feed_id, device_id, ts::text, fill_pct from '{lake.path}/valid/records/**/*.parquet' order by all"
    timetables = [lake.select(name, "* exclude (feed_date)") for name in ("trips", "stop_times")]
    return [*timetables, lake.duckdb.sql(pings).fetchall(), lake.select("quarantine", "feed_id, original")]


def kill_midway(stored, process, feed_id):
    """Lets it run a moment at a time, until it has staged files of a feed."""
    while process.poll() is None:
        process.send_signal(signal.SIGSTOP)
        if stored.keys(f"_staging/feed_id={feed_id}/"):
            return process.kill()
        process.send_signal(signal.SIGCONT)
        time.sleep(0.003)
    pytest.fail("it ended before it could be killed")


@only("disk", "s3")
def test_four_processes_leave_what_a_serial_run_does(stored, gateline, project):
    feeds = {}
    for number in range(40):
        if number % 5 == 0:
            files = feed(stop_times=cells(3, arrival_time=f"8h{number}")) if number % 10 else BASE
            kind, content = "gtfs", write(files, stored.folder / "gtfs.zip").read_bytes()
        else:
            kind, content = "telemetry", ndjson([*(ping(at, fill_pct=number) for at in range(20)), ping(20, lat=99)])
        feeds[f"feed-{number}"] = f'kind = "{kind}"\npath = "{project.drop(f"input-{number}", content)}"'
    project.configure(**feeds)
    serial = Stored(gateline, stored.folder)
    serial.run("run", "--threads", "1")

    shares = [list(feeds)[at : at + 10] for at in range(0, 40, 10)]
    shares[1].insert(0, "feed-0")
    workers = [stored.start("run", *share, "--format", "json") for share in shares]
    kill_midway(stored, workers[3], "feed-30")
    ended = [counts(worker.communicate()[0]) for worker in workers]
    assert [worker.returncode for worker in workers] == [0, 0, 0, -signal.SIGKILL]
    assert sorted(lines["feed-0"][0] for lines in ended[:2]) == ["published", "unchanged"]

    stored.run("run", *shares[3], env={"GATELINE_LEASE_SECONDS": "3"})
    assert len(stored.run("audit", "--format", "json").stdout.splitlines()) == 40
    assert rows_of(stored) == rows_of(serial)
    assert stored.keys("_staging/") == []
