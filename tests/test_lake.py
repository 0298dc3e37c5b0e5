"""The layout, types and commits of the lake, and the commands that read it."""

import datetime
import decimal
import hashlib
import json
import random
import resource
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas
import polars
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from feeds import BASE, DATE, cells, feed, swap, write
from rule_cases.blocks import FARE, TRANSFER, table

RENAMED = feed(stops=swap("Mill Pond", "Mill Race"))
FAULTY = feed(routes=cells(2, route_color="0"), stop_times=cells(3, arrival_time="8h15"))


def file_of(lake, table, date=DATE):
    return lake.root(table) / "feed_id=metro" / f"feed_date={date}" / "data.parquet"


def test_types_and_extra_columns(lake):
    line = lake.ingest(feed(FARE, stop_times=cells(2, arrival_time="8:00:00", note="007", version_id="theirs")))
    columns = "arrival_time, arrival_secs, stop_headsign, extra, source_line, version_id, feed_id, feed_date"
    extra = {"note": "007", "version_id": "theirs"}
    day = datetime.date.fromisoformat(DATE)
    assert lake.select("stop_times", columns, "where source_line = 2") == [
        ("08:00:00", 28800, None, extra, 2, line["version_id"], "metro", day)
    ]
    assert lake.column("fare_attributes", "price") == [decimal.Decimal("2.50")]
    assert lake.column("calendar", "end_date") == [datetime.date(2026, 12, 31)]
    assert pq.read_schema(file_of(lake, "stop_times")).field("stop_sequence").type == pa.int32()
    assert pq.read_schema(file_of(lake, "stops")).field("stop_lat").type == pa.float64()


def test_every_reader_opens_every_table_with_its_defaults(lake):
    lake.ingest(FAULTY)
    lake.ingest(feed(TRANSFER), feed="other")
    tables = [path.name for path in (lake.path / "valid" / "gtfs").iterdir()]
    assert len(tables) == 33
    for name in [*tables, "quarantine", "notices", "outcomes", "feed_versions"]:
        root, rows = lake.root(name), lake.count(name)
        assert (
            pq.read_table(root).num_rows == len(pandas.read_parquet(root)) == polars.read_parquet(root).height == rows
        )
        files = list(root.rglob("*.parquet"))
        assert len({pq.read_schema(file) for file in files}) == 1
        keys = {part.split("=")[0] for part in files[0].relative_to(root).parts[:-1]}
        assert keys.isdisjoint(pq.read_schema(files[0]).names)


def test_pyarrow_reads_one_partition_without_opening_the_others(lake):
    for date in ("2026-03-01", "2026-03-02", "2026-03-03"):
        lake.ingest(BASE, date=date)
    for date in ("2026-03-02", "2026-03-03"):
        file_of(lake, "stop_times", date).write_bytes(b"not Parquet")
    dataset = ds.dataset(lake.root("stop_times"), partitioning="hive")
    assert dataset.to_table(filter=ds.field("feed_date") == "2026-03-01").num_rows == 8


def test_the_input_is_archived_as_it_arrived(lake, tmp_path):
    data = write(BASE, tmp_path / "feed.zip").read_bytes()
    raw = lake.path / lake.ingest(tmp_path / "feed.zip")["raw_path"]
    assert raw.read_bytes() == data and hashlib.sha256(data).hexdigest() in raw.name
    raw = lake.path / lake.ingest(write(RENAMED, tmp_path / "folder"))["raw_path"]
    assert {path.name: path.read_text() for path in raw.iterdir()} == RENAMED
    lake.audit()


def test_outcomes_have_every_step_and_table(lake):
    lake.ingest(FAULTY)
    assert lake.select("outcomes", "step, count(*)", "group by all order by all") == [
        ("fetch", 1),
        ("parse", 8),
        ("publish", 8),
        ("validate", 8),
    ]
    where = "where step = 'publish' and table_name = 'stop_times'"
    assert lake.select("outcomes", "status, total, valid, quarantined, duplicate", where) == [("published", 8, 4, 4, 0)]


