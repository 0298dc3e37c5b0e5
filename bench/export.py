"""Times `export`, `diff` and `compact` beside DuckDB, on small and large inputs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from common import command_line, megabytes_in
from gtfs import SYNTHETIC, Bench, Feed
from measure import Command, Figure, run_once

DUCKDB = Path(sys.executable).with_name("duckdb")
OLD, NEW = "2026-03-01", "2026-03-02"
PARTS = 96
TAPS = """select 'T' || range as transaction_id, strftime(timestamp '2026-03-02' + to_microseconds(range * {step}),
    '%Y-%m-%dT%H:%M:%S.%fZ') as tap_timestamp, 'D' || hash(range) % 900 as device_id,
    ['card', 'mobile', 'cash'][(1 + hash(range, 1) % 3)::int] as fare_media_type, hash(range, 2) % 12 * 0.25 as amount,
    'S' || hash(range, 3) % 4000 as origin_stop_id, 'V' || hash(range) % 900 as vehicle_id,
    44 + hash(range, 4) % 100000 / 1e5 as lat, -93 - hash(range, 5) % 100000 / 1e5 as lon from range({first}, {end})"""


class ExportBench(Bench):
    def gateline(self, command: str, lake: Path, *flags: str | Path) -> Command:
        return [self.options.gateline, command, "--lake", lake, *flags]

    def compare(self, ours: Figure, statements: list[str], large: bool) -> None:
        theirs = self.time("DuckDB", [DUCKDB, "-c", ";".join(statements)], 1 if large else 3)
        self.targets.at_least("times as fast as DuckDB", theirs.seconds / ours.seconds, 2)

    def timetables(self) -> list[tuple[Path, bool]]:
        """Lakes with two versions of a feed, of which the later has a fifth more."""
        lakes = []
        for source, rows in (("nyc-subway-2018", 500_000), ("halifax-2025", 5_000_000)):
            lake = self.work / f"lake-{source if self.real else SYNTHETIC.source}-{rows}"
            for date, size in () if lake.exists() else ((OLD, rows * 5 // 6), (NEW, rows)):
                path = self.path_of(Feed(source if self.real else SYNTHETIC.source, date, rows=size))
                run_once(self.gateline("ingest", lake, path, "--feed", "metro", "--feed-date", date))
            lakes.append((lake, rows > 1_000_000))
        return lakes

    def tables(self, lake: Path) -> dict[str, list[str]]:
        """The columns with values of each table with rows. DuckDB is told them; gateline has to find out."""
        found = {}
        for root in sorted((lake / "valid" / "gtfs").iterdir()):
            counts = ask(f"select count(columns(*)) from {scan(lake, root.name, NEW)}")
            if columns := [name for name, count in counts.items() if count]:
                found[root.name] = columns
        rows = ask(f"select count(*) as count from {scan(lake, 'stop_times', NEW)}")["count"]
        print(f"{lake.name}, {rows:,} stop times")
        return found

    def written(self) -> None:
        print(f"    {megabytes_in(self.scratch):.1f} MB written")

    def copy(self, lake: Path, table: str, columns: str, kind: str) -> str:
        return f"copy (select {columns} from {scan(lake, table, NEW)}) to '{self.scratch}/{table}.{kind}.gz'"

    def zip(self) -> None:
        for lake, large in self.timetables():
            tables = self.tables(lake).items()
            copies = [self.copy(lake, table, gtfs_columns(columns), "csv") for table, columns in tables]
            ours = self.time("export", self.gateline("export", lake, "--feed-date", NEW, "-o", self.scratch / "a.zip"))
            self.written()
            self.compare(ours, copies, large)
            self.written()
            self.time("DuckDB, not compressed", [DUCKDB, "-c", ";".join(copies).replace(".gz", "")], 1)

    def jsonl(self) -> None:
        for lake, large in self.timetables():
            tables = self.tables(lake)
            copies = [self.copy(lake, table, ", ".join(columns), "json") for table, columns in tables.items()]
            flags = ["--format", "jsonl", "--table", ",".join(tables), "--from", NEW]
            ours = self.time("export --format jsonl", self.gateline("export", lake, *flags, "-o", self.scratch))
            self.written()
            self.compare(ours, copies, large)
            self.written()

    def diff(self) -> None:
        for lake, _ in self.timetables():
            queries = []
            for table, columns in self.tables(lake).items():
                values = gtfs_columns(columns)
                digest = f"select trip_id, sum(hash({values}))" if table == "stop_times" else f"select {values}"
                if table not in ("routes", "stops", "trips", "stop_times"):
                    digest = f"select sum(hash({values}))"
                rest = "group by trip_id" if table == "stop_times" else ""
                queries.append(
                    f"with old as materialized ({digest} from {scan(lake, table, OLD)} {rest}), "
                    f"new as materialized ({digest} from {scan(lake, table, NEW)} {rest}) "
                    "select count(*) from ((from old except from new) union all (from new except from old))"
                )
            self.compare(self.time("diff", self.gateline("diff", lake)), queries, False)

    def day_of_taps(self, rows: int) -> Path:
        lake, config, batch = self.work / f"lake-taps-{rows}", self.work / "taps.toml", self.work / "taps.csv"
        config.write_text('[feeds.taps]\nkind = "fare-taps"\ncard_data = false\n')
        for part in range(0 if lake.exists() else PARTS):
            taps = TAPS.format(step=86_400_000_000 // rows, first=part * rows // PARTS, end=(part + 1) * rows // PARTS)
            run_once([DUCKDB, "-c", f"copy ({taps}) to '{batch}'"])
            run_once(self.gateline("ingest", lake, batch, "--feed", "taps", "--config", config))
        shutil.rmtree(lake / "raw", ignore_errors=True)
        return lake

    def compact(self) -> None:
        for rows in (10_000, 4_000_000):
            lake, figures = self.day_of_taps(rows), []
            print(f"{rows:,} taps in {PARTS} commits")
            for _ in range(3):
                shutil.rmtree(self.scratch, ignore_errors=True)
                shutil.copytree(lake, self.scratch)
                subprocess.run("sync", check=True)
                figures.append(run_once(self.gateline("compact", self.scratch)))
            ours = sorted(figures, key=lambda figure: figure.seconds)[1]
            print(f"  compact: {ours}")
            copies = [
                f"copy (from read_parquet('{lake}/{root}/**/*.parquet', hive_partitioning = false)) "
                f"to '{self.scratch}/{Path(root).name}.parquet' (compression zstd, compression_level 1)"
                for root in ("valid/records/fare_taps", "outcomes", "notices")
            ]
            self.compare(ours, copies, False)

    def inputs(self) -> None:
        self.timetables()
        for rows in (10_000, 4_000_000):
            self.day_of_taps(rows)


def ask(query: str) -> dict[str, int]:
    """In a process of its own, since the memory of this one counts towards those that it starts."""
    return dict(json.loads(subprocess.check_output([DUCKDB, "-json", "-c", query]))[0])


def scan(lake: Path, table: str, date: str) -> str:
    path = f"{lake}/valid/gtfs/{table}/feed_id=metro/feed_date={date}/data.parquet"
    return f"read_parquet('{path}', hive_partitioning = false)"


def gtfs_columns(columns: list[str]) -> str:
    added = ("source_line", "version_id", "arrival_secs", "departure_secs", "start_secs", "end_secs")
    return ", ".join(column for column in columns if column not in added)


def main() -> int:
    parts = ["inputs", "zip", "jsonl", "diff", "compact"]
    parser = command_line(__doc__, parts, "the lakes")
    parser.add_argument("--synthetic", action="store_true", help="use generated feeds even if real ones are at hand")
    options = parser.parse_args()
    bench = ExportBench(options)
    for part in options.parts or parts:
        getattr(bench, part)()
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
