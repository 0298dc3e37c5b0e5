"""Times a query for one feed and date in a lake of 200 feeds by 30 versions and in a lake of one, and the marts."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from common import EXAMPLE, HERE, command_line
from measure import Command, Targets, measure

STOP_TIMES = 10_000_000
# A tiny feed leaves nothing to time but the finding of its file, which is the hardest case for the ratio.
FEED = EXAMPLE
FIRST = "feed-000"
ONE_VERSION = f"where feed_id = '{FIRST}' and feed_date = '2026-03-01'"
QUERIES = {
    "one table": f"select stop_id, count(*) from stop_times {ONE_VERSION} group by all order by all",
    "four tables": f"""select route_long_name, stop_name, count(*) from stop_times
                  join trips using (feed_id, feed_date, trip_id) join routes using (feed_id, feed_date, route_id)
                  left join stops using (feed_id, feed_date, stop_id)
                  {ONE_VERSION} group by all order by all""",
}


def make_lake(gateline: Path, lake: Path, feeds: int, versions: int) -> Path:
    """One feed's versions are ingested. The other feeds are its files and commits under other IDs."""
    made = lake.with_suffix(".made")
    if made.exists():
        return lake
    shutil.rmtree(lake, ignore_errors=True)
    for day in range(1, versions + 1):
        place = ["--feed", FIRST, "--feed-date", f"2026-03-{day:02}", "--lake", str(lake)]
        subprocess.run([gateline, "ingest", FEED, *place], check=True, capture_output=True)
    for file in [path for path in lake.glob(f"**/feed_id={FIRST}/**/*") if path.is_file()]:
        key = str(file.relative_to(lake))
        for feed in (f"feed-{number:03}" for number in range(1, feeds)):
            copy = lake / key.replace(FIRST, feed)
            copy.parent.mkdir(parents=True, exist_ok=True)
            if key.startswith("_commits"):
                copy.write_text(file.read_text().replace(FIRST, feed))
            else:
                copy.hardlink_to(file)
    made.touch()
    return lake


def time_queries(gateline: Path, lakes: list[Path], targets: Targets) -> None:
    for name, query in QUERIES.items():
        commands: list[Command] = [[gateline, "sql", query, "--format", "csv", "--lake", lake] for lake in lakes]
        files = rf"\1 '{lakes[1]}/valid/gtfs/\2/*/*/*.parquet'"
        commands.append([Path(sys.prefix, "bin/duckdb"), "-csv", "-c", re.sub(r"(from|join) (\w+)", files, query)])
        if len({subprocess.check_output(command).replace(b"NULL", b"") for command in commands}) != 1:
            raise RuntimeError(f"the answers to {query} differ")
        one, many, plain = (measure(command, runs=9).seconds * 1000 for command in commands)
        print(f"{name}: {one:.0f} ms in a lake of one, {many:.0f} ms among 6,000 versions; DuckDB alone {plain:.0f} ms")
        targets.at_most(f"{name}, times as long", many / one, 3)


def time_marts(gateline: Path, work: Path, feed: Path) -> None:
    """From a zip to its trips on each date. gtfs_kit only counts them; dbt builds and tests every mart."""
    scratch = work / "marts"
    lake, folder = ["--lake", str(scratch / "lake")], ["--dir", str(scratch / "dbt")]
    ingest = measure([gateline, "ingest", feed, "--feed", "big", "--feed-date", "2026-03-02", *lake], 1, scratch)
    build = measure([gateline, "dbt", *lake, *folder], 1)
    query = measure([gateline, "sql", "select service_date, trips from fct_daily_service", *lake, *folder])
    peer = measure([Path(sys.prefix, "gtfs-kit/bin/python"), HERE / "warehouse_gtfs_kit.py", feed], 1)
    print(f"Trips by date, {STOP_TIMES:,} stop times: ingest {ingest}; dbt {build}; query {query}; gtfs_kit {peer}")


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--prepare", action="store_true", help="make the inputs, and time nothing")
    arguments = parser.parse_args()
    work = arguments.work.resolve() / "warehouse"
    work.mkdir(parents=True, exist_ok=True)
    lakes = [make_lake(arguments.gateline, work / "one", 1, 1), make_lake(arguments.gateline, work / "many", 200, 30)]
    feed = work / "feed.zip"
    if not feed.exists():
        subprocess.run([sys.executable, HERE / "synthetic.py", feed, str(STOP_TIMES)], check=True)
    if arguments.prepare:
        return 0

    targets = Targets()
    time_queries(arguments.gateline, lakes, targets)
    time_marts(arguments.gateline, work, feed)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
