"""Times `ingest` to SeaweedFS on loopback beside `ingest` to disk, and counts the requests of a commit."""

import argparse
import collections
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

import gtfs
import records
from common import EXAMPLE, command_line, megabytes_in
from loopback import BUCKET, HOST, Relay, seal_off, seaweedfs, send
from measure import Command, Figure, Targets, run_once

# Commits are compared a stretch at a time, since the key index is folded in some and not in others.
STRETCH = 8


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.targets = options, Targets()
        self.timetables = gtfs.Bench(options)
        self.taps = records.Bench(options.gateline, self.timetables.work)
        self.folder = self.timetables.scratch

    def inputs(self) -> dict[str, Command]:
        """The arguments of `ingest`."""
        feeds = self.timetables.feeds
        found: dict[str, Command] = {}
        for feed in [*feeds, gtfs.Feed(feeds[0].source, feeds[0].date, rows=1_000_000)]:
            path = self.timetables.path_of(feed)
            found[path.name] = [path, "--feed-date", feed.date]
        for count in (records.TAPS, 500):
            found[f"{count:,} taps"] = [self.taps.taps("csv", count), "--kind", "fare-taps"]
        return found | {"the example feed": [EXAMPLE, "--feed-date", "2026-03-02"]}

    def ingest(self, lake: str | Path, arguments: Command) -> Figure:
        return run_once([self.options.gateline, "ingest", *arguments, "--feed", "bench", "--lake", lake])

    @contextlib.contextmanager
    def server(self) -> Iterator[int]:
        with tempfile.TemporaryDirectory(dir=self.timetables.work) as folder, seaweedfs(Path(folder, "s3")) as port:
            os.environ["AWS_ENDPOINT_URL"] = f"http://{HOST}:{port}"
            # A new server holds its first conditional write for some seconds.
            self.ingest(fresh_lake(), [EXAMPLE])
            yield port

    def times(self, inputs: dict[str, Command]) -> None:
        for name, arguments in inputs.items():
            disk, s3 = [], []
            for _ in range(self.options.runs):
                shutil.rmtree(self.folder, ignore_errors=True)
                os.sync()
                disk.append(self.ingest(self.folder, arguments))
                s3.append(self.ingest(url := fresh_lake(), arguments))
                os.sync()
            if self.audit(url) != self.audit(self.folder):
                raise RuntimeError("the two lakes differ")
            on_disk, on_s3 = (sorted(runs, key=lambda run: run.seconds)[len(runs) // 2] for runs in (disk, s3))
            print(f"{name}: {megabytes_in(self.folder / 'raw'):.1f} MB raw, {megabytes_in(self.folder):.1f} MB in all")
            for store, figure in (("disk", on_disk), ("S3", on_s3)):
                print(f"  {store}: {figure}, {figure.cpu_seconds:.2f} s of its own CPU")
            self.targets.at_most("times as long on S3", on_s3.seconds / on_disk.seconds, 1.5)

    def audit(self, lake: str | Path) -> tuple[int, int]:
        command = [self.options.gateline, "audit", "--lake", lake, "--format", "json"]
        found = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        return found["valid"], found["quarantined"]

    def history(self, kind: str, number: int) -> Command:
        """A day's input."""
        day = date(2026, 3, 2) + timedelta(number)
        if kind == "timetable":
            return [EXAMPLE, "--feed-date", str(day)]
        path = self.timetables.work / "day.csv"
        rows = "".join(f"T{number}-{at},{day}T08:00:00Z,D1,card,2.75,S1\n" for at in range(500))
        path.write_text("transaction_id,tap_timestamp,device_id,fare_media_type,amount,origin_stop_id\n" + rows)
        return [path, "--kind", "fare-taps"]

    def requests(self, relay: Relay) -> None:
        # A lease is renewed by the clock, which would blur the count.
        os.environ.update(AWS_ENDPOINT_URL=relay.url, GATELINE_LEASE_SECONDS="3600")
        for kind in ("timetable", "taps"):
            lake, counts = fresh_lake(), []
            for number in range(1 + self.options.commits):
                relay.seen.clear()
                self.ingest(lake, self.history(kind, number))
                counts.append(len(relay.seen))
            methods = collections.Counter(request.method for request in relay.seen)
            early, late = statistics.mean(counts[1 : 1 + STRETCH]), statistics.mean(counts[-STRETCH:])
            print(f"{kind}: {min(counts[1:])} to {max(counts[1:])} requests; the last made {dict(methods)}")
            print(f"  {early:.1f} at first, and {late:.1f} after {self.options.commits} commits")
            self.targets.at_most("times as many", late / early, 1.1)


def fresh_lake() -> str:
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


def main() -> int:
    parts = ["together", "apart", "requests"]
    parser = command_line(__doc__, parts, "the inputs")
    parser.add_argument("--synthetic", action="store_true", help="use generated feeds even if real ones are at hand")
    parser.add_argument("--only", default="", metavar="TEXT", help="time only the inputs with this in their name")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--commits", type=int, default=128, help="how long a history to count over")
    options = parser.parse_args()
    seal_off()
    bench = Bench(options)
    inputs = {name: arguments for name, arguments in bench.inputs().items() if options.only in name}
    cores = sorted(os.sched_getaffinity(0))
    half = len(cores) // 2
    for part in options.parts or parts:
        # A real store has processors of its own, as in "apart". Then both runs of gateline have the other half.
        ours, its = (cores[:half], cores[half:]) if part == "apart" else (cores, cores)
        print(f"{part}: gateline on cores {ours}, and SeaweedFS on {its}")
        os.sched_setaffinity(0, its)
        with bench.server() as port:
            os.sched_setaffinity(0, ours)
            if part == "requests":
                with Relay(partial(send, port)) as relay:
                    bench.requests(relay)
            else:
                bench.times(inputs)
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
