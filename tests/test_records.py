"""The gate, the ledger, once-only delivery, replay and sealing, for records."""

import gzip
import hashlib
import hmac
import io
import json
import random
import shutil
import zipfile
from decimal import Decimal

import pyarrow.dataset
import pyarrow.parquet
import pytest

from conftest import ROOT
from feeds import add, cells, feed, swap
from records import CARD, KEY, Feed, ndjson, ping, table, tap

EVER = ("--from", "2000-01-01", "--to", "2999-01-01")
LATEST = '[feeds.feed.contract]\non_conflict = "latest"\n'


def test_five_records_give_two_valid_and_three_reasons(pings, tmp_path):
    source = ROOT / "examples" / "records" / "bins.ndjson"
    line = pings.ingest(source, "--log", "log")
    assert (line["status"], line["total"], line["valid"], line["quarantined"]) == ("published", 5, 2, 3)
    assert line["reason_codes"] == {"out_of_range": 1, "missing_field": 1, "type_error": 1}
    assert pings.select("device_id, ts::text, dt::text, source_line") == [
        ("bin-17", "2026-03-02 08:15:00+00", "2026-03-02", 1),
        ("bin-18", "2026-03-02 08:15:05+00", "2026-03-02", 2),
    ]
    lines = source.read_bytes().splitlines()
    assert pings.select("source_line, field_path, original", root="quarantine") == [
        (3, "fill_pct", lines[2]),
        (4, "ts", lines[3]),
        (5, "lat", lines[4]),
    ]
    assert (pings.lake.path / line["raw_path"]).read_bytes() == source.read_bytes()
    logged = [json.loads(each) for each in (tmp_path / "log").read_text().splitlines()]
    assert sorted((each["row_index"], each["raw_value"]) for each in logged) == [(3, "140"), (4, ""), (5, "north")]
    for each in logged:
        assert each["rule_id"] in pings.lake.gateline("explain", each["rule_id"]).stdout
    assert pyarrow.dataset.dataset(pings.lake.path / "valid/records/telemetry", partitioning="hive").count_rows() == 2

    again = pings.ingest(source)
    assert (again["status"], again["duplicate"], again["reason_codes"]) == ("unchanged", 5, {})


def test_summary_proves_the_sums(taps):
    records = [tap(1), tap(1), tap(2, amount="$1,234.50"), tap(3, device_id=""), tap(4, amount="x"), tap(1, amount=0.1)]
    sums = taps.ingest(records)["sums"]["amount"]
    assert sums == {
        "total": "1242.85",
        "valid": "1237.25",
        "quarantined": "2.85",
        "duplicate": "2.75",
        "superseded": "0.00",
        "unread_records": 1,
    }
    assert taps.column("sum(amount)") == [Decimal("1237.25")]
    assert "Sum of amount: 2.75 = 2.75 valid" in taps.run("ingest", taps.write([tap(9)]), "--kind", "fare-taps").stdout


def test_breaker_keeps_the_last_good_data_and_marks_nothing_seen(pings):
    pings.ingest([ping(0)])
    before = pings.files("valid")
    batch = [ping(n, fill_pct=140 if n <= 21 else 5) for n in range(1, 101)]
    assert pings.ingest(batch, status=1)["status"] == "blocked"
    assert pings.ingest([ping(500, lat="x")], status=1)["status"] == "blocked"
    assert pings.files("valid") == before
    assert len(pings.ledger("entry_id")) == 22
    assert pings.counts(batch, "--publish-blocked") == (79, 21, 0)
    assert pings.counts([ping(n, fill_pct=140 if n < 1020 else 5) for n in range(1000, 1100)]) == (80, 20, 0)


def test_expected_rows_hold_even_through_a_replay(taps):
    assert taps.ingest([tap(1), tap(2)], "--expect-rows", 3, "--publish-blocked", status=1)["status"] == "failed"
    taps.replay(*EVER, status=1)
    assert taps.files("valid") == {}
    assert taps.counts([tap(1), tap(2), "{"], "--expect-rows", 3) == (2, 1, 0)


