"""`gateline reconcile`, and both fare commands as steps of `gateline run`."""

import csv
import random
from collections import Counter
from decimal import Decimal

import pytest

from agency import Agency, at, mount, settlement, tap
from buckets import only
from conftest import PROGRAM
from exports import clock
from feeds import DATE, feed, swap
from records import CARD, KEY, ndjson, table
from runs import Project, zipped
from watching import metrics

TUESDAY = "2026-03-03"
CAUSES = [
    "other_day",
    "in_transit",
    "overdue",
    "settled_late",
    "amount_differs",
    "only_theirs",
    "duplicate_reference",
    "total_differs",
]


@pytest.fixture
def agency(lake):
    yield Agency(lake)
    lake.audit()


def figures(lines, *names):
    return [
        tuple(line[name] for name in names or ("business_date", "currency", "ours", "theirs", "variance"))
        for line in lines
    ]


def test_taps_less_refunds_balance_by_local_day_and_currency(agency):
    agency.taps.ingest(
        [
            *(tap(f"T{n}", "23:59:59", amount="0.10", currency="USD") for n in range(3)),
            tap("refund", "12:00:00", amount="0.10", currency="usd", transaction_type="refund"),
            tap("free", "12:00:00", amount="0", currency="USD"),
            tap("canadian", "00:00:00", amount="3.1234", currency="CAD"),
            tap("next", at("00:00:00", TUESDAY), currency="USD"),
        ]
    )
    agency.settlements.ingest(
        [
            *(settlement(f"T{n}", "0.1", currency="USD") for n in range(3)),
            settlement("refund", "-0.10", currency="USD"),
            settlement("canadian", "3.1234", currency="CAD"),
            settlement("next", day=TUESDAY, currency="USD"),
        ]
    )
    lines = agency.reconcile(last=TUESDAY)
    assert figures(lines) == [
        (DATE, "CAD", "3.1234", "3.1234", "0.00"),
        (DATE, "USD", "0.20", "0.20", "0.00"),
        (TUESDAY, "USD", "2.75", "2.75", "0.00"),
    ]
    assert figures(lines, "status", "taps", "matched", "refunds")[1] == ("balanced", 5, 5, "0.10")
    stored = agency.taps.select("business_date::text, currency, ours, theirs", root="valid/fares/reconciliation")
    assert stored == [
        (day, currency, Decimal(ours), Decimal(theirs)) for day, currency, ours, theirs, _ in figures(lines)
    ]
    assert agency.items() == []

    assert figures(agency.reconcile(zone="UTC", status=1), "variance", "other_day")[1] == ("-0.30", "-0.30")
    assert agency.reconcile("--allow-other-day", zone="UTC")[1]["status"] == "balanced"


def test_planted_errors_are_each_found_and_classed(agency, tmp_path):
    taps = {f"T{n}": tap(f"T{n}", "12:00:00") for n in range(200)}
    theirs = {name: settlement(name) for name in taps}
    del taps["T1"], theirs["T2"]
    theirs["again"] = settlement("T3", settlement_id="again")
    theirs["T4"]["amount"] = "2.74"
    theirs["T5"]["amount"], theirs["T6"]["amount"] = "3.75", "1.75"
    taps["T7"]["transaction_type"] = "refund"
    theirs["T7"] = settlement("T7", "-2.75", "2026-03-12")
    agency.taps.ingest(table([each | {"transaction_type": each.get("transaction_type")} for each in taps.values()]))
    agency.settlements.ingest(list(theirs.values()))

    (line,) = agency.reconcile("--open-items", tmp_path / "items.csv", status=1)
    expected = [
        ("T1", "only_theirs", "-2.75"),
        ("T2", "overdue", "2.75"),
        ("T3", "duplicate_reference", "-2.75"),
        ("T4", "amount_differs", "0.01"),
        ("T5", "amount_differs", "-1.00"),
        ("T6", "amount_differs", "1.00"),
        ("T7", "settled_late", "-2.75"),
    ]
    assert agency.items() == expected
    assert figures([line], "variance", "unexplained", "open_items") == [("-5.49", "13.01", 7)]

    items = list(csv.DictReader((tmp_path / "items.csv").read_text().splitlines()))
    assert sorted(figures(items, "transaction_id", "class", "variance")) == expected
    for item in items:
        for side, source in ("ours", agency.taps), ("theirs", agency.settlements):
            if item[side]:
                key = {"GATELINE_KEY": KEY}
                raw = agency.lake.gateline("unseal", item[f"{side}_raw_path"], env=key).stdout.splitlines()
                assert f"feed_id={source.name}/" in item[f"{side}_raw_path"]
                assert item["transaction_id"] in raw[int(item[f"{side}_line"]) - 1]
    assert figures(line["sources"], "side", "records", "amount") == [
        ("ours", 199, line["ours"]),
        ("theirs", 199, line["theirs"]),
    ]
    text = agency.command("reconcile", "--settlements", "vendor", "--timezone", "UTC", status=1).stdout
    assert "T4: ours 2.75, theirs 2.74" in text


