"""An hour of large snapshots: gateline archives, decodes, checks and writes them; the peer only decodes and writes."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from common import HERE, REAL_DATA, command_line, megabytes_in
from measure import Targets, measure, run_once
from realtime_data import Network, varint

PEER_PYTHON = Path(sys.prefix, "realtime/bin/python")
# 2026-03-02T08:00:00Z
EIGHT = 1772438400
TICKS = range(0, 3600, 20)
# A real snapshot, its header's timestamp, and its timetable with a date on which that is in force.
REAL = {
    "new-york": ("nyc-bus-2025/trip-updates.pb", 1766349790, None),
    "halifax": ("halifax-2025/trip-updates.pb", 1762463054, ("halifax-2025.zip", "2025-08-25")),
}
CASES = ["updates", "positions", *REAL]


def restamped(content: bytes, stated: int, now: int) -> bytes:
    return content.replace(varint(stated), varint(now), 1)


def prepare(case: str, gateline: Path, folder: Path) -> None:
    """Leaves the snapshots, and a lake that has their timetable."""
    shutil.rmtree(folder, ignore_errors=True)
    (folder / "snapshots").mkdir(parents=True)
    snapshot: Callable[[int], bytes]
    if case in REAL:
        name, first, known = REAL[case]
        snapshot = partial(restamped, (REAL_DATA / "gtfs-rt" / name).read_bytes(), first)
        timetable = (REAL_DATA / "gtfs" / known[0], known[1]) if known else None
    else:
        network, first = Network(350, EIGHT - 3 * 3600, 13), EIGHT
        network.write_timetable(folder / "gtfs")
        snapshot = network.trip_updates if case == "updates" else network.vehicle_positions
        timetable = folder / "gtfs", "2026-03-02"
    for tick in TICKS:
        (folder / "snapshots" / f"{first + tick + 2}.pb").write_bytes(snapshot(first + tick))
    (folder / "lake").mkdir()
    if timetable:
        where = ["--feed", "city", "--feed-date", timetable[1], "--lake", str(folder / "lake")]
        subprocess.run([gateline, "ingest", timetable[0], *where], check=True, stdout=subprocess.DEVNULL)
    (folder / "ready").touch()


def compare(case: str, gateline: Path, folder: Path, targets: Targets) -> None:
    lake, out = folder / "out" / "lake", folder / "out"
    schedule = ["--schedule", "city"] if (folder / "lake/lake.json").exists() else []
    peer = measure([PEER_PYTHON, HERE / "realtime_peer.py", folder / "snapshots", out / "peer.parquet"], 1, out)
    theirs = duckdb.sql(f"select count(*) from '{out}/peer.parquet'").fetchall()[0][0]
    figures = []
    for _ in range(5):
        shutil.rmtree(out)
        shutil.copytree(folder / "lake", lake)
        subprocess.run(["sync"], check=True)
        options = ["--kind", "gtfs-rt", "--feed", "live", *schedule]
        figures.append(run_once([gateline, "ingest", folder / "snapshots", "--lake", lake, *options]))
    ours = sorted(figures, key=lambda figure: figure.seconds)[2]
    rows = duckdb.sql(f"select count(stop_id) from '{lake}/valid/realtime/**/*.parquet'").fetchall()[0][0]
    if rows != theirs:
        raise RuntimeError(f"gateline wrote {rows} rows, and the peer {theirs}")
    print(f"{case}: {len(TICKS)} snapshots, {megabytes_in(folder / 'snapshots'):.0f} MB, {rows:,} rows")
    archive, parquet = megabytes_in(lake / "raw/feed_id=live"), megabytes_in(lake / "valid/realtime")
    print(f"  archive {archive:.0f} MB, Parquet {parquet:.0f} MB")
    print(f"  gateline: {ours}, {ours.cpu_seconds:.2f} s of CPU")
    print(f"  bindings and pyarrow: {peer}, {peer.cpu_seconds:.2f} s of CPU")
    targets.at_least(f"{case}, times as fast", peer.seconds / ours.seconds, 10)


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--only", choices=CASES, action="append")
    parser.add_argument("--prepare", action="store_true", help="only make the inputs")
    arguments = parser.parse_args()
    targets = Targets()
    for case in arguments.only or CASES:
        folder = arguments.work / "realtime" / case
        if case in REAL and not REAL_DATA.is_dir():
            print(f"{case}: skipped, since the real data in ../shared is absent")
            continue
        if not (folder / "ready").exists():
            prepare(case, arguments.gateline, folder)
        if not arguments.prepare:
            compare(case, arguments.gateline, folder, targets)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