def test_redelivered_taps(taps):
    first = table([tap(1), tap(2)])
    changed = tap(2, tap_timestamp="2026-03-03T09:00:00Z", amount="3.00")
    nameless = [tap(0, transaction_id="", amount=amount) for amount in ("1.00", "2.00")]
    assert taps.counts(first) == (2, 0, 0)
    second = taps.ingest(table([tap(1), changed, *nameless]))
    assert (second["duplicate"], second["reason_codes"]) == (1, {"conflict": 1, "missing_field": 2})
    assert taps.counts(first) == (0, 0, 2)
    assert taps.counts([tap(1, amount=2.750, tap_timestamp="2026-03-02T02:15:00-06:00")]) == (0, 0, 1)
    assert taps.select("transaction_id, amount") == [("T1", Decimal("2.75")), ("T2", Decimal("2.75"))]
    assert taps.ledger("original")[0] == ",".join(changed.values())


def test_window_and_second_key(taps):
    taps.ingest([tap(1, sequence=7)])
    line = taps.ingest(
        [
            tap(1, tap_timestamp="2026-04-06T23:59:59Z"),
            tap(1, tap_timestamp="2026-01-25T00:00:00Z"),
            tap(2, sequence=7),
            tap(3, sequence=6, tap_timestamp="2026-03-02T08:16:00Z", origin_stop_id="N/A"),
        ]
    )
    assert taps.ledger("source_line", "reason_code") == [(1, "conflict"), (3, "conflict")]
    assert line["rules"] == {
        "record_conflict": 2,
        "record_sequence_backwards": 1,
        "record_missing_recommended_field": 1,
    }
    assert taps.counts([tap(2, sequence=8)]) == (1, 0, 0), "a quarantined record holds no key"


@pytest.mark.parametrize(("config", "sequences"), [("", (7, 8)), (LATEST, (8, 7))])
def test_a_record_that_falls_beats_no_other(taps, config, sequences):
    taps.configure(config)
    taps.ingest([tap(1, sequence=7)])
    assert taps.counts([tap(2, sequence=sequence) for sequence in sequences]) == (1, 1, 0)
    assert taps.select("transaction_id, sequence") == [("T1", 7), ("T2", 8)]


def test_a_correction_that_leaps_leaves_the_record_before_it(pings):
    pings.configure(LATEST + "max_speed_kph = 120")
    assert pings.counts([ping(0), ping(10), ping(20), ping(10, lat=10), ping(10, lat=10), ping(30)]) == (4, 1, 1)
    assert pings.column("lat") == [44.5] * 4


def test_values_of_every_form_come_through_whole(pings):
    """Digits, a few texts and many are each packed in their own way while they wait."""
    rng = random.Random(3)
    forms = {
        "hex": lambda: rng.randbytes(5).hex(),
        "digits": lambda: str(rng.randrange(10 ** rng.randrange(1, 20))),
        "nearly": lambda: "".join(rng.choices("0123456789abcdef" * 500 + "/:`gAé", k=8)),
        "few": lambda: rng.choice(["smart_card", "cash", None]),
        "many": lambda: f"S{rng.randrange(70)}",
    }
    pings.use({"fields": [{"name": "n", "type": "integer"}, *({"name": name} for name in forms)]})
    records = [{"n": n} | {name: make() for name, make in forms.items()} for n in range(3000)]
    pings.ingest(table(records), env={"GATELINE_BLOCK_BYTES": "9000"})
    assert pings.select(", ".join(records[0])) == [tuple(record.values()) for record in records]


@pytest.mark.parametrize("loses_index", [False, True])
def test_a_correction_is_never_undone(taps, loses_index):
    taps.configure(LATEST)
    old = table([tap(1, amount="1.00"), tap(2), tap(1, amount="2.00")])
    assert taps.counts(old) == (2, 1, 0)
    line = taps.ingest([tap(1, amount="3.00", tap_timestamp="2026-03-04T00:00:00Z")])
    assert (line["valid"], line["superseded"], line["sums"]["amount"]["superseded"]) == (1, 1, "2.00")
    if loses_index:
        shutil.rmtree(taps.lake.path / "_index")
    assert taps.counts(old) == (0, 0, 3)
    taps.replay(*EVER)
    assert taps.select("transaction_id, amount") == [("T1", 3), ("T2", Decimal("2.75"))]
    rows = old.splitlines()
    assert taps.ledger("reason_code", "original") == [("superseded", rows[1]), ("superseded", rows[3])]


