"""Times the ingest of sealed fare taps beside DuckDB and Pydantic, and checks the speed and memory targets."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from common import HERE, command_line
from measure import Command, Figure, Targets, measure, run_once

PEERS = HERE / "record_peers.py"
TAPS = 3_000_000
DAY_TAPS = 1_000_000
PYDANTIC_SAMPLE = 300_000
# Of every 1,000 taps, five repeat the one before, one has a negative amount and one a conflicting amount.
GENERATE = """
COPY (
  SELECT printf('%016x', hash(n)) AS transaction_id,
         strftime(TIMESTAMP '2026-03-01' + to_seconds(n * 86400 // {per_day}), '%Y-%m-%dT%H:%M:%SZ') AS tap_timestamp,
         'V' || (1000 + hash(n, 1) % 2000) AS device_id,
         ['smart_card', 'bank_card', 'mobile', 'cash'][1 + (hash(n + 2) % 4)::INT] AS fare_media_type,
         (CASE i % 1000 WHEN 500 THEN -1 WHEN 700 THEN 9 ELSE [2.75, 2.75, 1.35, 0][1 + (hash(n * 3) % 4)::INT] END)
           ::DECIMAL(9, 2) AS amount,
         'S' || (hash(n * 5) % 6000) AS origin_stop_id,
         'B' || (hash(n, 1) % 2000 // 2) AS vehicle_id,
         n AS sequence,
         (hash(n * 7) % 10000 / 100)::DECIMAL(9, 2) AS balance,
         'USD' AS currency,
         (4000000000000000 + hash(hash(n * 11) % 900000) % 1000000000000000)::VARCHAR AS card_id
  FROM (SELECT i, i - (i % 200 = 199 OR i % 1000 = 700)::INT AS n FROM range({first}, {first} + {count}) AS t(i))
) TO '{path}' (FORMAT {form})
"""


class Bench:
    def __init__(self, gateline: Path, work: Path) -> None:
        self.gateline, self.work, self.scratch = gateline, work, work / "scratch"
        self.targets = Targets()
        work.mkdir(parents=True, exist_ok=True)
        os.environ["GATELINE_KEY"] = os.urandom(32).hex()

    def taps(self, form: str, count: int, first: int = 0, per_day: int = TAPS) -> Path:
        path = self.work / f"taps-{first}-{count}-{per_day}.{form}"
        if not path.exists():
            partial = path.with_suffix(".partial")
            query = GENERATE.format(
                first=first, count=count, per_day=per_day, path=partial, form=form.removeprefix("nd")
            )
            # In a process of its own, since a child's peak memory is never reported as less than its parent's.
            subprocess.run(
                [sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", query],
                check=True,
                stdout=subprocess.DEVNULL,
            )
            partial.rename(path)
        return path

    def ingest(self, source: Path, lake: Path | None = None) -> Command:
        return [
            self.gateline,
            "ingest",
            source,
            "--feed",
            "taps",
            "--kind",
            "fare-taps",
            "--lake",
            lake or self.scratch,
        ]

    def time_ours(self, source: Path, count: int, runs: int = 3) -> Figure:
        figure = measure(self.ingest(source), runs, self.scratch)
        audit = subprocess.run(
            [self.gateline, "audit", "--lake", self.scratch, "--format", "json"], check=True, capture_output=True
        )
        found = json.loads(audit.stdout)
        if (found["valid"], found["quarantined"]) != (count * 993 // 1000, count * 2 // 1000):
            raise RuntimeError(f"wrong result: {found}")
        print(f"{count:,} taps as {source.suffix[1:]} ({source.stat().st_size / 1e6:,.0f} MB)\n  gateline: {figure}")
        return figure

    def peers(self) -> None:
        for form in ("ndjson", "csv"):
            source = self.taps(form, TAPS)
            ours = self.time_ours(source, TAPS)
            steps: list[Command] = [
                ["sha256sum", source],
                ["zstd", "-q", source, "-o", self.scratch / "raw.zst"],
                [sys.executable, PEERS, "duckdb", source, self.scratch],
            ]
            duckdb = measure(["sh", "-c", " && ".join(shlex.join(map(str, step)) for step in steps)], 3, self.scratch)
            sample = measure(
                [sys.executable, PEERS, "pydantic", self.taps(form, PYDANTIC_SAMPLE), self.scratch], 1, self.scratch
            )
            start = measure([sys.executable, PEERS, "pydantic", self.taps(form, 1), self.scratch], 1, self.scratch)
            pydantic = start.seconds + (sample.seconds - start.seconds) * TAPS / PYDANTIC_SAMPLE
            print(f"  sha256sum, zstd and DuckDB: {duckdb}")
            print(f"  Pydantic: {pydantic:.1f} s, scaled from {PYDANTIC_SAMPLE:,} taps")
            self.targets.at_least(f"{form}: times as fast as DuckDB", duckdb.seconds / ours.seconds, 2)
            self.targets.at_least(f"{form}: times as fast as Pydantic", pydantic / ours.seconds, 10)
            self.targets.at_most(f"{form}: MB", ours.megabytes, 300)

    def scale(self) -> None:
        small = self.time_ours(self.taps("csv", TAPS), TAPS)
        large = self.time_ours(self.taps("csv", 10 * TAPS), 10 * TAPS, runs=1)
        self.targets.at_most("ten times the taps: times as long", large.seconds / small.seconds, 11)
        self.targets.at_most("ten times the taps: MB", large.megabytes, 500)

    def history(self) -> None:
        lake = self.work / "month"
        shutil.rmtree(lake, ignore_errors=True)

        def add(count: int, first: int) -> Figure:
            source = self.taps("csv", count, first, DAY_TAPS)
            os.sync()
            return run_once(self.ingest(source, lake))

        days = [add(DAY_TAPS, day * DAY_TAPS) for day in range(30)]
        first = measure(self.ingest(self.taps("csv", DAY_TAPS, 0, DAY_TAPS)), 3, self.scratch)
        late = statistics.median(add(500, 30 * DAY_TAPS + 1000 * batch).seconds for batch in range(9))
        early = measure(self.ingest(self.taps("csv", 500, 30 * DAY_TAPS, DAY_TAPS)), 9, self.scratch).seconds
        print(f"30 days of {DAY_TAPS:,} taps\n  first day: {first}\n  thirtieth day: {days[-1]}")
        print(f"  500 taps: {early * 1000:.0f} ms into an empty lake, {late * 1000:.0f} ms into that one")
        self.targets.at_most("thirtieth day: times as long", days[-1].seconds / first.seconds, 2)
        self.targets.at_most("small batch: times as long", late / early, 5)
        shutil.rmtree(lake)


def main() -> int:
    parts = ["peers", "scale", "history"]
    options = command_line(__doc__, parts, "8 GB of taps").parse_args()
    bench = Bench(options.gateline, options.work)
    for part in options.parts or parts:
        getattr(bench, part)()
    shutil.rmtree(bench.scratch)
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
