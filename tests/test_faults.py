"""Each kind of commit, with an operation of the store failing, a disk that fills up, or a SIGKILL.

`make test` tries a few points of each, and `make faults` every one. tests/faults/faulty_store.cc has the store's ways.
"""

import functools
import os
import random
import shutil
import signal
import subprocess
import time
from collections import Counter, defaultdict

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from conftest import PROGRAM
from exports import clock
from feeds import BASE, DATE, cells, feed, swap, write
from records import KEY, ndjson, ping, tap
from snapshots import position, snapshot
from vendor import Vendor, some_taps

CRASHED = 137
IS_THOROUGH = os.environ.get("GATELINE_FAULTS") == "all"
# What tells one run from another. A sealed original has a random nonce.
OF_THE_RUN = {"run_id", "raw_path", "entry_id", "caused_by", "superseded_by", "original"}
FLAWED = feed(stop_times=cells(2, arrival_time="8h15"))


class Scene:
    """A folder with a lake in it, which a scenario prepares. The scenario returns the command to try."""

    def __init__(self, folder):
        self.folder, self.lake, self.vendor = folder, folder / "lake", None

    def start(self, *words, fault=None, within=(), env=None):
        program = PROGRAM.with_name("gateline-faulty") if fault else PROGRAM
        env = os.environ | {"GATELINE_KEY": KEY, "GATELINE_FAULT": fault or ""} | (env or {})
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*within, program, *words], cwd=self.folder, env=env, **pipes)

    def run(self, *words, statuses=(0,), **options):
        process = self.start(*words, **options)
        out, errors = process.communicate(timeout=600)
        assert process.returncode in statuses, f"status {process.returncode}\n{out}\n{errors}"
        return subprocess.CompletedProcess(words, process.returncode, out, errors)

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
        now = 1772456400 + 20 * number
        buses = position("bus-1", 40.0, -75.0, "T1", timestamp=now), position("bus-2", 91.0, -75.0, timestamp=now)
        (scene.folder / f"rt{first}" / f"{number}.pb").write_bytes(snapshot(now, *buses))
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


class Trial:
    """Knows the lake before a scenario's command, and after a clean run of it."""

    def __init__(self, scene, scenario):
        self.scene, self.command, self.chance = scene, scenario(scene), random.Random(scenario.__name__)
        self.before, self.saved = scene.tables(), scene.save("before")
        scene.run(*self.command)
        self.clean = scene.tables()
        scene.restore(self.saved)

    def check(self, status, fault):
        """Looks at what a fault left, and then at what a rerun makes of it."""
        seen = self.scene.tables()
        for table, rows in seen.items():
            assert any(rows <= whole.get(table, Counter()) for whole in (self.before, self.clean)), (fault, table)
        assert status != 0 or seen == self.clean, fault
        # In the same second, the rerun's raw file would have the name of one that the fault lost.
        self.scene.run(*self.command, env=clock(0) | {"SECONDS_AHEAD": "2"})
        assert self.scene.tables() == self.clean, fault
        assert self.scene.run("audit", statuses=(0, 1)).returncode == 0, fault
        self.scene.restore(self.saved)


@pytest.fixture(params=SCENARIOS, ids=lambda scenario: scenario.__name__)
def trial(scene, request):
    return Trial(scene, request.param)


@pytest.mark.parametrize("recovering", [False, True], ids=["fresh", "recovering"])
def test_an_operation_of_the_store_fails(scene, trial, recovering):
    if recovering:
        crash_after_the_commit(scene, trial.command, trial.saved)
        trial.saved = scene.save("crashed")
    points = range(1, count_operations(scene, trial.command) + 1)
    scene.restore(trial.saved)
    ways = ("refuse", "lose", "full", "crash")
    faults = [f"{way} {point}" for way in ways for point in (points if IS_THOROUGH else trial.chance.sample(points, 2))]
    for fault in faults:
        trial.check(scene.run(*trial.command, fault=fault, statuses=(0, 3, CRASHED)).returncode, fault)
    print(f"{len(faults)} faults survived")


# Runs a command with the lake on a file system of its own, which has room for $1 more pages.
SMALL_DISK = """
mkdir -p lake && mv lake whole && mkdir lake && mount -t tmpfs tmpfs lake || exit 99
cp -a whole/. lake && rm -r whole || exit 99
mount -o remount,nr_blocks=$(( $(stat -f -c '%b - %f' lake) + $1 )) lake && shift || exit 99
"$@"
status=$?
cp -a lake whole && umount lake && rmdir lake && mv whole lake && exit $status
"""


def test_the_disk_fills_up(scene, trial):
    private = "unshare", "--map-root-user", "--mount", "sh", "-c"
    if subprocess.run([*private, "mount -t tmpfs tmpfs ."], cwd=scene.folder, capture_output=True).returncode != 0:
        pytest.skip("this user may not mount a file system, even in a namespace of its own")
    pages = 1
    while (
        done := scene.run(*trial.command, within=[*private, SMALL_DISK, "sh", str(pages)], statuses=(0, 3))
    ).returncode:
        assert "No space left on device" in done.stdout + done.stderr
        trial.check(done.returncode, f"{pages} pages")
        pages = pages + 1 if IS_THOROUGH else pages * 5
    trial.check(0, f"{pages} pages")
    assert pages > 1
    print(f"{pages - 1} full disks survived")


def test_the_program_is_killed(scene, trial):
    def seconds_of(*words):
        started = time.perf_counter()
        scene.run(*words)
        return time.perf_counter() - started

    starting, whole = seconds_of("--version"), seconds_of(*trial.command)
    scene.restore(trial.saved)
    kills = 0
    while kills < (20 if IS_THOROUGH else 1):
        process = scene.start(*trial.command)
        time.sleep(trial.chance.uniform(starting, whole))
        process.kill()
        process.communicate()
        if process.returncode == -signal.SIGKILL:
            kills += 1
        else:
            starting, whole = starting * 0.9, whole * 0.9
        trial.check(process.returncode, f"kill {kills}")
    print(f"{kills} kills survived")
