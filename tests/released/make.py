"""Has a release write the lake that tests/test_released.py opens. Usage: PYTHONPATH=tests make.py GATELINE"""

import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from exports import clock
from feeds import cells, feed, swap, write
from records import CARD, KEY, ndjson, ping, tap
from snapshots import position, snapshot

CONFIG = """\
[feeds.taps]
kind = "fare-taps"
contract.on_conflict = "latest"
contract.fields.fare_media_type.enum = ["card"]
"""
SPRING = feed(stops=cells(2, shelter="yes"), stop_times=swap("T2,09:02:00", "T2,9h02")) | {"notes.txt": "spring\n"}
SUMMER = feed(stops=swap("Mill Pond", "Mill Race"), routes=cells(2, route_color="0"))
TAPS = [[tap(1, card_id=CARD), tap(2), tap(3, fare_media_type="cash")], [tap(2, amount="3"), tap(4)]]
PINGS = [[ping(1), ping(2, lat=91)], [ping(3, note="x")], [ping(4, lat=91)]]


def buses(tick):
    """A snapshot with a sound position and one off the map."""
    now = 1772456400 + 20 * tick
    return snapshot(now, position("a", 40.0, -75.0, "T1", timestamp=now), position("b", 91.0, -75.0, timestamp=now))


def make(program):
    version = subprocess.check_output([program, "--version"], text=True).split()[1]
    # The lake records where its inputs were.
    folder = Path("/tmp/released")
    folder.mkdir()
    (folder / "gateline.toml").write_text(CONFIG)

    def ingest(day, source, *flags):
        env = os.environ | clock(day) | {"GATELINE_KEY": KEY}
        subprocess.run([program, "ingest", source, "--feed", *flags], cwd=folder, env=env, check=False)

    ingest("2026-03-01", write(SPRING, folder / "spring"), "metro")
    ingest("2026-03-02", write(SUMMER, folder / "summer.zip"), "metro")
    ingest("2026-03-02", folder / "summer.zip", "metro")
    ingest("2026-03-02", write(feed(stops=None), folder / "blocked.zip"), "metro")
    ingest("2026-03-02", folder / "gateline.toml", "metro", "--kind", "gtfs")
    for name, kind, batches in (("taps", "fare-taps", TAPS), ("bins", "telemetry", PINGS)):
        for batch in batches:
            (folder / "batch.ndjson").write_text(ndjson(batch))
            ingest("2026-03-02", folder / "batch.ndjson", name, "--kind", kind)
    for tick in range(2):
        (folder / "buses.pb").write_bytes(buses(tick))
        ingest("2026-03-03", folder / "buses.pb", "buses", "--kind", "gtfs-rt", "--schedule", "metro")

    def anonymous(member):
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(Path(__file__).with_name(f"{version}.tar.xz"), "w:xz") as archive:
        for name in ("lake", "gateline.toml"):
            archive.add(folder / name, name, filter=anonymous)
    shutil.rmtree(folder)


if __name__ == "__main__":
    make(Path(sys.argv[1]).resolve())
