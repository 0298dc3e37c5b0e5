"""A realtime feed in a lake, for snapshots that are saved as files."""

import json

import pytest

from feeds import BASE

# 08:01 in New York on Monday 2026-03-02, when the base feed's trip T1 is under way.
NOW = 1772456460
TABLES = ("vehicle_positions", "trip_updates", "service_alerts")


class Realtime:
    def __init__(self, lake):
        self.lake, self.folders, self.schedule = lake, 0, ()

    def timetable(self, files=BASE, **options):
        self.lake.ingest(files, **options)
        self.schedule = ("--schedule", "metro")

    def save(self, snapshots):
        """Takes a list, or a dict by file name; a number stands for the time of the fetch."""
        self.folders += 1
        folder = self.lake.path.with_name(f"snapshots-{self.folders}")
        folder.mkdir()
        for name, content in snapshots.items() if isinstance(snapshots, dict) else enumerate(snapshots):
            (folder / (name if isinstance(name, str) else f"{name}.pb")).write_bytes(content)
        return folder

    def ingest(self, snapshots, *flags, feed="live", status=0, **options):
        """Returns the JSON line."""
        source = self.save(snapshots) if isinstance(snapshots, list | dict) else snapshots
        arguments = (source, "--kind", "gtfs-rt", "--feed", feed, *self.schedule, *flags)
        line = json.loads(self.run("ingest", *arguments, "--format", "json", status=status, **options).stdout)
        assert line["total"] == line["valid"] + line["quarantined"] + line["duplicate"]
        return line

    def run(self, *arguments, **options):
        return self.lake.gateline(*arguments, "--lake", self.lake.path, **options)

    def scan(self, table):
        return f"'{self.lake.path}/valid/realtime/{table}/**/*.parquet'"

    def select(self, table, columns, rest="order by snapshot_time, entity_index, row_index"):
        if not any((self.lake.path / "valid/realtime" / table).rglob("*.parquet")):
            return []
        return self.lake.duckdb.sql(f"select {columns} from {self.scan(table)} {rest}").fetchall()

    def ledger(self, columns):
        return self.lake.select("quarantine", columns, "where feed_id != 'metro' order by entry_id")

    def ticks(self, columns="status", feed="live"):
        where = f"where step = 'fetch' and feed_id = '{feed}' order by started_at, source_url"
        return self.lake.select("outcomes", columns, where)

    def listed(self, *flags, feed="live"):
        lines = self.run("snapshot", "--feed", feed, "--format", "json", *flags).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def get(self, which, feed="live"):
        path = self.lake.path.with_name("got.pb")
        self.run("snapshot", which, "--feed", feed, "-o", path)
        return path.read_bytes()


@pytest.fixture
def live(lake):
    """Whatever the test does, the lake must reconcile afterwards."""
    yield Realtime(lake)
    if lake.path.exists():
        lake.audit()
