"""One suite for every kind of store: a folder, S3 and GCS."""

import random
import zipfile

import pytest

from feeds import BASE, DATE, cells, feed, swap, write
from records import CARD, KEY, ndjson, ping, table, tap

RENAMED = feed(stops=swap("Mill Pond", "Mill Race"))
FAULTY = feed(routes=cells(2, route_color="0"), stop_times=cells(3, arrival_time="8h15"))
STOPS = f"valid/gtfs/stops/feed_id=metro/feed_date={DATE}/data.parquet"


def saved(stored, name, text):
    (stored.folder / name).write_text(text)
    return stored.folder / name


def test_a_timetable_is_published_replaced_and_audited(stored):
    first = stored.timetable(FAULTY)
    line = stored.ingest(*first)
    assert (line["status"], line["quarantined"]) == ("published", 5)
    assert stored.get(line["raw_path"]) == first[0].read_bytes()
    assert stored.ingest(*first)["status"] == "unchanged"
    assert "8h15" in stored.run("quarantine").stdout
    stored.run("validate", first[0], "--feed", "metro", "-d", DATE)
    assert stored.ingest(*stored.timetable(RENAMED))["replaced_version_id"] == line["version_id"]
    stored.run("audit")
    copy = stored.download()
    assert copy.column("stops", "stop_name")[0] == "Mill Race" and copy.count("stop_times") == 8
    assert stored.keys("_staging/") == []
    copy.audit()

    stored.put(STOPS, stored.get(STOPS)[:-1] + b"?")
    assert "has changed since it was committed" in stored.run("audit", status=1).stdout


@pytest.mark.parametrize("name", ["feed.zip", "folder"])
def test_a_timetable_is_replayed_from_the_archive(stored, name):
    source = write(feed(stop_times=cells(3, stop_id="nowhere")), stored.folder / name)
    assert stored.ingest(source, "--feed", "metro", "--feed-date", DATE, status=1)["status"] == "blocked"
    scratch = stored.folder / "scratch"
    scratch.mkdir()
    stored.run("replay", "--feed", "metro", "--from", "2020-01-01", "--publish-blocked", env={"TMPDIR": str(scratch)})
    assert stored.download("valid/gtfs/trips/").column("trips", "trip_id") == ["T2"]
    assert not any(scratch.iterdir())
    sources = stored.download("outcomes/").column("outcomes", "source_url", "where step = 'publish' order by run_id")
    assert sources[-1].startswith(f"{stored.url}raw/feed_id=metro/")


def test_records_are_loaded_once_from_files_zips_and_pipes(stored):
    flags = ("--feed", "bins", "--kind", "telemetry")
    with zipfile.ZipFile(stored.folder / "bins.zip", "w") as archive:
        archive.writestr("bins.ndjson", ndjson([*map(ping, range(50)), ping(50, fill_pct=101)]))
    line = stored.ingest("bins.zip", *flags)
    assert (line["valid"], line["quarantined"]) == (50, 1)
    line = stored.ingest("-", *flags, input=ndjson([*map(ping, range(40, 90)), ping(90, lat=99)]))
    assert (line["valid"], line["quarantined"], line["duplicate"]) == (40, 1, 10)
    stored.run("replay", "--feed", "bins", "--kind", "telemetry")
    stored.run("audit")
    files = f"{stored.download('valid/').path}/valid/records/**/*.parquet"
    assert stored.download("none/").duckdb.sql(f"select count(*), count(distinct ts) from '{files}'").fetchall() == [
        (90, 90)
    ]


def test_a_sealed_feed_stays_sealed(stored):
    source = saved(stored, "taps.csv", table([tap(number, card_id=CARD) for number in range(3)]))
    line = stored.ingest(source, "--feed", "taps", "--kind", "fare-taps", env={"GATELINE_KEY": KEY})
    assert not any(CARD.encode() in stored.get(key) for key in stored.keys(""))
    assert stored.run("unseal", line["raw_path"], env={"GATELINE_KEY": KEY}).stdout == source.read_text()


def test_a_large_input_goes_up_in_parts_and_comes_back_whole(stored):
    source = write(BASE, stored.folder / "large.zip")
    with zipfile.ZipFile(source, "a") as archive:
        archive.writestr("map.bin", random.Random(1).randbytes(17 << 20))
    line = stored.ingest(source, "--feed", "metro", "--feed-date", DATE)
    assert stored.get(line["raw_path"]) == source.read_bytes()
    stored.run("audit")


def test_where_there_is_no_lake_nothing_is_written(stored):
    assert "there is no lake at" in stored.run("audit", status=2).stderr
    assert stored.keys() == []


@pytest.mark.parametrize(
    "url, cause",
    [
        ("s3://", "a bucket's name alone"),
        ("s3://me:hunter2@transit/lake", "a bucket's name alone"),
        ("gs://transit/a/../b", "cannot have a folder '..'"),
        ("s3a://transit/lake", "s3://BUCKET/PREFIX"),
    ],
)
def test_a_mistaken_address_is_explained(gateline, url, cause):
    message = gateline("audit", "--lake", url, status=2).stderr
    assert cause in message and "hunter2" not in message
