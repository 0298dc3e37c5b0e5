"""Audit, replay, compaction and export, with each kind of commit and in each kind of store."""

import gzip
import json

from buckets import only
from exports import clock, every_row, files_in, json_rows
from feeds import BASE, feed, write
from records import KEY, ndjson, ping, table, tap
from runs import zipped
from snapshots import alert, position, snapshot, stop, update
from test_compact import compact
from test_export_jsonl import assert_mirrors

ENV = {"GATELINE_KEY": KEY}
ONLY_CARDS = 'contract.fields.fare_media_type.enum = ["card"]'


def replay(lake, *flags, **options):
    done = lake.gateline("replay", "--format", "json", *flags, env=ENV, **options)
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_runs_without_an_input_are_not_replayed_as_one(project, lake, site):
    project.configure(metro=f'url = "{site.url}/gtfs.zip"')
    site.files["/gtfs.zip"] = zipped(BASE)
    statuses = [project.one()["status"], project.one()["status"]]
    site.files["/gtfs.zip"] = zipped(feed(stops=None))
    statuses += [project.one(status=1)["status"], project.one(status=1)["status"]]
    del site.files["/gtfs.zip"]
    statuses.append(project.one(status=None)["status"])
    assert statuses == ["published", "unchanged", "blocked", "blocked", "failed"]
    compact(lake)
    assert [line["status"] for line in replay(lake, "--from", "2020-01-01", status=1)] == ["unchanged", "blocked"]


def test_a_feed_that_has_only_failed_needs_no_upkeep(project, lake, site):
    project.configure(
        'raw_retention = "1d"\nexport_jsonl = "out"', bins=f'kind = "telemetry"\nurl = "{site.url}/a.csv"'
    )
    for _ in range(2):
        assert project.one(status=None)["status"] == "failed"
    assert compact(lake)["bins"]["merged"] > 0
    assert replay(lake) == replay(lake, "--from", "2020-01-01") == []
    assert [row["success"] for row in json_rows(project.folder / "out" / "outcomes")] == [False, False]
    site.files["/a.csv"] = table([ping(1)]).encode()
    assert project.one()["valid"] == 1


def test_the_pages_of_an_api_are_replayed_unsealed_and_expired(project, lake, vendor):
    vendor.records = [tap(1), tap(2, fare_media_type="cash"), tap(3)]
    project.configure(taps=vendor.feed("cursor", ONLY_CARDS))
    raw = project.one(env=clock(-40))["raw_path"]
    vendor.meddle = lambda call: call.answer(503)
    project.one(status=3)
    vendor.behave()
    vendor.records += [tap(4), tap(5, fare_media_type="cash")]
    project.one()
    compact(lake)
    assert '"T3"' in lake.gateline("unseal", raw, env=ENV).stdout

    project.configure('raw_retention = "30d"', taps=vendor.feed("cursor"))
    assert [line["valid"] for line in replay(lake)] == [1, 1]
    assert compact(lake)["taps"]["expired"] == 1
    assert project.one()["valid"] == 0
    vendor.check(project)


def test_reconciled_days_are_audited_exported_and_left_as_they_are(lake, taps, tmp_path):
    def reconcile():
        flags = ("--settlements", "bank", "--timezone", "UTC", "--from", "2026-03-02", "--to", "2026-03-02")
        lake.gateline("reconcile", "--taps", "feed", *flags, "--format", "json", env=ENV, status=1)
        lake.gateline("export", "--format", "jsonl", "-o", "out")
        assert_mirrors(lake, tmp_path / "out")
        return taps.select("* exclude (run_id)", root="valid/fares/reconciliation")

    taps.configure(ONLY_CARDS)
    for number in range(3):
        taps.ingest([tap(number), tap(10 + number, fare_media_type="cash")])
    bank = type(taps)(lake, "settlements", "bank")
    bank.ingest([{"settlement_id": "1", "business_date": "2026-03-02", "amount": "2", "transaction_id": "T1"}])
    before = reconcile()
    fares = taps.files("valid/fares")
    compact(lake)
    assert taps.files("valid/fares") == fares
    assert reconcile() == before != []

    taps.configure("")
    assert [line["valid"] for line in taps.replay()] == [1, 1, 1]
    path, data = next(iter(taps.files("valid/fares").items()))
    path.write_bytes(data + b"x")
    assert "has changed since it was committed" in lake.audit(status=1)
    path.write_bytes(data)


