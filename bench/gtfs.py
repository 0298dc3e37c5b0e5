"""Times `ingest` and `validate` beside their peers, and checks the speed and memory targets."""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from common import HERE, REAL_DATA, command_line
from measure import Command, Figure, Targets, measure, run_once

TILE_FEED = REAL_DATA.parent / "tools" / "tile-feed"
ROWS = 10_000_000
VALIDATORS = {
    "gtfs-guru": "import sys, gtfs_guru; gtfs_guru.validate(sys.argv[1], date=sys.argv[2])",
    "gtfs-analyzer": "import sys, gtfs_analyzer; gtfs_analyzer.validate_gtfs(sys.argv[1], today=sys.argv[2])",
}
INFLATE = """
import sys, zipfile
from isal import isal_zlib
zipfile.zlib, zipfile.crc32 = isal_zlib, isal_zlib.crc32
with zipfile.ZipFile(sys.argv[1]) as archive:
    for name in archive.namelist():
        with archive.open(name) as entry:
            while entry.read1(1 << 16):
                pass
"""


@dataclass(frozen=True)
class Feed:
    """A real feed to tile or, where the shared data is absent, the synthetic one in its place."""

    source: str
    date: str
    style: str = ""
    rows: int = ROWS


HART = Feed("hart-2018", "2018-02-26")
FEEDS = [HART, Feed("halifax-2025", "2025-08-25"), Feed("nyc-subway-2018", "2018-06-25", "quoted")]
SYNTHETIC = Feed("synthetic", "2026-03-02")


