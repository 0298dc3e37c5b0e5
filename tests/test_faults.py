"""Each kind of commit, with an operation of the store failing, and again with one failing during recovery.

`make test` tries a few operations of each, and `make faults` every one. tests/faults/faulty_store.cc has the ways.
"""

import functools
import os
import random
import shutil
import subprocess
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import PROGRAM
from feeds import BASE, DATE, cells, feed, swap, write
from records import KEY, ndjson, ping, tap
from snapshots import position, snapshot
from vendor import Vendor, some_taps

CRASHED = 137
# What tells one run from another. A sealed original has a random nonce.
OF_THE_RUN = {"run_id", "raw_path", "entry_id", "caused_by", "superseded_by", "original"}
FLAWED = feed(stop_times=cells(2, arrival_time="8h15"))


class Scene:
    """A folder with a lake in it, which a scenario prepares. The scenario returns the command to try."""

    def __init__(self, folder):
        self.folder, self.lake, self.vendor = folder, folder / "lake", None

    def run(self, *words, fault=None, statuses=(0,)):
        program = PROGRAM.with_name("gateline-faulty") if fault else PROGRAM
        env = os.environ | {"GATELINE_KEY": KEY, "GATELINE_FAULT": fault or ""}
        done = subprocess.run([program, *words], cwd=self.folder, env=env, capture_output=True, text=True, timeout=600)
        assert done.returncode in statuses, f"status {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def configure(self, text):
        (self.folder / "gateline.toml").write_text(text)

    def timetable(self, files):
        return "ingest", write(files, self.folder / "gtfs.zip"), "--feed", "metro", "--feed-date", DATE

    def records(self, records, kind="telemetry", name="feed"):
        (self.folder / name).write_text(ndjson(records))
        return "ingest", name, "--feed", name, "--kind", kind

    def restore(self, saved):
        shutil.rmtree(self.lake, ignore_errors=True)
        if saved.exists():
            shutil.copytree(saved, self.lake)

    def save(self, name):
        if self.lake.exists():
            shutil.copytree(self.lake, self.folder / name)
        return self.folder / name

    def commits(self):
        return len(list(self.lake.glob("_commits/*/*.json")))

    def tables(self):
        """The rows that a reader of paths finds. It fails on a torn file."""
        found = defaultdict(Counter)
        for path in self.lake.rglob("*.parquet"):
            parts = path.relative_to(self.lake).parts[:-1]
            rows = rows_in(path.read_bytes())
            if parts[0] in ("valid", "quarantine", "resolutions", "feed_versions"):
                found[tuple(part for part in parts if "=" not in part)].update(rows)
        return dict(found)


@functools.lru_cache(maxsize=2000)
def rows_in(parquet):
    table = pq.ParquetFile(pa.BufferReader(parquet)).read(use_threads=False)
    kept = [name for name in table.column_names if name not in OF_THE_RUN and not name.endswith("_at")]
    return [repr(row) for row in table.select(kept).to_pylist()]


def timetable(scene):
    return scene.timetable(FLAWED)


def reload(scene):
    scene.run(*scene.timetable(BASE))
    return scene.timetable(FLAWED | {"stops.txt": feed(stops=swap("Mill Pond", "Mill Race"))["stops.txt"]})


def records(scene):
    scene.run(*scene.records([tap(1), tap(2)], "fare-taps"))
    return scene.records([tap(2), tap(3), tap(4, amount="-1"), tap(5, tap_timestamp="2026-03-03T08:00Z")], "fare-taps")


def correction(scene):
    scene.configure('[feeds.feed]\nkind = "telemetry"\ncontract = { on_conflict = "latest" }')
    scene.run(*scene.records([ping(1), ping(2)]))
    return scene.records([ping(2, fill_pct=70), ping(3)])


def dropped_files(scene):
    scene.configure('[feeds.feed]\nkind = "telemetry"\npath = "drop-*"\nsettle = "0s"')
    scene.records([ping(1), ping(2, lat=99)], name="drop-a")
    scene.records([ping(3), ping(4)], name="drop-b")
    return ("run",)