def test_latest_goes_by_the_version_and_keeps_the_other_rows_whole(pings):
    pings.configure(LATEST + 'version = "rev"\nfields.rev = { type = "integer" }')
    pings.ingest([ping(1, rev=5), ping(2, rev=1, battery="low", tags=[1, 2]), ping(3, rev=1)])
    assert pings.ingest([ping(1, rev=4), ping(3, rev=1, lat=1), ping(9)])["reason_codes"] == {
        "superseded": 1,
        "conflict": 1,
    }
    assert pings.ingest([ping(1, rev=6)])["superseded"] == 1
    assert pings.select("rev, extra", "order by ts") == [
        (6, None),
        (1, {"battery": "low", "tags": "[1, 2]"}),
        (1, None),
        (None, None),
    ]


def test_replay_publishes_once_and_leaves_the_ledger(pings):
    pings.ingest(table([ping(1), ping(2, fill_pct=140), ping(3, lat="north")]))
    ledger = pings.files("quarantine")
    pings.configure("[feeds.feed.contract.fields.fill_pct]\nmaximum = 150")
    assert [(line["total"], line["replayed"]) for line in pings.replay()] == [(2, 1)]
    assert [(line["total"], line["replayed"]) for line in pings.replay()] == [(1, 0)]
    assert [(line["total"], line["replayed"]) for line in pings.replay(*EVER)] == [(3, 0)]
    assert pings.replay("--to", "2000-01-01") == []
    assert pings.column("fill_pct") == [50, 140]
    assert pings.files("quarantine") == ledger
    assert pings.select("distinct entry_id, resolution", root="resolutions") == [
        ("feed:1:telemetry:3", "published"),
        ("feed:1:telemetry:4", "quarantined"),
    ]


def test_replay_of_a_blocked_or_unreadable_input_publishes_all_of_it(taps):
    taps.ingest([tap(n, tap_timestamp="2026-03-02 08:15" + "Z" * (n % 2)) for n in range(100)], status=1)
    taps.ingest(gzip.compress(table([tap(100)]).encode("utf-16")), status=1)
    taps.replay(status=1)
    taps.configure('contract = { timezone = "America/Chicago" }')
    assert [line["replayed"] for line in taps.replay()] == [100]
    assert taps.replay(*EVER, "--encoding", "utf-16", status=1)[-1]["replayed"] == 1
    assert taps.column("count(*)") == [101]
    assert len(taps.ledger("entry_id")) == 50


@pytest.mark.parametrize("loses_index", [False, True])
def test_what_a_replay_leaves_of_a_blocked_input_is_not_entered_again(pings, loses_index):
    records = [ping(1, fill_pct=140), ping(2, lat="north")]
    pings.ingest(records, status=1)
    pings.configure("contract.fields.fill_pct.maximum = 150")
    pings.replay()
    if loses_index:
        shutil.rmtree(pings.lake.path / "_index")
    assert pings.counts(records) == (0, 0, 2)


def test_an_old_record_that_now_passes_does_not_undo_a_later_one(taps):
    taps.configure(LATEST)
    taps.ingest([tap(1, amount=-1), tap(2)])
    taps.ingest([tap(1, amount=5)])
    taps.configure(LATEST + "fields.amount.minimum = -10")
    taps.replay()
    assert taps.column("amount", "where transaction_id = 'T1'") == [5]
    assert taps.column("resolution", root="resolutions") == ["superseded"]


def test_a_stricter_replay_leaves_published_records_alone(pings):
    pings.ingest(table([ping(1), ping(2, lat="x")]).encode("utf-16"), "--encoding", "utf-16")
    before = pings.files("quarantine") | pings.files("valid")
    pings.configure("contract.fields.fill_pct.maximum = 10")
    assert [(line["duplicate"], line["quarantined"]) for line in pings.replay(*EVER)] == [(1, 1)]
    assert pings.files("quarantine") | pings.files("valid") == before


