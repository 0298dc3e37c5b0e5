"""A feed of records, loaded by the real program and read by DuckDB."""

import csv
import io
import json

KEY = "5f" * 32
CARD = "4111111111111111"


def ping(number, **changes):
    clock = f"{number // 3600 % 24:02}:{number // 60 % 60:02}:{number % 60:02}"
    record = {"device_id": "bin-1", "ts": f"2026-03-02T{clock}Z", "lat": 44.5, "lon": -93.25, "fill_pct": 50} | changes
    return {name: value for name, value in record.items() if value is not ...}


def tap(number, **changes):
    return {
        "transaction_id": f"T{number}",
        "tap_timestamp": "2026-03-02T08:15:00Z",
        "device_id": "D1",
        "fare_media_type": "card",
        "amount": "2.75",
        "origin_stop_id": "S1",
    } | changes


def ndjson(records):
    return "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in records)


def table(records, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(records[0]), **({"lineterminator": "\n"} | dialect))
    writer.writeheader()
    writer.writerows(records)
    return text.getvalue()


class Feed:
    def __init__(self, lake, kind, name="feed"):
        self.lake, self.name, self.folder = lake, name, lake.path.parent
        self.use(kind)

    def use(self, kind):
        """Takes a built-in contract, a path or a schema."""
        self.kind = kind
        if isinstance(kind, dict):
            self.kind = self.folder / f"{self.name}.json"
            self.kind.write_text(json.dumps(kind))

    def configure(self, text):
        (self.folder / "gateline.toml").write_text(f'[feeds.{self.name}]\nkind = "{self.kind}"\n{text}')

    def run(self, command, *flags, env=None, **options):
        arguments = (command, "--feed", self.name, "--lake", self.lake.path, *flags)
        return self.lake.gateline(*arguments, env={"GATELINE_KEY": KEY} | (env or {}), **options)

    def write(self, source):
        """Takes records, text, bytes or a path."""
        if isinstance(source, list):
            source = ndjson(source)
        if not isinstance(source, str | bytes):
            return source
        self.lake.inputs += 1
        path = self.folder / f"input-{self.lake.inputs}"
        path.write_bytes(source.encode() if isinstance(source, str) else source)
        return path

    def lines(self, command, *flags, **options):
        return [
            json.loads(line) for line in self.run(command, "--format", "json", *flags, **options).stdout.splitlines()
        ]

    def ingest(self, source, *flags, **options):
        (line,) = self.lines("ingest", self.write(source), "--kind", self.kind, *flags, **options)
        assert line["total"] == line["valid"] + line["quarantined"] + line["duplicate"]
        return line

    def counts(self, source, *flags, **options):
        line = self.ingest(source, *flags, **options)
        return line["valid"], line["quarantined"], line["duplicate"]

    def replay(self, *flags, **options):
        return self.lines("replay", *flags, **options)

    def select(self, columns, rest="order by all", root="valid/records/*"):
        files = f"{root}/feed_id={self.name}/**/*.parquet"
        if not any(self.lake.path.glob(files)):
            return []
        self.lake.duckdb.sql("set TimeZone = 'UTC'")
        return self.lake.duckdb.sql(f"select {columns} from read_parquet('{self.lake.path}/{files}') {rest}").fetchall()

    def column(self, column, rest="order by all", **where):
        return [value for (value,) in self.select(column, rest, **where)]

    def ledger(self, *columns):
        entries = self.lines("quarantine", "--unseal")
        return [tuple(entry[name] for name in columns) if len(columns) > 1 else entry[columns[0]] for entry in entries]

    def files(self, root):
        return {path: path.read_bytes() for path in (self.lake.path / root).rglob("*") if path.is_file()}