def test_two_errors_that_cancel_still_fail(agency):
    agency.taps.ingest([tap("A", "12:00:00"), tap("B", "12:00:00")])
    agency.settlements.ingest([settlement("A", "2.76"), settlement("B", "2.74")])
    assert figures(agency.reconcile(status=1), "variance", "status") == [("0.00", "variance")]
    agency.reconcile("--tolerance", "0.0199", status=1)
    agency.reconcile("--tolerance", "0.02")


def test_a_refund_is_taken_off_however_the_contract_lets_it_be_written(agency):
    agency.taps.configure(
        '[feeds.taps.contract.fields]\ntransaction_type = { enum = ["SALE", "Refund"] }\namount = { minimum = -9 }'
    )
    written = {"A": ("SALE", "9"), "B": ("Refund", "1"), "C": ("Refund", "-2"), "D": ("SALE", "-4")}
    agency.taps.ingest([tap(n, "12:00:00", transaction_type=kind, amount=paid) for n, (kind, paid) in written.items()])
    agency.settlements.ingest([settlement(None, "2")])
    assert figures(agency.reconcile(), "ours", "refunds") == [("2.00", "7.00")]
    agency.lake.ingest(feed())
    agency.align()
    assert agency.aligned("transaction_type, amount") == {
        "A": ("fare", 9),
        "B": ("refund", 1),
        "C": ("refund", 2),
        "D": ("refund", 4),
    }


def test_a_day_with_one_side_alone_takes_the_currency_of_the_days_around(agency):
    saturday = "2026-02-28"
    agency.taps.ingest([tap("A", at("12:00:00", saturday))])
    agency.settlements.ingest([settlement("A", currency="USD")])
    for day in saturday, DATE:
        assert figures(agency.reconcile("--allow-other-day", first=day), "currency", "status") == [("USD", "balanced")]


def test_a_free_ride_is_matched_beside_a_total(agency):
    agency.taps.ingest([tap("paid", "12:00:00"), tap("free", "12:00:00", amount="0")])
    agency.settlements.ingest([settlement(None)])
    assert figures(agency.reconcile(), "taps", "matched") == [(2, 1)]


def test_a_tap_is_in_transit_until_the_lag_has_passed(agency):
    agency.taps.ingest([tap("A", "12:00:00"), tap("B", "12:00:00")])
    agency.settlements.ingest([settlement("A")])
    assert figures(agency.reconcile("--as-of", "2026-03-05"), "status", "in_transit") == [("in_transit", "2.75")]
    agency.reconcile("--as-of", "2026-03-06", status=1)
    assert agency.items() == [("B", "overdue", "2.75")]
    agency.reconcile("--as-of", "2026-03-06", "--lag", 4)
    agency.settlements.ingest([settlement("B")])
    assert figures(agency.reconcile(), "status") == [("balanced",)]
    assert agency.items() == []


def test_totals_over_a_long_day_that_starts_at_three(agency):
    sunday = "2026-11-01"
    times = [
        at("03:00:00", "2026-10-31", "-04:00"),
        at("01:30:00", sunday, "-04:00"),
        at("02:59:59", sunday),
        at("03:00:00", sunday),
    ]
    agency.taps.ingest([tap(f"T{n}", when) for n, when in enumerate(times)])
    agency.settlements.ingest(
        [settlement(None, "8.25", "2026-10-31", currency="USD"), settlement(None, "2.74", sunday, currency="USD")]
    )
    lines = agency.reconcile("--day-starts", "03:00", first="2026-10-01", last="9999-12-31", status=1)
    assert figures(lines) == [("2026-10-31", "USD", "8.25", "8.25", "0.00"), (sunday, "USD", "2.75", "2.74", "0.01")]
    assert agency.items() == [(None, "total_differs", "0.01")]