def test_a_waived_constraint_is_only_recorded(pings):
    pings.configure('rules.record_out_of_range.waive = "Overfull bins are real"')
    line = pings.ingest([ping(1, fill_pct=140), ping(2, fill_pct="x")])
    assert (line["reason_codes"], line["findings"]["P2"]) == ({"type_error": 1}, 1)
    assert pings.column("fill_pct") == [140]


def test_conflicts_are_replayed_as_corrections(taps):
    taps.ingest([tap(1)])
    taps.ingest([tap(1, amount=5), tap(2)])
    taps.configure(LATEST)
    assert [(line["replayed"], line["superseded"]) for line in taps.replay()] == [(1, 1)]
    assert taps.column("amount", "where transaction_id = 'T1'") == [5]


def test_changed_columns_need_a_new_name_or_a_replay(pings):
    pings.ingest([ping(1, battery=80), ping(2, battery=70)])
    before = pings.files("valid")
    pings.configure('contract.fields.battery = { type = "date" }')
    assert "--rebuild" in pings.run("ingest", pings.write([ping(3)]), status=2).stderr
    assert "nothing was changed" in pings.run("replay", "--rebuild", status=1).stderr
    assert pings.files("valid") == before
    pings.configure('contract.fields.battery = { type = "integer" }')
    pings.replay(*EVER)
    assert pings.select("battery, extra") == [(70, None), (80, None)]
    assert pings.counts([ping(1, battery=80)]) == (0, 0, 1)
    other = Feed(pings.lake, "telemetry", "other")
    assert "its own `name`" in other.run("ingest", other.write([ping(1)]), "--kind", "telemetry", status=2).stderr


def test_replay_of_a_timetable(lake, gateline, tmp_path):
    harbour = ROOT / "examples" / "harbour"
    rule = next(
        iter(
            json.loads(gateline("ingest", harbour, "--feed", "trial", "--lake", "trial", "--format", "json").stdout)[
                "rules"
            ]
        )
    )
    (tmp_path / "gateline.toml").write_text(f"[rules.{rule}]\ntier = 'P0'\n")
    lake.ingest(harbour, date="2026-03-02", status=1)
    (tmp_path / "gateline.toml").unlink()
    gateline("replay", "--feed", "metro", status=2)
    for status in ("published", "unchanged"):
        line = json.loads(gateline("replay", *EVER, "--format", "json").stdout)
        assert (line["status"], line["feed_date"]) == (status, "2026-03-02")
    assert lake.count("trips") > 0
    assert len(list((lake.path / "raw").glob("*/*/*"))) == 1
    lake.audit()


def test_a_timetable_replay_resolves_its_entries(lake, gateline, tmp_path):
    files = feed(
        routes=cells(2, route_text_color="0"),
        stop_times=[cells(3, departure_time="08:01:00"), add("T2,09:08:00,09:08:00,S1,5,1400")],
    )
    lake.ingest(files)
    waivers = "".join(
        f"rules.{rule}.waive = 'Known'\n" for rule in ("start_and_end_range_out_of_order", "invalid_color")
    )
    (tmp_path / "gateline.toml").write_text(waivers)
    gateline("replay", *EVER)
    assert lake.select("resolutions", "entry_id, resolution, rule_id") == [
        ("metro:1:routes:2:route_text_color", "quarantined", "invalid_color"),
        ("metro:1:stop_times:10:shape_dist_traveled", "quarantined", "decreasing_or_equal_stop_time_distance"),
        *((f"metro:1:stop_times:{line}", "published", None) for line in (2, 3, 4, 5)),
        ("metro:1:trips:2", "published", None),
    ]
    lake.audit()


def test_a_timetable_is_replayed_in_its_encoding(lake, gateline, tmp_path):
    lake.ingest(feed(stops=[swap("Mill Pond", "Étang"), lambda text: text.encode("latin1")]), "--encoding", "latin1")
    (tmp_path / "gateline.toml").write_text("feeds.metro.max_quarantine_rate = 0.5")
    gateline("replay", *EVER)
    assert lake.column("stops", "stop_name")[0] == "Étang"