def api_pages(scene):
    scene.vendor.records = some_taps(5)
    scene.configure("[feeds.taps]\n" + scene.vendor.feed())
    return ("run",)


def replay(scene):
    scene.run(*scene.records([ping(1), ping(2, ts="2026-03-02 08:00:00")]))
    scene.configure('[feeds.feed]\nkind = "telemetry"\ncontract = { timezone = "UTC" }')
    return "replay", "--feed", "feed"


def snapshots(scene, first=0):
    scene.run(*scene.timetable(BASE))
    (scene.folder / f"rt{first}").mkdir()
    for number in range(first, first + 2):
        time = 1772456400 + 20 * number
        buses = position("bus-1", 40.0, -75.0, "T1", timestamp=time), position("bus-2", 91.0, -75.0, timestamp=time)
        (scene.folder / f"rt{first}" / f"{number}.pb").write_bytes(snapshot(time, *buses))
    return "ingest", f"rt{first}", "--feed", "buses", "--kind", "gtfs-rt", "--schedule", "metro"


def compaction(scene):
    for number in range(3):
        scene.run(*scene.records([ping(number), ping(number + 10, lat=99)]))
    for first in (0, 2):
        scene.run(*snapshots(scene, first))
    return ("compact",)


def alignment(scene):
    scene.run(*scene.timetable(BASE))
    align = "align", "--taps", "feed", "--schedule", "metro", "--from", DATE, "--to", DATE
    scene.run(*scene.records([tap(1, tap_timestamp="2026-03-02T13:00:10Z")], "fare-taps"))
    scene.run(*align)
    scene.run(*scene.records([tap(2, tap_timestamp="2026-03-02T14:00:10Z")], "fare-taps"))
    return align


SCENARIOS = [timetable, reload, records, correction, dropped_files, api_pages, snapshots, replay, compaction, alignment]


@pytest.fixture
def scene(tmp_path):
    scene = Scene(tmp_path)
    with Vendor() as scene.vendor:
        yield scene


def count_operations(scene, command):
    return scene.run(*command, fault="count").stderr.splitlines().count("operation")


def crash_after_the_commit(scene, command, saved):
    """Leaves the lake at the first operation after the command's first entry."""
    before = scene.commits()
    early, late = 0, count_operations(scene, command)
    while True:
        point = (early + late + 1) // 2
        scene.restore(saved)
        scene.run(*command, fault=f"crash {point}", statuses=(0, CRASHED))
        if scene.commits() == before:
            assert point < late
            early = point
        elif late - early == 1:
            return
        else:
            late = point


@pytest.mark.parametrize("recovering", [False, True], ids=["fresh", "recovering"])
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_after_a_fault_and_a_rerun_the_lake_is_that_of_a_clean_run(scene, scenario, recovering):
    command = scenario(scene)
    before, saved = scene.tables(), scene.save("before")
    scene.run(*command)
    clean = scene.tables()
    scene.restore(saved)
    if recovering:
        crash_after_the_commit(scene, command, saved)
        saved = scene.save("crashed")

    points = range(1, count_operations(scene, command) + 1)
    chance, is_thorough = random.Random(scenario.__name__), os.environ.get("GATELINE_FAULTS") == "all"
    ways = ("refuse", "lose", "full", "crash")
    faults = [f"{way} {point}" for way in ways for point in (points if is_thorough else chance.sample(points, 2))]
    for fault in faults:
        scene.restore(saved)
        done = scene.run(*command, fault=fault, statuses=(0, 3, CRASHED))
        seen = scene.tables()
        for table, rows in seen.items():
            assert rows <= before.get(table, Counter()) or rows <= clean.get(table, Counter()), (fault, table)
        assert done.returncode != 0 or seen == clean, fault
        scene.run(*command)
        assert scene.tables() == clean, fault
        assert scene.run("audit", statuses=(0, 1)).returncode == 0, fault
    print(f"{scenario.__name__}, {'recovering' if recovering else 'fresh'}: {len(faults)} faults survived")
