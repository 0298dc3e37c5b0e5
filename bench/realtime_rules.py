"""The totals of each rule on Halifax's snapshots, beside those of gtfs-rt-validator."""

import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

from common import REAL_DATA, command_line
from measure import Targets, run_once

# gateline's total less the peer's. docs/realtime.md gives the reasons.
DIFFERENCES = {"E001": -41, "E029": -3, "E047": -1, "E051": 93, "W003": -4, "W009": 8}
# The time of the fetch is not known, and the peer must be given one.
CLOCK_RULES = {"E050", "W008"}


def main() -> int:
    arguments = command_line(__doc__).parse_args()
    if not REAL_DATA.is_dir():
        print("skipped, since the real data in ../shared is absent")
        return 0
    folder, timetable, live = (
        arguments.work / "realtime_rules",
        REAL_DATA / "gtfs/halifax-2025.zip",
        REAL_DATA / "gtfs-rt/halifax-2025",
    )
    shutil.rmtree(folder, ignore_errors=True)
    ingest = [arguments.gateline, "ingest", "--lake", folder / "lake", "--format", "json"]
    seconds = run_once([*ingest, timetable, "--feed", "halifax", "--feed-date", "2025-08-25"]).seconds
    options = ["--kind", "gtfs-rt", "--schedule", "halifax", "--feed", "live"]
    started = time.perf_counter()
    ours = json.loads(subprocess.run([*ingest, live, *options], check=True, capture_output=True).stdout)["rules"]
    seconds += time.perf_counter() - started

    inputs: list[str | Path] = [
        "-tu",
        live / "trip-updates.pb",
        "-vp",
        live / "vehicle-positions.pb",
        "-sa",
        live / "alerts.pb",
    ]
    validator = Path(sys.prefix, "realtime/bin/gtfs-rt-validator")
    peer = run_once([validator, "-gtfs", timetable, *inputs, "--at", "2025-11-06T21:04:20Z", "--out", folder / "peer"])
    notices = json.loads((folder / "peer/report.json").read_text())["notices"]
    theirs = {notice["code"]: notice["totalNotices"] for notice in notices if notice["code"][0] in "EW"}

    print(f"gateline, with the timetable's own ingest: {seconds:.2f} s; the peer: {peer}\nrule  gateline  peer")
    unexplained = 0
    for code in sorted((ours.keys() | theirs.keys()) - CLOCK_RULES):
        print(f"{code}  {ours.get(code, 0):8}  {theirs.get(code, 0):4}")
        unexplained += ours.get(code, 0) - theirs.get(code, 0) != DIFFERENCES.get(code, 0)
    targets = Targets()
    targets.at_most("rules whose difference is not documented", unexplained, 0)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