def test_a_replay_can_go_back_to_utf_8(pings, lake, gateline):
    lake.ingest(feed(stops=swap("Mill Pond", "Étang")), "--encoding", "latin1")
    gateline("replay", "--feed", "metro", *EVER, "--encoding", "utf-8")
    assert lake.column("stops", "stop_name")[0] == "Étang"
    pings.ingest(table([ping(1, device_id="é")]), "--encoding", "latin1")
    pings.replay("--rebuild", "--encoding", "utf-8")
    assert pings.column("device_id") == ["é"]


def test_a_leap_is_implausible_and_its_neighbours_are_not(pings):
    pings.configure("contract.max_speed_kph = 120")
    track = [ping(10 * n, lat=10 if n in (0, 5) else 44.5 + n / 1000) for n in range(9)]
    track.append(track[5])
    random.Random(1).shuffle(track)
    assert pings.ingest(track)["reason_codes"] == {"implausible": 2}
    assert pings.counts(track) == (0, 0, 10)
    assert pings.counts([ping(100, lat=20), ping(100, device_id="bin-2")]) == (1, 1, 0)
    pings.ingest([ping(0, ts="2026-06-01T00:00:00Z")])
    assert sum(line["replayed"] for line in pings.replay()) == 0
    assert pings.counts([ping(100, lat=20)]) == (0, 0, 1)
    assert pings.column("min(lat)") == [44.5]


def test_no_card_number_is_anywhere_in_the_clear(taps, tmp_path):
    records = [tap(1, card_id=CARD, note=CARD), tap(2, card_id=CARD, amount=CARD), tap(1, card_id=CARD, amount=9)]
    cut = json.dumps(tap(3, card_id=CARD, note=""))[:-6]
    text = ndjson([*records, tap(4, **{CARD: 1}), tap(5, tap_timestamp=CARD, transaction_type=CARD), cut])
    rows = table([tap(n, card_id=CARD) for n in (6, 7)]) + f"T8,{CARD}"
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        archive.writestr("taps.csv", rows)
    flags = ("--kind", "fare-taps", "--log", "log")
    runs = [
        taps.run("ingest", "-", *flags, input=text),
        taps.run("ingest", taps.write(zipped.getvalue()), *flags, "--format", "json"),
        taps.run("ingest", taps.write(f"{CARD},1\n{CARD},2\n"), *flags, status=1),
        taps.run("replay", "--log", "log"),
        taps.run("quarantine"),
        taps.run("quarantine", "--format", "json"),
        taps.run("audit"),
    ]
    found = [run.stdout + run.stderr for run in runs] + [(tmp_path / "log").read_text()]
    for path, content in taps.files("").items():
        found.append(content.decode("latin-1"))
        if path.suffix == ".parquet":
            found.append(str(pyarrow.parquet.ParquetFile(path).read().to_pylist()))
    assert not [each for each in found if CARD in each]

    token_key = hmac.digest(bytes.fromhex(KEY), b"gateline token", "sha256")
    token = hmac.new(token_key, CARD.encode(), "sha256").hexdigest()[:32]
    assert taps.column("card_id", "where card_id is not null") == [token] * 3
    assert cut in taps.ledger("original")
    raw = taps.ledger("raw_path")[0]
    assert hashlib.sha256(text.encode()).hexdigest() in raw
    assert taps.lake.gateline("unseal", raw, env={"GATELINE_KEY": KEY}).stdout == text


def test_a_token_is_the_hmac_of_a_value_of_any_length(taps):
    cards = ["7" * size for size in range(1, 140)]
    taps.ingest([tap(n, card_id=card) for n, card in enumerate(cards)])
    key = hmac.digest(bytes.fromhex(KEY), b"gateline token", "sha256")
    tokens = [hmac.new(key, card.encode(), "sha256").hexdigest()[:32] for card in cards]
    assert taps.column("card_id", "order by source_line") == tokens