def test_the_same_content_is_published_once(lake, tmp_path):
    first = lake.ingest(BASE, date="2026-01-01")
    before = lake.valid_bytes()
    assert lake.ingest(BASE, date="2026-01-01")["status"] == "unchanged"
    again = lake.ingest(write(BASE, tmp_path / "unpacked"), date=None)
    assert (again["status"], again["version_id"]) == ("unchanged", first["version_id"])
    assert lake.valid_bytes() == before and lake.count("feed_versions") == 1
    assert lake.ingest(BASE, "--country", "US", date=None)["status"] == "published"
    assert lake.ingest(BASE, date="2026-01-02")["status"] == "published"
    lake.audit()


@pytest.mark.parametrize("name", [*BASE, "notes.txt"])
def test_a_change_anywhere_is_a_new_version(lake, name):
    files = {file: text + "\n" * 300_000 for file, text in (BASE | {"notes.txt": "Spring"}).items()}
    lake.ingest(files)
    for text in ("\n" + files[name][:-1], files[name][:-2] + " \n"):
        assert lake.ingest(files | {name: text})["status"] == "published"
        assert lake.ingest(files)["status"] == "published"


def test_an_unchanged_feed_is_still_found_to_have_expired(lake):
    files = feed(feed_info=swap("2026", "2020"), calendar=swap("2026", "2020"))
    assert lake.ingest(files, date="2020-03-02")["rules"] == {}
    line = lake.ingest(files, date=None)
    assert (line["status"], line["rules"]["feed_expiration_date7_days"]) == ("unchanged", 1)
    assert lake.count("notices", "rule_id = 'expired_calendar'") == 1


def test_a_reload_replaces_its_partition_alone(lake, gateline, tmp_path):
    lake.ingest(feed(TRANSFER), date="2026-03-01")
    other = lake.valid_bytes()
    old = lake.ingest(feed(TRANSFER))
    path = write(RENAMED, tmp_path / "new.zip")
    assert (
        f"replaced version {old['version_id']}"
        in gateline("ingest", path, "--feed", "metro", "--feed-date", DATE).stdout
    )
    assert lake.column("stops", "stop_name", f"where stop_id = 'S1' and feed_date = '{DATE}'") == ["Mill Race"]
    assert lake.count("transfers", f"feed_date = '{DATE}'") == 0
    assert other.items() <= lake.valid_bytes().items()
    assert lake.count("feed_versions") == 3
    lake.audit()


def test_a_row_is_entered_in_the_ledger_once(lake):
    lake.ingest(FAULTY, date="2026-03-01")
    line = lake.ingest(
        FAULTY | {"frequencies.txt": "trip_id,start_time,end_time,headway_secs\nT1,8:00:00,9:00:00,60\n"}
    )
    assert (line["quarantined"], line["duplicate"]) == (1, 5)
    assert lake.column("quarantine", "caused_by", "where table_name = 'frequencies'") == ["metro:1:stop_times:3"]
    lake.audit()


def undo_moves(lake, old, keep):
    """Puts the lake as a run leaves it that dies after its commit, having moved only `keep` files."""
    log = lake.path / "_commits" / "feed_id=metro"
    for file in json.loads((log / "00000002.json").read_text())["files"][keep:]:
        (lake.path / file["staged"]).parent.mkdir(parents=True, exist_ok=True)
        (lake.path / file["key"]).rename(lake.path / file["staged"])
        if lake.path / file["key"] in old:
            (lake.path / file["key"]).write_bytes(old[lake.path / file["key"]])
    (log / "HEAD").write_text("1\n")


@pytest.mark.parametrize("moved", [0, 3, 30])
def test_the_next_run_finishes_a_commit(lake, moved):
    lake.ingest(BASE)
    old = lake.valid_bytes()
    lake.ingest(RENAMED)
    finished = lake.valid_bytes()
    undo_moves(lake, old, moved)
    assert lake.valid_bytes() != finished
    assert lake.ingest(RENAMED)["status"] == "unchanged"
    assert lake.valid_bytes() == finished
    lake.audit()


