"""Merging small files and expiring raw ones changes no row, and no other command's result."""

import json
import random
import shutil
import subprocess
import zlib

import pytest

from conftest import PROGRAM
from exports import clock, every_row, files_in
from feeds import BASE, cells, feed, swap
from records import ping, tap

LATEST = 'contract = { on_conflict = "latest" }\n'


def compact(lake, *flags, **options):
    done = lake.gateline("compact", "--format", "json", *flags, **options)
    return {line["feed_id"]: line for line in map(json.loads, done.stdout.splitlines())}


def names(lake, root):
    return sorted(path.name for path in (lake.path / root).rglob("*") if path.is_file())


def test_merges_each_partition_and_keeps_every_row_in_order(lake, pings):
    for number in range(5):
        pings.ingest(
            [ping(number, note="n" * number), ping(number, ts=f"2026-03-03T00:00:0{number}Z"), ping(number, lat=91)]
        )
        lake.ingest(feed(routes=cells(2, route_color=number)), date=f"2026-03-0{number + 1}")
    before, listed = every_row(lake), lake.gateline("quarantine", "--format", "json").stdout
    files = names(lake, "")
    planned = compact(lake, "--dry-run")
    assert names(lake, "") == files

    done = compact(lake)
    assert done == {name: line | {"dry_run": False} for name, line in planned.items()}
    assert (done["feed"]["merged"], done["feed"]["written"], done["metro"]["written"]) == (25, 5, 3)
    assert names(lake, "valid/records") == ["part-00000001-00000005.parquet"] * 2
    assert every_row(lake) == before
    assert lake.gateline("quarantine", "--format", "json").stdout == listed
    assert "-> " in lake.gateline("diff", "--feed", "metro").stdout

    files = names(lake, "")
    assert lake.gateline("compact").stdout == "feed: nothing was changed\nmetro: nothing was changed\n"
    assert names(lake, "") == files


@pytest.mark.parametrize("seed", range(2))
def test_a_compacted_feed_goes_on_like_one_that_is_not(lake, taps, seed):
    chance = random.Random(seed)
    twin = type(taps)(lake, "fare-taps", "twin")

    def configure(media):
        settings = (
            f'kind = "fare-taps"\ncontract.on_conflict = "latest"\ncontract.fields.fare_media_type.enum = {media}\n'
        )
        (taps.folder / "gateline.toml").write_text(f"[feeds.feed]\n{settings}[feeds.twin]\n{settings}")

    def both(act):
        results = [act(each) for each in (taps, twin)]
        assert results[0] == results[1]

    def record():
        number = chance.randrange(25)
        when, media = f"2026-03-0{number % 2 + 1}T08:00:00Z", chance.choice(["card"] * 6 + ["cash"])
        return tap(number, tap_timestamp=when, amount=chance.choice("123"), fare_media_type=media)

    configure(["card"])
    for step in range(7):
        path = taps.write([record() for _ in range(8)])
        both(lambda each, path=path: each.counts(path))
        if step == 4:
            configure(["card", "cash"])
        if chance.random() < 0.6:
            compact(lake, "--feed", "feed")
        if chance.random() < 0.3:
            shutil.rmtree(lake.path / "_index")
        if step in (2, 5):
            both(lambda each: [(line["valid"], line["quarantined"], line["duplicate"]) for line in each.replay()])
    compact(lake, "--feed", "feed")
    both(lambda each: each.select("transaction_id, amount, fare_media_type, source_line"))
    both(lambda each: sorted(each.ledger("reason_code", "source_line", "original")))
    both(lambda each: [line["valid"] for line in each.replay("--rebuild")])


def test_large_parts_with_columns_that_come_and_go(lake, pings):
    types = {"id": "integer", "text": "string", "real": "number", "flag": "boolean", "day": "date"}
    pings.use({"name": "things", "fields": [{"name": name, "type": type} for name, type in types.items()]})
    for part in range(4):
        rows = f"""select range as id, if({part} in (1, 3) and id % 3 > 0, md5(id::text), null) as text,
            if({part} = 0, id / 7, null) as real, if(id % 5 > 0, id % 2 = 0, null) as flag, '2026-03-02' as day,
            if({part} = 2 and id % 9 = 0, id, null) as other from range({part * 400_000}, {(part + 1) * 400_000})"""
        lake.duckdb.sql(f"copy ({rows}) to '{pings.folder}/part.csv'")
        pings.ingest(pings.folder / "part.csv")
    digest = "count(*), sum(hash(id, text, real, flag, day, extra, source_line, source_offset, run_id))"
    before = pings.select(digest)
    compact(lake)
    assert names(lake, "valid") == ["part-00000001-00000004.parquet"]
    assert pings.select(digest) == before

    # Its row groups are deflated apart, and make one gzip stream.
    lake.gateline("export", "--format", "jsonl", "--table", "things", "-o", "out")
    (path,) = pings.folder.rglob("*.gz")
    text = zlib.decompress(path.read_bytes(), wbits=31)
    assert text.count(b"\n") == 1_600_000 and text[text.rindex(b"\n{") :].startswith(b'\n{"id":1599999,')