def test_a_missing_or_different_key_stops_the_run_before_it_writes(taps, tmp_path):
    arguments = ("ingest", taps.write([tap(1, card_id=CARD)]), "--kind", "fare-taps")
    assert "gateline init" in taps.run(*arguments, env={"GATELINE_KEY": ""}, status=2).stderr
    assert "64 hexadecimal" in taps.run(*arguments, env={"GATELINE_KEY": "zz" * 32}, status=2).stderr
    assert not taps.lake.path.exists()
    (tmp_path / "key").write_text(KEY + "\n")
    taps.configure('key_file = "key"')
    taps.run(*arguments, env={"GATELINE_KEY": ""})
    before = taps.files("")
    assert "another key" in taps.run(*arguments, env={"GATELINE_KEY": "a0" * 32}, status=2).stderr
    taps.configure("card_data = false")
    taps.run(*arguments, status=2)
    assert taps.files("") == before


def test_a_feed_without_card_data_needs_no_key(taps):
    taps.configure("card_data = false")
    line = taps.ingest([tap(1, route="5")], env={"GATELINE_KEY": ""})
    assert (taps.lake.path / line["raw_path"]).read_text() == ndjson([tap(1, route="5")])
    assert taps.column("extra") == [{"route": "5"}]


@pytest.mark.parametrize("damage", ["raw", "repeat"])
def test_audit_finds_damage(lake, damage):
    taps = Feed(lake, "fare-taps")
    raw = lake.path / taps.ingest([tap(1)])["raw_path"]
    if damage == "raw":
        raw.write_bytes(raw.read_bytes()[:-1] + bytes([raw.read_bytes()[-1] ^ 1]))
        assert "has changed" in lake.audit(status=1)
        assert "damaged" in lake.gateline("unseal", raw, env={"GATELINE_KEY": KEY}, status=1).stderr
    else:
        (part,) = taps.files("valid")
        shutil.copy(part, part.with_name("part-00000009.parquet"))
        report = lake.audit(status=1)
        assert "1 keys are not unique" in report
        assert "is 1 rows, but 2 are stored" in report


@pytest.mark.parametrize("seed", range(4))
def test_random_deliveries_agree_with_a_model(taps, seed):
    rng, latest = random.Random(seed), seed % 2
    taps.configure("max_quarantine_rate = 1\n" + LATEST * latest)
    stored, seen = {}, set()
    for run in range(8):
        batch = [(rng.randrange(400), rng.randrange(3), rng.randrange(2, 5)) for _ in range(rng.choice([1, 30, 300]))]
        duplicates = 0
        for record in batch:
            duplicates += record in seen
            if record not in seen and (latest or record[0] not in stored):
                stored[record[0]] = record
                seen.add(record)
        records = [
            tap(n, amount=amount, tap_timestamp=f"2026-03-0{day}T08:00:00Z", run=run) for n, amount, day in batch
        ]
        text = rng.choice([ndjson, table, json.dumps])(records)
        line = taps.ingest(text, "--publish-blocked", env={"GATELINE_BLOCK_BYTES": str(rng.choice([100, 9000]))})
        assert line["duplicate"] == duplicates
    assert taps.select("transaction_id[2:]::int, amount::int, day(dt)") == sorted(stored.values())


def test_a_large_feed_finds_its_old_keys(pings):
    """Large enough to spill to disk, and for a small batch to search the index without reading it all."""
    pings.use({"fields": [{"name": "id", "type": "integer"}, {"name": "n", "type": "integer"}], "primaryKey": "id"})
    assert pings.counts("id,n\n" + "".join(f"{n % 1_500_000},1\n" for n in range(1_500_100))) == (1_500_000, 0, 100)
    probes = random.Random(5).sample(range(1_500_000), 300)
    batch = [{"id": n, "n": 1 if at else 2} for at, n in enumerate(probes)] + [{"id": -1, "n": 1}]
    assert pings.counts(batch) == (1, 1, 299)
    assert pings.select("count(*), count(distinct id)") == [(1_500_001, 1_500_001)]


def test_small_batches_do_not_pile_up_index_files(pings):
    for n in range(20):
        pings.ingest([ping(n)])
    assert len(pings.files("_index")) <= 7
    assert pings.counts([ping(n) for n in range(21)]) == (1, 0, 20)