@pytest.mark.parametrize("spell", [list, lambda records: "Export\n" + table(records, delimiter=";")])
def test_money_in_quarantine_is_shown_beside_the_variance(agency, spell):
    taps = [tap(f"T{n}", "12:00:00", card_id=CARD) for n in range(5)]
    taps[0] |= {"device_id": "", "amount": "4.00"}
    taps[1] |= {"tap_timestamp": "2026-03-02 12:00:00"}
    agency.taps.ingest(spell(taps))
    agency.settlements.ingest(
        [*(settlement(each["transaction_id"], each["amount"]) for each in taps), settlement("X", "two")]
    )
    names = "variance", "quarantined_ours", "quarantined_theirs", "quarantined_records"
    assert figures(agency.reconcile(status=1), *names) == [("-6.75", "6.75", "0.00", 3)]
    assert [entry for _, entry in agency.items("transaction_id, quarantine_entry_id")] == agency.taps.ledger("entry_id")
    assert figures(agency.reconcile(key="", status=1), *names) == [("-6.75", None, None, 3)]

    agency.taps.configure('[feeds.taps.contract]\ntimezone = "America/New_York"')
    agency.taps.replay()
    assert figures(agency.reconcile(status=1), *names) == [("-4.00", "4.00", "0.00", 2)]


def test_an_undated_record_goes_with_the_rest_of_its_file_when_that_is_replayed(agency):
    local = [tap(f"T{n}", "12:00:00") | {"tap_timestamp": f"{DATE} 12:00:00"} for n in range(2)]
    agency.taps.ingest([*local, tap("undated", "12:00:00") | {"tap_timestamp": "soon"}], status=1)
    agency.taps.configure('[feeds.taps.contract]\ntimezone = "America/New_York"')
    agency.taps.replay()
    agency.settlements.ingest([settlement(None, "5.50")])
    assert figures(agency.reconcile(), "quarantined_ours", "quarantined_records") == [("2.75", 1)]


def test_money_in_quarantine_is_unknown_once_its_input_has_expired(agency):
    agency.taps.configure('raw_retention = "1d"')
    agency.taps.ingest([tap("A", "12:00:00"), tap("B", "12:00:00", device="")], env=clock(-3))
    agency.settlements.ingest([settlement("A")])
    agency.taps.run("compact")
    assert figures(agency.reconcile(), "quarantined_ours", "quarantined_records") == [(None, 1)]


def test_a_card_number_that_is_read_as_cents_stays_sealed(agency):
    agency.taps.configure("[feeds.taps.contract.fields]\namount = { implied_decimals = 2 }")
    slipped = tap("B", "12:00:00", device="", amount="4222222222222")
    agency.taps.ingest([tap("A", "12:00:00", amount="275"), slipped])
    agency.settlements.ingest([settlement("A")])
    assert figures(agency.reconcile(), "quarantined_ours", "quarantined_records") == [("0.00", 1)]


def test_a_card_number_that_slipped_in_a_bad_record_stays_sealed(agency):
    short_card = "30569309025904"
    slipped = [tap("B", "12:00:00", device="", currency=CARD), tap("C", "12:00:00", device="", amount=short_card)]
    agency.taps.ingest([tap("A", "12:00:00"), *slipped])
    agency.settlements.ingest([settlement("A")])
    assert figures(agency.reconcile(), "currency", "quarantined_ours", "quarantined_records") == [(None, "2.75", 2)]


def test_figures_keep_their_sources_through_compaction(agency):
    for name in "ABC":
        agency.taps.ingest([tap(name, "12:00:00"), tap(f"bad-{name}", "12:00:00", device="")])
    agency.settlements.ingest([settlement("A")])
    before = figures(agency.reconcile(status=1), "sources", "quarantined_ours"), agency.items("*")
    agency.taps.run("compact")
    assert len(agency.taps.files("valid/records/fare_taps")) == 1
    assert (figures(agency.reconcile(status=1), "sources", "quarantined_ours"), agency.items("*")) == before