@pytest.mark.parametrize("dies", [False, True])
def test_a_run_that_cannot_write_changes_nothing_in_valid(lake, gateline, tmp_path, dies):
    lake.ingest(BASE)
    before = lake.valid_bytes()
    # Each file of the folder fits the limit. The ledger, which holds the rows of all three, does not.
    chance = random.Random(1)
    noise = {
        name: table("x", *(chance.randbytes(40).hex() for _ in range(200))) for name in ("areas", "levels", "networks")
    }
    path = write(feed(**noise), tmp_path / "noisy")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if dies else signal.SIG_IGN)

    arguments = ("ingest", path, "--feed", "metro", "--feed-date", DATE)
    gateline(*arguments, preexec_fn=limit_files, status=-signal.SIGXFSZ if dies else 3)
    assert lake.valid_bytes() == before
    assert lake.count("outcomes", "error_class = 'io_error'") == (0 if dies else 1)
    assert lake.ingest(path)["status"] == "published"
    assert not [file for file in (lake.path / "_staging").rglob("*") if file.is_file()]
    lake.audit()


def test_runs_that_race_publish_once(lake, tmp_path):
    path = write(BASE, tmp_path / "feed.zip")
    with ThreadPoolExecutor(4) as pool:
        statuses = sorted(line["status"] for line in pool.map(lake.ingest, [path] * 4))
    assert statuses == ["published", "unchanged", "unchanged", "unchanged"]
    lake.audit()


def rewrite(table, change):
    return lambda lake: pq.write_table(change(pq.ParquetFile(file_of(lake, table)).read()), file_of(lake, table))


def first(lake, root, pattern="*.parquet"):
    return next((lake.path / root).rglob(pattern))


@pytest.mark.parametrize(
    ("damage", "problem"),
    [
        (rewrite("stop_times", lambda rows: rows.slice(1)), "4 rows were published, but 3 are stored"),
        (rewrite("stops", lambda rows: rows.take([0, 0, 2, 3])), "1 keys are not unique"),
        (rewrite("stops", lambda rows: rows.take([0, 0, 2, 3])), "1 values of stop_id refer to nothing"),
        (rewrite("stop_times", lambda rows: rows.take([1, 0, 2, 3])), "sequence numbers do not rise"),
        (lambda lake: file_of(lake, "trips").unlink(), "is missing"),
        (lambda lake: file_of(lake, "trips").write_bytes(b"PAR1"), "has changed"),
        (
            lambda lake: shutil.copy(file_of(lake, "trips"), file_of(lake, "trips").with_stem("copy")),
            "belongs to no commit",
        ),
        (lambda lake: first(lake, "quarantine").unlink(), "but the ledger has 0"),
        (lambda lake: first(lake, "raw", "*.zip").write_bytes(b"PK"), "SHA-256 differs"),
    ],
)
def test_audit_finds_damage(lake, damage, problem):
    lake.ingest(FAULTY)
    assert "reconciles" in lake.audit()
    damage(lake)
    assert problem in lake.audit(status=1)


def test_quarantine_lists_and_filters(lake, gateline):
    lake.ingest(FAULTY)
    lake.ingest(feed(stop_times=cells(3, stop_id="S9")), feed="other", status=1)

    def listed(*flags):
        return [json.loads(line) for line in gateline("quarantine", "--format", "json", *flags).stdout.splitlines()]

    filters = [
        "",
        "--feed metro",
        "--tier P0",
        "--scope cell",
        "--table trips",
        "--reason dependent",
        "--to 2020-01-01",
        "--limit 3",
    ]
    assert [len(listed(*flags.split())) for flags in filters] == [11, 6, 5, 1, 2, 8, 0, 3]
    (entry,) = listed("--rule", "invalid_time", "--reason", "bad_timestamp")
    assert (entry["original"], entry["field_path"]) == ("T1,8h15,08:02:00,S2,2,500", "arrival_time")
    assert "arrival_time is '8h15'" in gateline("quarantine").stdout


def test_a_lake_of_a_later_format_is_refused(lake, gateline):
    lake.ingest(BASE)
    (lake.path / "lake.json").write_text((lake.path / "lake.json").read_text().replace("1", "99"))
    assert "99" in gateline("audit", status=2).stderr
