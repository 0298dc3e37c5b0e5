"""Times inputs that are awkward in one direction at a size and at ten times that. The cost should grow as much."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import growth_cases as cases
from common import command_line
from measure import Command, Figure, Targets, apart, run_once

# Sorting, and tables that outgrow the caches, make ten times the input a little more than ten times the work.
MOST_GROWTH = 13
# Each input is timed until this much has been spent on it, and the cheapest run counts.
ENOUGH_SECONDS = 1
# Arguments of one command.
BATCHES_AT_ONCE = 5_000

type Figures = dict[str, Figure]


def write_tables(folder: Path, tables: dict[str, str], size: int, suffix: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    copies = (f"copy ({sql.format(n=size)}) to '{folder / name}{suffix}' (format csv);" for name, sql in tables.items())
    subprocess.run([Path(sys.prefix, "bin", "duckdb"), "-c", cases.MACROS + "".join(copies)], check=True)


def write_snapshots(name: str, size: int) -> None:
    Path("input").mkdir()
    (case,) = (each for each in cases.SNAPSHOTS if each.name == name)
    for number, snapshot in enumerate(case.make(size)):
        Path(f"input/{number}.pb").write_bytes(snapshot)


def write_batches(count: int) -> list[Path]:
    """Five pings each, of which one is bad, a minute after those of the batch before."""
    Path("input").mkdir()
    paths = [Path(f"input/{number:06}.ndjson") for number in range(count)]
    for number, path in enumerate(paths):
        ping = {"ts": (datetime(2026, 3, 2, tzinfo=UTC) + timedelta(minutes=number)).isoformat()}
        pings = (ping | {"device_id": f"bin-{n}", "lat": 44, "lon": -63, "fill_pct": 30 * n} for n in range(5))
        path.write_text("".join(json.dumps(each) + "\n" for each in pings))
        os.utime(path, (cases.NOON + number, cases.NOON + number))
    return paths


def zip_folder(name: str) -> None:
    shutil.make_archive(name, "zip", name)


def total(figures: list[Figure]) -> Figure:
    return Figure(
        sum(each.seconds for each in figures),
        sum(each.cpu_seconds for each in figures),
        max(each.megabytes for each in figures),
    )


def cheapest(command: Command, status: int = 0) -> Figure:
    """Each run starts from the lake as it is now. No file of a lake is written in place, so links do for a copy."""
    Path("lake").mkdir(exist_ok=True)
    Path("lake").rename("saved")
    figures: list[Figure] = []
    while len(figures) < 5 and sum(each.cpu_seconds for each in figures) < ENOUGH_SECONDS:
        shutil.rmtree("lake", ignore_errors=True)
        shutil.copytree("saved", "lake", copy_function=os.link)
        figures.append(run_once(command, [status]))
    return min(figures, key=lambda figure: figure.cpu_seconds)


class Growth:
    """Each method makes its input in the current folder, and times what is done with it."""

    def __init__(self, gateline: Path) -> None:
        self.gateline = gateline

    def ingest_timetable(self, tables: dict[str, str], size: int) -> Command:
        write_tables(Path("timetable"), cases.TIMETABLE | tables, size, ".txt")
        return [self.gateline, "ingest", "timetable", "--feed", "bus", "--feed-date", "2026-03-02"]

    def timetable(self, case: cases.Timetable, size: int) -> Figures:
        ingest = self.ingest_timetable(case.tables, size)
        if case.locations:
            Path("timetable/locations.geojson").write_text(case.locations)
        return {"": cheapest(ingest, case.status)}

    def records(self, case: cases.Records, size: int) -> Figures:
        Path("gateline.toml").write_text(f'[feeds.taps]\nkind = "fare-taps"\n{case.settings}\n')
        ingest: Command = [self.gateline, "ingest", "--feed", "taps", "input/taps.csv"]
        if case.earlier:
            write_tables(Path("input"), {"taps": case.earlier}, size, ".csv")
            run_once(ingest)
        write_tables(Path("input"), {"taps": case.query}, size, ".csv")
        return {"": cheapest(ingest, case.status)}

    def snapshots(self, case: cases.Snapshots, size: int) -> Figures:
        run_once(self.ingest_timetable(cases.SCHEDULE, 1))
        apart(partial(write_snapshots, case.name, size))
        ingest: Command = [self.gateline, "ingest", "input", "--feed", "live", "--kind", "gtfs-rt", "--schedule", "bus"]
        return {"": cheapest(ingest, case.status)}

    def batches(self, size: int) -> Figures:
        paths = write_batches(size)
        # A second thread would only wait, and its spinning would count.
        ingest: Command = [self.gateline, "ingest", "--feed", "bins", "--kind", "telemetry", "--threads", "1"]
        parts = [run_once([*ingest, *paths[at : at + BATCHES_AT_ONCE]]) for at in range(0, size, BATCHES_AT_ONCE)]
        figures = {"ingest": total(parts)}
        for command in ("status", "quarantine --format json", "audit", "compact"):
            figures[command] = run_once([self.gateline, *command.split(), "--feed", "bins"])
        figures["audit, compacted"] = run_once([self.gateline, "audit"])
        shutil.rmtree("lake/_index")
        figures["rebuilding the index"] = run_once([*ingest, paths[0]])
        figures["replay"] = run_once([self.gateline, "replay", "--feed", "bins"])
        return figures

    def drop_folder(self, size: int) -> Figures:
        write_batches(size)
        Path("gateline.toml").write_text('[feeds.bins]\nkind = "telemetry"\npath = "input"\n')
        return {step: run_once([self.gateline, "run", "--threads", "1"]) for step in ("run", "run again")}

    def zipped_batches(self, size: int) -> Figures:
        write_batches(size)
        apart(partial(zip_folder, "input"))
        return {"": cheapest([self.gateline, "ingest", "--feed", "bins", "--kind", "telemetry", "input.zip"])}

    def versions(self, size: int) -> Figures:
        *ingest, _ = self.ingest_timetable({}, 1)
        days = (datetime(2026, 3, 2) - timedelta(days=ago) for ago in range(size, 0, -1))
        figures = {"ingest": total([run_once([*ingest, day.date().isoformat()]) for day in days])}
        return figures | {command: run_once([self.gateline, command]) for command in ("status", "audit")}

    def directions(self, batches: int) -> Iterator[tuple[str, int, str, Callable[[int], Figures]]]:
        for timetable in cases.TIMETABLES:
            yield f"GTFS: {timetable.name}", timetable.size, timetable.unit, partial(self.timetable, timetable)
        for records in cases.RECORDS:
            yield f"Taps: {records.name}", records.size, "taps", partial(self.records, records)
        for live in cases.SNAPSHOTS:
            yield f"Realtime: {live.name}", live.size, live.unit, partial(self.snapshots, live)
        yield "Tiny files in one zip", 2_000, "files", self.zipped_batches
        yield "Versions of a timetable", 36, "days", self.versions
        yield "Tiny batches", batches // 10, "commits", self.batches
        yield "A drop folder", batches // 10, "files", self.drop_folder


def in_folder(folder: Path, work: Callable[[int], Figures], size: int) -> Figures:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.chdir(folder)
    figures = work(size)
    os.chdir(folder.parent)
    shutil.rmtree(folder)
    return figures


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="the directions whose names have one of these texts")
    parser.add_argument("--batches", type=int, default=10_000, help="the larger number of tiny batches")
    options = parser.parse_args()
    growth, folder = Growth(options.gateline.resolve()), options.work.resolve() / "growth"
    os.environ["GATELINE_KEY"] = "5f" * 32
    start_up = min(run_once([growth.gateline, "--version"]).cpu_seconds for _ in range(9))
    print(f"Growth is of CPU time, less {1000 * start_up:.0f} ms of start-up")
    targets = Targets()
    for name, size, unit, work in growth.directions(options.batches):
        if not any(text in name for text in options.only):
            continue
        print(f"{name}: {size:,} and {10 * size:,} {unit}", flush=True)
        small, large = in_folder(folder, work, size), in_folder(folder, work, 10 * size)
        for step, less in small.items():
            more = large[step]
            print(f"  {step or 'ingest'}: {less.cpu_seconds:.2f} s of CPU, {less}; {more.cpu_seconds:.2f} s, {more}")
            # What costs next to nothing is counted as 10 ms, or noise would pass for growth.
            before, after = (max(figure.cpu_seconds - start_up, 0.01) for figure in (less, more))
            targets.at_most("times the CPU", after / before, MOST_GROWTH)
            targets.at_most("times the memory", more.megabytes / less.megabytes, MOST_GROWTH)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