def test_a_realtime_feed(lake, tmp_path):
    def ingest(*times, **options):
        for time in times:
            entities = [position("a", 40, -75, "T1", timestamp=time), position("b", 91, time % 7, timestamp=time)]
            entities += [
                update("T1", stop(1, "S1", time), stop(2, "S2", time + 60)),
                alert({"stop_id": "S1"}, text=str(time)),
            ]
            (tmp_path / f"{time}.pb").write_bytes(snapshot(time, *entities))
        return lake.gateline(
            "ingest", *(f"{time}.pb" for time in times), "--feed", "live", "--kind", "gtfs-rt", **options
        )

    noon = 1772452800
    for times in ((noon, noon + 20), (noon + 40,), (noon + 3600, noon + 5 * 86400)):
        ingest(*times)
    (audited,) = map(json.loads, lake.gateline("audit", "--format", "json").stdout.splitlines())
    assert audited["valid"] + audited["quarantined"] == 5 * 4
    before, listed = every_row(lake), lake.gateline("quarantine", "--format", "json").stdout
    assert compact(lake)["live"]["written"] == 6
    assert (every_row(lake), lake.gateline("quarantine", "--format", "json").stdout) == (before, listed)
    lake.gateline("export", "--format", "jsonl", "-o", "out")
    assert_mirrors(lake, tmp_path / "out")
    assert replay(lake, "--from", "2020-01-01") == []
    assert "gateline ingest PACK" in lake.gateline("replay", "--feed", "live", status=2).stderr

    (tmp_path / "gateline.toml").write_text('raw_retention = "3d"\nfeeds.live.kind = "gtfs-rt"')
    assert compact(lake, env=clock("2026-03-08"))["live"]["expired"] == 2
    assert "2 raw files expired" in lake.audit()
    assert "expired" in lake.gateline("snapshot", "--feed", "live", "2026-03-02T12:00:00Z", status=1).stderr
    ingest(noon + 60)
    lake.audit()

    (pack,) = lake.path.glob("raw/*/dt=2026-03-07/*")
    pack.write_bytes(pack.read_bytes()[:-1])
    next(lake.path.glob("valid/realtime/trip_updates/*/dt=2026-03-07/*")).unlink()
    problems = lake.audit(status=1)
    assert (
        f"{pack.name} has changed" in problems
        and "trip_updates: 1 entities were published, but 0 are stored" in problems
    )


def test_a_run_exports_what_it_polls(project, lake, site):
    project.configure('export_jsonl = "out"', live=f'kind = "gtfs-rt"\nurl = "{site.url}/live.pb"')
    for time in (1772452800, 1772452820):
        site.files["/live.pb"] = snapshot(time, position("a", 40, -75, timestamp=time))
        assert project.one()["valid"] == 1
    assert len(json_rows(project.folder / "out" / "vehicle_positions")) == 2
    assert_mirrors(lake, project.folder / "out")


@only("s3", "gs")
def test_a_lake_in_a_bucket(stored, tmp_path):
    (tmp_path / "gateline.toml").write_text('raw_retention = "30d"\nfeeds.bins.kind = "telemetry"')
    stored.ingest(write(BASE | {"notes.txt": "kept"}, tmp_path / "a"), "--feed", "metro", "--feed-date", "2026-03-01")
    stored.ingest(*stored.timetable(feed(shapes=None)))
    stored.run("export", "--feed", "metro", "--feed-date", "2026-03-01", "-o", "a.zip")
    assert files_in(tmp_path / "a.zip")["notes.txt"] == b"kept"
    assert "~ shapes: 4 -> 0 rows" in stored.run("diff", "--feed", "metro").stdout

    out = stored.url.removesuffix("/") + "-out"
    for number in range(3):
        (tmp_path / "pings").write_text(ndjson([ping(number), ping(number, lat=91)]))
        stored.ingest("pings", "--feed", "bins", "--kind", "telemetry")
    stored.run("export", "--format", "jsonl", "--feed", "bins", "-o", out)
    tables = ("valid/records/", "quarantine/", "outcomes/")
    before = every_row(stored.download(*tables))
    old = "raw/feed_id=bins/dt=2020-01-01/left-by-a-dead-run"
    stored.put(old, b"x")
    line = json.loads(stored.run("compact", "--feed", "bins", "--format", "json").stdout)
    assert (line["merged"], line["written"], line["expired"]) == (13, 4, 1) and old not in stored.keys("raw/")
    after = every_row(stored.download(*tables))
    assert len(after.pop("outcomes")) == len(before.pop("outcomes")) + 1 and after == before
    stored.run("audit")

    stored.run("export", "--format", "jsonl", "--feed", "bins", "-o", out)
    (name,) = stored.server.list(stored.prefix.removesuffix("/") + "-out/telemetry/")
    assert len(gzip.decompress(stored.server.get(name)).splitlines()) == 3