def canonical(work: Path) -> Command:
    """Starts the canonical validator, which Maven fetches. Add a feed, a date and a folder, any number of times."""
    jars = work / "canonical"
    if not jars.exists():
        run_once(["mvn", "-B", "-f", HERE / "canonical", "dependency:copy-dependencies", f"-DoutputDirectory={jars}"])
    return ["java", "-cp", f"{jars}/*", HERE / "canonical" / "Validate.java"]


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.work: Path = options.work.resolve()
        self.work.mkdir(parents=True, exist_ok=True)
        self.scratch = self.work / "scratch"
        self.targets = Targets()
        self.real = not options.synthetic and (TILE_FEED).exists()
        self.feeds = FEEDS if self.real else [SYNTHETIC, Feed(SYNTHETIC.source, SYNTHETIC.date, "quoted")]

    def path_of(self, feed: Feed) -> Path:
        path = self.work / f"{feed.source}-{feed.rows}{'-' if feed.style else ''}{feed.style}.zip"
        if not path.exists():
            draft = path.with_suffix(".draft")
            command: Command = [HERE / "synthetic.py", draft, str(feed.rows), feed.style]
            if self.real:
                flags = {"": [], "quoted": ["--quoted"], "shuffled": ["--shuffle"]}[feed.style]
                source = REAL_DATA / "gtfs" / f"{feed.source}.zip"
                command = [TILE_FEED, source, draft, "--rows", str(feed.rows), *flags]
            subprocess.run([sys.executable, *command], check=True, stdout=subprocess.DEVNULL)
            draft.rename(path)
        return path

    def time(self, name: str, command: Command, runs: int = 3) -> Figure:
        figure = measure(command, runs, self.scratch)
        print(f"  {name}: {figure}", flush=True)
        return figure

    def time_ingest(self, feed: Feed, runs: int = 5) -> Figure:
        path = self.path_of(feed)
        print(f"ingest {path.name}")
        flags: Command = ["--feed", "bench", "--feed-date", feed.date, "--lake", self.scratch]
        return self.time("gateline", [self.options.gateline, "ingest", path, *flags], runs)

    def time_validate(self, path: Path, date: str) -> Figure:
        print(f"validate {path.name}")
        flags: Command = ["-d", date, "-o", self.scratch, "--fail-on", "never"]
        return self.time("gateline", [self.options.gateline, "validate", path, *flags], 5)

    def ingest(self) -> None:
        for feed in self.feeds:
            ours = self.time_ingest(feed)
            peers = [
                self.time(engine, [sys.executable, HERE / "convert.py", engine, self.path_of(feed), self.scratch])
                for engine in ("polars", "duckdb")
            ]
            self.targets.at_least("times as fast as the faster", min(p.seconds for p in peers) / ours.seconds, 2)
            self.targets.at_most("MB", ours.megabytes, 300)
            with tempfile.TemporaryDirectory(dir=self.work) as folder:
                shutil.unpack_archive(self.path_of(feed), folder)
                convert: Command = [sys.executable, HERE / "convert.py", "polars", folder, self.scratch]
                unzipped = self.time("polars, already unzipped", convert)
            self.targets.at_least("times as fast as that", unzipped.seconds / ours.seconds, 2)

    def scale(self) -> None:
        feed = self.feeds[0]
        usual = self.time_ingest(feed)
        for style, rows, times, megabytes in (("shuffled", ROWS, 3, 300), ("", 10 * ROWS, 11, 1500)):
            figure = self.time_ingest(Feed(feed.source, feed.date, style, rows), 3)
            self.targets.at_most("times as long", figure.seconds / usual.seconds, times)
            self.targets.at_most("MB", figure.megabytes, megabytes)

    def peers_python(self) -> Path:
        """The validators come from PyPI, into an environment of their own."""
        python = self.work / "peers" / "bin" / "python"
        if not python.exists():
            subprocess.run([sys.executable, "-m", "venv", python.parent.parent], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", "isal", *VALIDATORS], check=True)
        return python

    def time_validators(self, python: Path, path: Path, date: str) -> float:
        return min(self.time(name, [python, "-c", code, path, date], 1).seconds for name, code in VALIDATORS.items())

    def validate(self) -> None:
        python = self.peers_python()
        for feed in self.feeds:
            path = self.path_of(feed)
            ours = self.time_validate(path, feed.date)
            inflation = self.time("ISA-L through zipfile, one thread", [python, "-c", INFLATE, path])
            print(f"  {ours.seconds / inflation.seconds:.1f} times as long as inflation (the aim is 3)")
            fastest = self.time_validators(python, path, feed.date)
            self.targets.at_least("times as fast as the faster", fastest / ours.seconds, 10)
            self.targets.at_most("MB", ours.megabytes, 300)
            if shutil.which("mvn") and not self.options.no_java:
                java = self.time("canonical validator", [*canonical(self.work), path, feed.date, self.scratch], 1)
                self.targets.at_least("times as fast as the canonical validator", java.seconds / ours.seconds, 30)

    def larger_real_feeds(self) -> Iterator[tuple[Path, str]]:
        for name, expected in json.loads((REAL_DATA / "expected-notices.json").read_text()).items():
            path = REAL_DATA / name
            if path.suffix != ".zip":
                continue
            with zipfile.ZipFile(path) as archive:
                if sum(archive.read(entry).count(b"\n") for entry in archive.namelist()) < 100_000:
                    continue
                if "stops.txt" not in archive.namelist():
                    # gtfs-guru reads nothing of a feed that sits in a folder, so everyone gets it at the root.
                    path = self.work / path.name
                    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as flat:
                        for entry in (entry for entry in archive.namelist() if entry.endswith(".txt")):
                            flat.writestr(Path(entry).name, archive.read(entry))
            yield path, expected["date"]

    def untiled(self) -> None:
        if not self.real:
            print("untiled: skipped, since the real feeds in ../shared are absent")
            return
        python = self.peers_python()
        for path, date in self.larger_real_feeds():
            ours = self.time_validate(path, date)
            fastest = self.time_validators(python, path, date)
            self.targets.at_least("times as fast as the faster", fastest / ours.seconds, 1)


def main() -> int:
    parts = ["ingest", "scale", "validate", "untiled"]
    parser = command_line(__doc__, parts, "the feeds")
    parser.add_argument("--synthetic", action="store_true", help="use generated feeds even if real ones are at hand")
    parser.add_argument("--no-java", action="store_true", help="leave out the canonical validator, as without Maven")
    options = parser.parse_args()
    bench = Bench(options)
    for part in options.parts or parts:
        getattr(bench, part)()
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
