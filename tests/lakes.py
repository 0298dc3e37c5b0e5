"""A lake made by the real program and read by DuckDB, which knows nothing of it."""

import json
from pathlib import Path

import duckdb

from feeds import DATE, write

ROOTS = ("quarantine", "notices", "outcomes", "feed_versions", "resolutions")
# Written apart from the program's schema: (child, column, parents as table.column).
REFERENCES = [
    ("routes", "agency_id", "agency.agency_id"),
    ("trips", "route_id", "routes.route_id"),
    ("trips", "service_id", "calendar.service_id calendar_dates.service_id"),
    ("trips", "shape_id", "shapes.shape_id"),
    ("stop_times", "trip_id", "trips.trip_id"),
    ("stop_times", "stop_id", "stops.stop_id"),
    ("stop_times", "location_id", "locations.id"),
    ("stop_times", "location_group_id", "location_groups.location_group_id"),
    ("stop_times", "pickup_booking_rule_id", "booking_rules.booking_rule_id"),
    ("stops", "parent_station", "stops.stop_id"),
    ("stops", "level_id", "levels.level_id"),
    ("frequencies", "trip_id", "trips.trip_id"),
    ("transfers", "from_stop_id", "stops.stop_id"),
    ("transfers", "to_stop_id", "stops.stop_id"),
    ("transfers", "from_trip_id", "trips.trip_id"),
    ("pathways", "from_stop_id", "stops.stop_id"),
    ("pathways", "to_stop_id", "stops.stop_id"),
    ("fare_rules", "fare_id", "fare_attributes.fare_id"),
    ("fare_rules", "route_id", "routes.route_id"),
    ("fare_rules", "origin_id", "stops.zone_id"),
    ("fare_rules", "destination_id", "stops.zone_id"),
    ("fare_leg_rules", "fare_product_id", "fare_products.fare_product_id"),
    ("stop_areas", "stop_id", "stops.stop_id"),
    ("location_group_stops", "stop_id", "stops.stop_id"),
]


class Lake:
    def __init__(self, gateline, path):
        self.gateline, self.path, self.inputs = gateline, Path(path), 0
        self.duckdb = duckdb.connect(config={"threads": 1})

    def ingest(self, source, *flags, feed="metro", date=DATE, status=0, **options):
        """Takes a dict of files or a path, and returns the JSON line."""
        if isinstance(source, dict):
            self.inputs += 1
            source = write(source, self.path.with_name(f"{self.path.name}-input-{self.inputs}.zip"))
        dated = ("--feed-date", date) if date else ()
        arguments = ("ingest", source, "--feed", feed, "--lake", self.path, "--format", "json", *dated, *flags)
        line = json.loads(self.gateline(*arguments, status=status, **options).stdout)
        assert line["total"] == line["valid"] + line["quarantined"] + line["duplicate"]
        return line

    def root(self, table):
        return self.path / table if table in ROOTS else self.path / "valid" / "gtfs" / table

    def scan(self, table):
        return f"read_parquet('{self.root(table)}/**/*.parquet')"

    def select(self, table, columns, rest="order by all"):
        if not any(self.root(table).rglob("*.parquet")):
            return []
        return self.duckdb.sql(f"select {columns} from {self.scan(table)} {rest}").fetchall()

    def column(self, table, column, rest="order by source_line"):
        return [value for (value,) in self.select(table, column, rest)]

    def count(self, table, where="true"):
        return sum(self.column(table, "count(*)", f"where {where}"))

    def ledger(self):
        return self.select("quarantine", "table_name, source_line, scope, rule_id, reason_code, severity_tier")

    def dangling(self):
        found = []
        for child, column, parents in REFERENCES:
            known = [parent.split(".") for parent in parents.split()]
            values = " union ".join(f"select {c} from {self.scan(t)} where {c} is not null" for t, c in known)
            if self.count(child, f"{column} is not null and {column} not in ({values})"):
                found.append(f"{child}.{column}")
        return found

    def audit(self, status=0):
        return self.gateline("audit", "--lake", self.path, status=status).stdout

    def valid_bytes(self):
        return {path: path.read_bytes() for path in (self.path / "valid").rglob("*") if path.is_file()}
