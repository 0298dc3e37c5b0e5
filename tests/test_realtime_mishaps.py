"""A realtime feed goes on after damage, beside other processes, and across a change of the clock."""

# ruff: noqa: F811
import hashlib
import os
import shutil

import pytest

from exports import clock
from feeds import BASE
from live_feeds import NOW, live  # noqa: F401
from servers import wait_until
from snapshots import encode, position, snapshot
from test_realtime_poll import assert_every_tick_once, configure, finish, moving  # noqa: F401


def await_requests(site, count):
    enough = len(site.files.served) + count
    wait_until(lambda: len(site.files.served) >= enough)


def test_a_second_watcher_takes_over_when_the_first_has_gone(project, site, live, configure):
    configure(live="/moving")
    with project.started("--watch") as first:
        await_requests(site, 1)
        with project.started("--watch") as second:
            assert "another `gateline run` is polling" in second.stdout.readline()
            finish(first)
            await_requests(site, 3)
            finish(second)
    assert assert_every_tick_once(live).count("fetched") == len(live.select("vehicle_positions", "1")) >= 3


def test_a_spool_that_is_removed_is_made_again(project, site, live, configure):
    configure('commit_every = "24h"', live="/moving")
    with project.started("--watch") as process:
        process.stdout.readline()
        (live.lake.path / "_spool").rename(project.folder / "removed")
        shutil.rmtree(project.folder / "removed")
        gone_at = len(site.files.served)
        await_requests(site, 3)
        finish(process)
    assert live.get(hashlib.sha256(site.files.served[gone_at + 1]).hexdigest()) == site.files.served[gone_at + 1]


def test_upkeep_beside_a_watcher_loses_and_repeats_nothing(project, site, live, configure):
    configure('commit_every = "100ms"\nexport_jsonl = "out"\nraw_retention = "1d"', live="/moving")
    with project.started("--watch") as process:
        process.stdout.readline()
        while len(site.files.served) < 10:
            live.run("compact")
            live.listed()
        finish(process)
    fetched = assert_every_tick_once(live).count("fetched")
    assert fetched == len(live.listed()) == len(live.select("vehicle_positions", "1"))
    project.one()
    exported = f"select count(*) from read_ndjson('{project.folder}/out/vehicle_positions/**/*.gz')"
    assert live.lake.duckdb.sql(exported).fetchall() == [(fetched + 1,)]


def test_a_clock_that_is_set_back_stops_no_polling(project, site, live, configure):
    configure(live="/moving")
    for env in (clock(2), {}):
        with project.started("--watch", env=env) as process:
            await_requests(site, 3)
            finish(process)
    assert live.ticks().count(("fetched",)) == len(live.listed()) == len(live.select("vehicle_positions", "1")) >= 4


def test_a_blocked_feed_is_sound_again_once_its_pack_is_published(project, site, live, configure):
    configure(live="/still")
    site.files["/still"] = snapshot(
        NOW, *(position(n, 40, -75) if n > "5" else {"id": n} for n in map(str, range(100)))
    )
    pack = project.one(status=1)["raw_path"]
    live.ingest([moving(1)])
    assert project.one(status=1)["status"] == "blocked"
    live.ingest(pack, "--publish-blocked")
    assert project.one()["status"] == "unchanged"


@pytest.mark.parametrize("table", ["feed_versions", "valid/gtfs/stops"])
def test_a_damaged_timetable_holds_up_no_snapshot(project, live, configure, table):
    live.timetable(BASE)
    configure(extra='schedule = "metro"', live="/moving")
    (path,) = (live.lake.path / table).rglob("*.parquet")
    whole = path.read_bytes()
    path.write_bytes(whole[:-1])
    assert project.one()["valid"] == 1
    path.write_bytes(whole)
    ((reason,),) = live.lake.select("notices", "not_run", "where rule_id = 'E003'")
    assert path.name in reason


@pytest.mark.parametrize("at", [60, -1], ids=["frame", "index"])
def test_a_damaged_pack_is_left_for_audit_and_hides_no_other(live, at):
    pack = live.lake.path / live.ingest({NOW: moving(0)})["raw_path"]
    whole = pack.read_bytes()
    damaged = bytearray(whole)
    damaged[at] ^= 0xFF
    pack.write_bytes(damaged)
    for step in (1, 2, 3600):
        live.ingest({NOW + step: moving(step)})
    assert [path.name[16:] for path in sorted(pack.parent.iterdir())] == [".tar.zst", "_002.tar.zst", ".tar.zst"]
    assert f"{pack.name} has changed" in live.lake.audit(status=1)
    assert live.get(hashlib.sha256(moving(1)).hexdigest()) == moving(1)
    assert live.get("latest") == moving(3600)
    assert "damaged" in live.run("snapshot", NOW, "--feed", "live", status=1).stderr
    assert "damaged" in live.run("snapshot", "--feed", "live", "-o", "out", status=1).stderr
    pack.write_bytes(whole)


def test_a_day_with_only_an_unreadable_file_holds_up_no_other(live):
    folder = live.save({NOW - 2 * 86400: b"", NOW: moving(0)})
    os.truncate(folder / f"{NOW - 2 * 86400}.pb", 2**28 + 1)
    line = live.ingest(folder, status=1)
    assert (line["valid"], line["failed"]) == (1, 1)


def test_a_bad_value_that_is_sent_many_times_does_not_flood_the_ledger(live):
    flood = position("V2", 40, -75, current_stop_sequence=[2**31] * 30_000)
    header = {"gtfs_realtime_version": "2.0", "timestamp": NOW, "feed_version": [b"\xff"] * 1000}
    line = live.ingest([encode({"header": header, "entity": [position("V1", 40, -75), flood]})])
    assert (line["valid"], line["quarantined"], line["cells_set_aside"]) == (1, 1, 1)


def test_a_tick_that_is_damaged_in_the_spool_is_on_record_and_costs_no_other(project, site, live, configure):
    configure('commit_every = "24h"', live="/moving")
    with project.started("--watch") as process:
        process.stdout.readline()
        await_requests(site, 5)
    segment = max((live.lake.path / "_spool").rglob("*.ticks"), key=lambda path: path.stat().st_size)
    lost, *later = [body for body in site.files.served[:-1] if body in segment.read_bytes()]
    segment.write_bytes(segment.read_bytes().replace(lost, lost[::-1]))
    project.one(status=None)
    assert later and all(live.get(hashlib.sha256(body).hexdigest()) == body for body in later)
    assert live.lake.count("outcomes", "status = 'failed' and error like 'the spool was damaged%'") == 1