def test_no_reader_ever_finds_a_row_twice(lake, pings):
    for number in range(3):
        pings.ingest([ping(number, ts=f"2026-03-{day:02}T00:00:0{number}Z") for day in range(1, 29)])
    partitions = list(lake.path.glob("valid/records/*/*/*"))
    with subprocess.Popen([PROGRAM, "compact", "--lake", lake.path], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            for partition in partitions:
                # A merged file never goes, so a part that is there after it is there with it.
                if (partition / "part-00000001-00000003.parquet").exists():
                    assert len(list(partition.iterdir())) == 1
    assert process.returncode == 0 and pings.column("count(*)") == [84]


@pytest.mark.parametrize("removed", [0, 1])
def test_a_compaction_that_dies_after_its_commit_is_finished(lake, pings, removed):
    pings.ingest([ping(1)])
    pings.ingest([ping(2)])
    before, old = every_row(lake), pings.files("valid")
    compact(lake)
    commits = lake.path / "_commits/feed_id=feed"
    for file in json.loads((commits / "00000003.json").read_text())["files"]:
        (lake.path / file["key"]).rename(lake.path / file["staged"])
    for path, data in sorted(old.items())[removed:]:
        path.write_bytes(data)
    (commits / "HEAD").write_text("2\n")
    lake.audit()
    assert every_row(lake) == before


@pytest.mark.parametrize("harm", ["changed", "stranger"])
def test_a_file_that_audit_would_report_is_not_merged(lake, pings, harm):
    for number in range(3):
        pings.ingest([ping(number, ts=f"2026-03-0{day}T00:00:0{number}Z") for day in (1, 2)[: 2 - number % 2]])
    first, third = sorted(lake.path.glob("valid/records/*/*/dt=2026-03-02/*"))
    victim = third if harm == "changed" else third.with_name("part-00000002.parquet")
    original = third.read_bytes()
    victim.write_bytes(first.read_bytes())
    (problem,) = compact(lake, status=1)["feed"]["problems"]
    assert victim.name in problem and victim.name in lake.audit(status=1)
    assert len(list(lake.path.glob("valid/records/*/*/dt=2026-03-01/*"))) == 1
    victim.unlink()
    third.write_bytes(original)


def test_raw_files_are_kept_unless_the_feed_says_otherwise(lake, pings):
    for number, age in enumerate((40, 32, 29, 0)):
        pings.ingest([ping(number)], env=clock(-age))
    assert compact(lake)["feed"]["expired"] == 0
    (pings.folder / "gateline.toml").write_text('raw_retention = "1d"\nfeeds.feed.raw_retention = "forever"')
    assert compact(lake)["feed"]["expired"] == 0
    (pings.folder / "gateline.toml").write_text('raw_retention = "1d"\n[feeds.another]')
    assert compact(lake)["feed"]["expired"] == 0

    pings.configure('raw_retention = "30d"')
    raws = pings.files("raw")
    assert compact(lake, "--dry-run")["feed"]["expired"] == 2 and pings.files("raw") == raws
    line = compact(lake)["feed"]
    gone = sorted(raws)[:2]
    assert sorted(pings.files("raw")) == sorted(raws)[2:]
    assert (line["expired"], line["expired_bytes"]) == (2, sum(len(raws[path]) for path in gone))
    recorded = lake.column("outcomes", "raw_path", "where step = 'expire' order by all")
    assert [lake.path / key for key in recorded] == gone
    assert pings.column("count(*)") == [4]
    assert "2 raw files expired" in lake.audit()

    # One that goes in any other way is still missed.
    kept = sorted(raws)[2]
    kept.unlink()
    assert "is missing" in lake.audit(status=1)
    kept.write_bytes(raws[kept])


@pytest.mark.parametrize("period", ['"0d"', '"6m"', "30"])
def test_a_period_that_may_be_a_slip_is_refused(lake, pings, period):
    pings.ingest([ping(1)], env=clock(-40))
    pings.configure(f"raw_retention = {period}")
    assert "gateline.toml:3: raw_retention" in lake.gateline("compact", status=2).stderr
    pings.configure("")


def test_commands_say_when_an_input_has_expired(lake, taps):
    taps.configure(LATEST + 'raw_retention = "30d"')
    raw = taps.ingest([tap(1), tap(2, amount=-1)], env=clock(-40))["raw_path"]
    compact(lake)
    assert "has expired" in taps.run("replay").stderr
    assert "nothing was changed" in taps.run("replay", "--rebuild", status=2).stderr
    assert "has expired" in lake.gateline("unseal", raw, status=1).stderr

    assert taps.counts([tap(1, amount=3), tap(2, amount=-1)]) == (1, 0, 1)
    (bad, _), (old, message) = taps.ledger("original", "message")
    assert json.loads(bad) == tap(2, amount=-1)
    assert json.loads(old)["amount"] == 2.75 and "expired" in message
    assert taps.column("amount") == [3]


def test_a_timetable_keeps_the_inputs_that_are_in_use(lake, tmp_path):
    def ingest(day, start, end, **more):
        files = feed(calendar=swap("20260101,20261231", f"{start},{end}")) | {"notes.txt": day}
        return lake.ingest(files, date=day, env=clock(day), **more)["raw_path"]

    ingest("2026-01-05", 20260101, 20260228)
    kept = [ingest("2026-01-06", 20260101, 20260831), ingest("2026-01-07", 20260901, 20261231)]
    kept.append(lake.ingest(feed(stops=None), env=clock("2026-01-08"), status=1)["raw_path"])
    (tmp_path / "gateline.toml").write_text('[feeds.metro]\nraw_retention = "30d"')
    assert compact(lake, env=clock("2026-06-01"))["metro"]["expired"] == 1
    assert names(lake, "raw") == [key.rpartition("/")[2] for key in kept]
    lake.audit()

    assert lake.gateline("export", "-o", "new.zip", "--date", "2026-06-01").stderr == ""
    assert files_in(tmp_path / "new.zip")["notes.txt"] == b"2026-01-06"
    assert "has expired" in lake.gateline("export", "-o", "old.zip", "--feed-date", "2026-01-05").stderr
    assert files_in(tmp_path / "old.zip").keys() == BASE.keys()
    assert "1 input could not be replayed" in lake.gateline("replay", "--to", "2026-01-06").stderr
