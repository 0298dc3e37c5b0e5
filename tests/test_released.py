"""A lake that a release wrote opens whole in this version. tests/released/make.py says what is in it."""

import json
import shutil
import tarfile

import pytest

from conftest import ROOT
from exports import every_row, files_in, json_rows, rows_of
from records import CARD, KEY, Feed, ndjson, ping, tap
from released.make import SUMMER, TAPS, buses
from test_export_jsonl import assert_mirrors

RELEASES = sorted((ROOT / "tests" / "released").glob("*.tar.xz"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def old(request, lake, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    yield lake
    lake.audit()


def lines(lake, *words, **options):
    done = lake.gateline(*words, "--format", "json", env={"GATELINE_KEY": KEY}, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_every_command_reads_it(old, tmp_path):
    counts = [(line["feed_id"], line["runs"], line["quarantined"]) for line in lines(old, "audit")]
    assert [count for count in counts if count[0] != "buses"] == [
        ("bins", 3, 2),
        ("metro", 5, old.count("quarantine", "feed_id = 'metro' and scope = 'row'")),
        ("taps", 2, 2),
    ]
    entries = lines(old, "quarantine", "--feed", "taps", "--unseal")
    assert [json.loads(entry["original"]) for entry in entries] == [TAPS[0][2], TAPS[0][1]]
    assert old.gateline("unseal", entries[0]["raw_path"], env={"GATELINE_KEY": KEY}).stdout == ndjson(TAPS[0])
    assert {line["feed_id"] for line in lines(old, "status", status=None)} == {count[0] for count in counts}
    assert old.gateline("sql", "select sum(amount) as sum from fare_taps", "--format", "csv").stdout.split() == [
        "sum",
        "8.5000",
    ]

    (changes,) = lines(old, "diff", "--feed", "metro")
    assert [row["id"] for row in changes["trips"]["added"]] == ["T2"]
    old.gateline("export", "--feed", "metro", "--feed-date", "2026-03-01", "-o", "spring.zip")
    spring = files_in(tmp_path / "spring.zip")
    assert spring["notes.txt"] == b"spring\n" and b"shelter" in spring["stops.txt"]
    old.gateline("export", "--feed", "metro", "-o", "summer.zip")
    assert rows_of(files_in(tmp_path / "summer.zip")["stop_times.txt"]) == rows_of(SUMMER["stop_times.txt"].encode())
    old.gateline("export", "--format", "jsonl", "-o", "out")
    assert_mirrors(old, tmp_path / "out")
    assert len(json_rows(tmp_path / "out" / "feed_versions")) == 2


@pytest.mark.parametrize("old", RELEASES[1:], ids=lambda path: path.name, indirect=True)
def test_its_realtime_feed_goes_on(old, tmp_path):
    for tick in (1, 2):
        (tmp_path / f"{tick}.pb").write_bytes(buses(tick))
    flags = "--feed", "buses", "--kind", "gtfs-rt", "--schedule", "metro"
    taken = [lines(old, "ingest", f"{tick}.pb", *flags)[0] for tick in (1, 2)]
    assert [(line["valid"], line["duplicate"]) for line in taken] == [(0, 2), (2, 0)]
    old.gateline("snapshot", "--feed", "buses", "--from", "2026-03-02", "-o", "out")
    assert [path.read_bytes() for path in sorted((tmp_path / "out").iterdir())] == [buses(tick) for tick in range(3)]


@pytest.mark.parametrize("upkeep", ["none", "compact", "reindex"])
def test_its_feeds_go_on(old, tmp_path, upkeep):
    before = every_row(old)
    if upkeep == "compact":
        assert all(line["merged"] > 0 for line in lines(old, "compact"))
        assert every_row(old) == before
    if upkeep == "reindex":
        shutil.rmtree(old.path / "_index" / "feed_id=taps")
    taps, bins = Feed(old, "fare-taps", "taps"), Feed(old, "telemetry", "bins")
    assert bins.counts([ping(1), ping(2, lat=91), ping(5)]) == (1, 0, 2)
    assert taps.counts([tap(1, card_id=CARD), tap(2), tap(4, amount="1"), tap(5, card_id=CARD)]) == (2, 0, 2)
    taps.configure('contract.on_conflict = "latest"')
    assert sum(line["valid"] for line in taps.replay()) == 1
    assert taps.select("transaction_id, amount::double") == [
        ("T1", 2.75),
        ("T2", 3),
        ("T3", 2.75),
        ("T4", 1),
        ("T5", 2.75),
    ]
    assert taps.select("count(card_id), count(distinct card_id)") == [(2, 1)]

    assert old.ingest(SUMMER, date="2026-03-09")["status"] == "published"
    (changes,) = lines(old, "diff", "--feed", "metro")
    assert changes["trips"]["changed"] == changes["stops"]["changed"] == changes["tables"] == []
    replayed = lines(old, "replay", "--feed", "metro", "--to", "2026-03-01")
    assert [line["feed_date"] for line in replayed] == ["2026-03-01"]