def test_open_items_hold_no_formula(agency, tmp_path):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", 'a;=cmd|"x"', "a,b", "plain-1"]
    agency.taps.ingest([tap("A", "12:00:00")])
    agency.settlements.ingest([settlement(name) for name in ["A", *names]])
    agency.reconcile("--open-items", "items.csv", status=1)
    with open(tmp_path / "items.csv", newline="") as file:
        items = list(csv.DictReader(file))
    assert {item["transaction_id"] for item in items} == {
        "'=1+1",
        "'+1",
        "'-1",
        "'@SUM(A1)",
        'a;\'=cmd|"x"',
        "a,b",
        "plain-1",
    }
    assert {item["variance"] for item in items} == {"-2.75"}


@pytest.mark.parametrize("seed", range(3))
def test_random_books_add_up_and_do_not_depend_on_the_period(agency, seed):
    chance = random.Random(seed)
    days = [f"2026-03-0{day}" for day in range(1, 8)]
    taps, theirs, sums, wrong = [], [], Counter(), set()
    for number in range(2000):
        name, day, currency = f"T{number}", chance.choice(days), chance.choice(["USD", "EUR"])
        amount = Decimal(chance.randrange(-200, 900) or 1) / 100
        settled = [(day, amount)] * chance.choices([1, 0, 2], [30, 1, 1])[0]
        settled = [
            (chance.choice(days) if chance.random() < 0.05 else d, a + (chance.random() < 0.05)) for d, a in settled
        ]
        tapped = [(day, amount)] * (chance.random() < 0.97)
        if [each for each in settled if each[1]] != tapped:
            wrong.add(name)
        if tapped:
            kind = "refund" if amount < 0 else "fare"
            taps.append(
                tap(name, at("22:00:00", day), amount=str(abs(amount)), currency=currency, transaction_type=kind)
            )
            sums[day, currency] += amount
        for copy, (when, paid) in enumerate(settled):
            theirs.append(settlement(name, str(paid), when, currency=currency, settlement_id=f"{name}/{copy}"))
            sums[when, currency] -= paid
    agency.taps.ingest(taps)
    agency.settlements.ingest(theirs)

    lines = agency.reconcile(first=days[0], last=days[-1], status=1)
    assert {(line["business_date"], line["currency"]): Decimal(line["variance"]) for line in lines} == sums
    assert all(sum(Decimal(line[cause]) for cause in CAUSES) == Decimal(line["variance"]) for line in lines)
    items = agency.items("*")
    assert {item[3] for item in items} == wrong
    for day in days:
        agency.reconcile(first=day, status=1)
    assert agency.items("*") == items


def test_mistakes_are_named(agency):
    agency.taps.ingest([tap("A", "12:00:00")])
    agency.settlements.ingest([settlement("A")])
    for flags, message in {
        ("--settlements", "vendor"): "--timezone",
        ("--settlements", "vendor", "--timezone", "Mars/Olympus"): "is not a time zone",
        ("--settlements", "taps", "--timezone", "UTC"): "not of the kind settlements",
        ("--settlements", "vendor", "--timezone", "UTC", "--tolerance", "1,5"): "an amount such as 0.05",
        ("--settlements", "vendor", "--timezone", "UTC", "--open-items", "no/such/folder.csv"): "no/such/folder.csv",
    }.items():
        assert message in agency.command("reconcile", *flags, status=2).stderr
    assert not (agency.lake.path / "valid" / "fares").exists()


