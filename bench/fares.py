"""Scores alignment on simulated riders, times it beside DuckDB, and reconciles a month of taps."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

from common import HERE, REAL_DATA, command_line
from fares_simulator import Conditions, Score, score, simulate, sql
from measure import Command, Targets, measure
from synthetic import write_feed

PEERS = HERE / "fares_peers.py"
TIMETABLES = REAL_DATA / "gtfs"
# Real timetables, each with the Saturday before its clocks change.
WEEKENDS = {"hart-2018": date(2018, 3, 10), "halifax-2025": date(2025, 11, 1)}
MONDAY = date(2026, 3, 2)
CITY = Conditions(vehicles=1000, riders_per_call=6, parked=True, silent=0, outage=(15, 15.25))
DAY_TAPS = 3_000_000
# Of every 100,000 taps, one is never settled, one is a cent off and one is settled twice.
BOOKS = """
create view books as
  select n, printf('%012x', n * 2654435761 % (1::bigint << 48)) as transaction_id, n % 100 = 7 as is_refund,
    [2.75, 2.75, 1.35, 5.5][1 + (hash(n) % 4)::int] as fare
  from range({first}, {first} + {count}) as t(n);
copy (select transaction_id, epoch(date '{day}')::bigint + (n - {first}) * 86400 // {count} as tap_timestamp,
        hash(n, 1) % 1000 as device_id, 'card' as fare_media_type, fare as amount, 'USD' as currency,
        if(is_refund, 'refund', 'fare') as transaction_type, hash(n, 2) % 6000 as origin_stop_id
      from books) to '{folder}/taps.csv';
copy (select 2 * n + again as settlement_id, '{day}' as business_date, 'USD' as currency, transaction_id,
        if(is_refund, -fare, fare) + if(n % 100000 = 2, 0.01, 0) as amount
      from (select *, 0 as again from books where n % 100000 != 1 union all select *, 1 from books where n % 100000 = 3)
      ) to '{folder}/vendor.csv';
"""


def apart[**P, T](work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Works in a process of its own, since a child's peak memory is never reported as less than its parent's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *args, **kwargs).result()


class Bench:
    def __init__(self, gateline: Path, work: Path, runs: int) -> None:
        self.gateline, self.work, self.runs = gateline, work / "fares", runs
        self.targets = Targets()
        self.work.mkdir(parents=True, exist_ok=True)
        os.environ["GATELINE_KEY"] = "be" * 32  # The taps are invented, and their lakes are kept.

    def ingest(self, lake: Path, source: Path, feed: str, *flags: str) -> None:
        command: Command = [self.gateline, "ingest", source, "--lake", lake, "--feed", feed, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    def simulated(self, name: str, timetable: Path, days: list[date], conditions: Conditions) -> Path:
        """A folder with the truth and a lake, which is kept for the next time."""
        folder = self.work / name
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            apart(simulate, timetable, days, folder, conditions)
            lake = folder / "lake"
            self.ingest(lake, timetable, "metro", "--feed-date", str(days[0]))
            self.ingest(lake, folder / "taps.csv", "taps", "--kind", "fare-taps")
            self.ingest(lake, folder / "devices.csv", "devices", "--kind", "devices")
            self.ingest(lake, folder / "snapshots", "buses", "--kind", "gtfs-rt")
            shutil.rmtree(folder / "snapshots")
            (folder / "done").touch()
        return folder

    def align(self, folder: Path, first: date, last: date) -> Command:
        feeds = ["--taps", "taps", "--schedule", "metro", "--positions", "buses", "--devices", "devices"]
        return [self.gateline, "align", "--lake", folder / "lake", *feeds, "--from", str(first), "--to", str(last)]

    def scores(self, folder: Path) -> dict[str, Score]:
        scores = apart(score, folder, folder / "lake" / "valid" / "fares" / "aligned_taps")
        for method, each in scores.items():
            print(
                f"  {method:9} {each.taps:9,} taps: {each.trips:6.2f}% right trips, "
                f"{each.stops:6.2f}% right stops, {each.ambiguous:5.2f}% ambiguous"
            )
        return scores

    def accuracy(self) -> None:
        if not TIMETABLES.is_dir():
            print("accuracy: skipped, since the real timetables in ../shared are absent")
            return
        usual = Conditions()
        cases = [(name, name, usual) for name in WEEKENDS]
        cases += [("halifax-2025", "harsh", replace(usual, seed=2, every=60, noise=20, skew=10))]
        for feed, name, conditions in cases:
            days = [WEEKENDS[feed] + timedelta(count) for count in range(2)]
            folder = self.simulated(name, TIMETABLES / f"{feed}.zip", days, conditions)
            subprocess.run(self.align(folder, days[0], days[1] + timedelta(1)), check=True, stdout=subprocess.DEVNULL)
            print(
                f"Simulated taps on {feed}: positions every {conditions.every} s, "
                f"{conditions.noise} m of noise, {conditions.skew} s of skew"
            )
            scores = self.scores(folder)
            self.targets.at_most(f"{name}: taps lost", scores["lost"].taps if "lost" in scores else 0, 0)
            if conditions == usual:
                self.targets.at_least(f"{name}: % right trips by realtime", scores["realtime"].trips, 99)
                self.targets.at_least(f"{name}: % right stops by realtime", scores["realtime"].stops, 95)

    def speed(self) -> None:
        timetable = self.work / "city.zip"
        if not timetable.exists():
            apart(write_feed, timetable, 700_000)
        folder = self.simulated("city", timetable, [MONDAY], CITY)
        ours = measure(self.align(folder, MONDAY, MONDAY), self.runs)
        ((positions,),) = apart(
            sql, f"select count(*) from '{folder}/lake/valid/realtime/vehicle_positions/**/*.parquet'"
        )
        print(f"A day of {CITY.vehicles:,} vehicles, with {positions:,} positions\n  gateline: {ours}")
        self.targets.at_least("million taps", sum(each.taps for each in self.scores(folder).values()) / 1e6, 3)
        out, peers = self.work / "peer.parquet", []
        for query in ("join", "list"):
            peers.append(measure([sys.executable, PEERS, query, folder / "lake", out], self.runs))
            ((right,),) = apart(
                sql,
                f"""select 100 * avg((a.stop_id is not distinct from t.stop_id)::int)
                from '{folder}/truth.parquet' t left join '{out}' a using (transaction_id)""",
            )
            print(f"  DuckDB, ASOF and a {query}: {peers[-1]}, {right:.2f}% right stops")
        out.unlink()
        self.targets.at_least("align: times as fast as DuckDB", min(peer.seconds for peer in peers) / ours.seconds, 2)
        self.targets.at_most("align: MB", ours.megabytes, 1000)

    def books(self, lake: Path, days: int) -> Path:
        for number in range(days):
            day = MONDAY + timedelta(number)
            if (lake / "valid/records/settlements/feed_id=vendor" / f"dt={day}").exists():
                continue
            apart(sql, BOOKS.format(first=number * DAY_TAPS, count=DAY_TAPS, day=day, folder=self.work))
            for feed, kind in {"taps": "fare-taps", "vendor": "settlements"}.items():
                self.ingest(lake, self.work / f"{feed}.csv", feed, "--kind", kind)
                (self.work / f"{feed}.csv").unlink()
            shutil.rmtree(lake / "raw")  # It is half of the lake, and only a quarantined record is read from it.
        return lake

    def reconcile(self, lake: Path, first: int, days: int) -> Command:
        """The command, once its result has been checked."""
        period = ["--from", str(MONDAY + timedelta(first)), "--to", str(MONDAY + timedelta(first + days - 1))]
        command: Command = [
            self.gateline,
            "reconcile",
            "--lake",
            lake,
            "--taps",
            "taps",
            "--settlements",
            "vendor",
            "--timezone",
            "UTC",
            "--tolerance",
            "1000",
            "--format",
            "json",
            *period,
        ]
        lines = map(json.loads, subprocess.run(command, check=True, capture_output=True).stdout.splitlines())
        found = [(line["taps"], line["open_items"], line["amount_differs"]) for line in lines]
        if found != [(DAY_TAPS, 90, "-0.30")] * days:
            raise RuntimeError(f"wrong result: {found}")
        return command

    def days(self) -> None:
        lake, out = self.books(self.work / "days", 3), self.work / "peer.parquet"
        ours = measure(self.reconcile(lake, 0, 3), self.runs)
        peer = measure([sys.executable, PEERS, "reconcile", lake, out], self.runs)
        out.unlink()
        print(f"Reconciling 3 days of {DAY_TAPS:,} taps\n  gateline: {ours}\n  DuckDB, a full join: {peer}")
        self.targets.at_least("reconcile: times as fast as DuckDB", peer.seconds / ours.seconds, 2)

    def month(self) -> None:
        lake = self.books(self.work / "month", 30)
        month, day = (measure(self.reconcile(lake, first, days), 1) for first, days in ((0, 30), (29, 1)))
        print(f"Reconciling 30 days of {DAY_TAPS:,} taps\n  gateline: {month}\n  the last day alone: {day}")
        self.targets.at_most("a month: MB", month.megabytes, 1000)


def main() -> int:
    parts = ["accuracy", "speed", "days", "month"]
    parser = command_line(__doc__, parts, "8 GB of lakes")
    parser.add_argument("--runs", type=int, default=3, help="how often to time each command")
    options = parser.parse_args()
    bench = Bench(options.gateline, options.work, options.runs)
    for part in options.parts or parts:
        getattr(bench, part)()
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