def test_the_steps_of_a_run_redo_what_has_changed(agency):
    project = Project(agency.lake, PROGRAM)
    project.configure(
        metro='path = "metro.zip"',
        devices='kind = "devices"\npath = "devices/*"',
        vendor='kind = "settlements"\npath = "vendor/*"',
        taps="""kind = "fare-taps"\npath = "taps/*"
            align = { schedule = "metro", devices = "devices", window = "60s" }
            reconcile = { settlements = "vendor", timezone = "America/New_York", open_items = "items.csv" }""",
    )
    project.drop("metro.zip", zipped(feed()))
    project.drop("devices/1", [mount("D1", vehicle_id="bus-1")])
    project.drop("taps/1", [tap("A", "08:00:00", origin_stop_id="S1"), tap("B", at("08:00:00", "2026-06-01"), "gate")])
    project.drop("vendor/1", [settlement("A")])

    def steps(*arguments, status=0):
        lines = project.run(*arguments, status=status)
        return lines["taps:align"]["status"], lines["taps:reconcile"]["status"]

    assert steps(status=1) == ("published", "blocked")
    assert agency.aligned("method") == {"A": "schedule", "B": "unmatched"}
    assert ",overdue,B," in (project.folder / "items.csv").read_text()
    metrics = (agency.lake.path / "gateline.prom").read_text()
    assert "tap_match_ratio{" in metrics
    assert "revenue_variance{" in metrics
    assert steps(status=1) == ("unchanged", "blocked")

    march = agency.taps.files(f"valid/fares/aligned_taps/feed_id=taps/service_date={DATE}")
    project.drop("vendor/2", [settlement("B", day="2026-06-01")])
    project.drop("devices/2", [mount("gate", "2026-05-01", stop_id="S3")])
    assert steps() == ("published", "published")
    assert agency.aligned("method") == {"A": "schedule", "B": "stop"}
    assert agency.taps.files(f"valid/fares/aligned_taps/feed_id=taps/service_date={DATE}") == march
    assert steps() == ("unchanged", "unchanged")
    assert steps("--from", DATE, "--to", DATE) == ("published", "published")

    agency.lake.ingest(feed(trips=swap("T1", "NEW"), stop_times=swap("T1", "NEW")), date="2026-02-01")
    agency.command("align", "--changed", first=None)
    assert agency.aligned("trip_id")["A"] == "NEW"


def test_a_step_lists_every_open_item_whatever_it_redid(agency, tmp_path):
    def listed(status):
        agency.reconcile("--changed", "--open-items", "items.csv", first=None, status=status)
        with open(tmp_path / "items.csv", newline="") as file:
            return [item["transaction_id"] for item in csv.DictReader(file)]

    agency.taps.ingest([tap("A", "12:00:00"), tap("B", "12:00:00")])
    agency.settlements.ingest([settlement("A")])
    assert listed(1) == ["B"]
    agency.settlements.ingest([settlement("C", day="2026-06-01")])
    assert listed(1) == ["B", "C"]
    (tmp_path / "items.csv").unlink()
    assert listed(1) == ["B", "C"]


def test_metrics_forget_a_day_that_was_corrected_and_pass_over_the_future(agency):
    agency.lake.ingest(feed())
    agency.settlements.configure('[feeds.vendor.contract]\non_conflict = "latest"')
    agency.taps.ingest([tap("A", "08:00:00", origin_stop_id="S1"), tap("B", at("08:00:00", "2099-01-01"))])
    agency.settlements.ingest([settlement("A", day=TUESDAY, settlement_id="S")])
    agency.reconcile("--changed", first=None, status=1)
    agency.settlements.ingest([settlement("A", settlement_id="S")])
    agency.reconcile("--changed", first=None)
    agency.align("--changed", first=None)
    exported = metrics(agency.lake)
    assert [exported(name) for name in ("unreconciled_days", "revenue_variance", "tap_match_ratio")] == [0, 0, 1]


@only("s3", "gs")
def test_both_commands_work_in_a_bucket(stored, tmp_path):
    key = {"GATELINE_KEY": KEY}
    stored.ingest(*stored.timetable(feed()))
    taps = [tap("A", "08:00:00", origin_stop_id="S1"), tap("B", "08:00:00", device="")]
    for name, kind, records in (
        ("taps", "fare-taps", taps),
        ("vendor", "settlements", [settlement("A"), settlement("B")]),
    ):
        (tmp_path / name).write_text(ndjson(records))
        stored.ingest(name, "--feed", name, "--kind", kind, env=key)
    common = "--taps", "taps", "--from", DATE, "--to", DATE
    for _ in range(2):
        stored.run("align", *common, "--schedule", "metro")
    done = stored.run("reconcile", *common, "--settlements", "vendor", "--timezone", "UTC", env=key, status=1)
    assert "2.75 in 1 tap" in done.stdout
    copy = Agency(stored.download("valid/fares/"))
    assert (copy.aligned("trip_id"), copy.items()) == ({"A": "T1"}, [("B", "only_theirs", "-2.75")])
