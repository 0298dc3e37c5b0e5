"""Watermarks, looking back, and backfills."""

import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal

import pytest

from records import tap


def on(day, number=None, **changes):
    return tap(number or day, tap_timestamp=f"2026-03-{day:02}T08:00:00Z", **changes)


def incremental(more="", field="tap_timestamp"):
    return f'incremental = {{ field = "{field}", param = "since"{more} }}'


def spans(vendor):
    firsts = [call.params for call in vendor.requests if "cursor" not in call.params]
    vendor.requests.clear()
    return [tuple(params[name][5:13] for name in ("since", "until") if name in params) for params in firsts]


def test_a_run_looks_back_for_late_taps_and_a_tap_of_2099_hides_none(project, vendor):
    vendor.records = [on(10), tap(99, tap_timestamp="2099-01-01T00:00:00Z"), on(1), on(9)]
    project.configure(taps=vendor.feed("cursor", incremental(', lookback = "48h"')))
    assert project.one()["watermark"].startswith("2026-03-10T08:00")
    vendor.records += [on(9, 100), on(11)]
    line = project.one()
    assert (line["valid"], line["duplicate"]) == (2, 3)
    assert project.one()["status"] == "unchanged"
    assert spans(vendor) == [(), ("03-08T08",), ("03-09T08",)]
    vendor.check(project)


def archived(project):
    text = "".join(path.read_text() for path in project.lake.path.glob("raw/*/*/*"))
    return Counter(int(day) for day in re.findall(r"2026-03-(\d\d)T08", text))


def test_a_page_that_a_look_back_only_repeats_is_counted_but_not_archived_again(project, vendor):
    vendor.records = [on(day) for day in range(1, 7)]
    project.configure(taps=vendor.feed("cursor", incremental(', lookback = "99h"'), "card_data = false"))
    project.one()
    assert project.one()["duplicate"] == 5
    assert archived(project) == dict.fromkeys(range(1, 7), 1)
    vendor.records[3]["note"] = "changed"
    vendor.records.append(on(7, amount="x"))
    line = project.one()
    assert (line["total"], line["sums"]["amount"]["total"]) == (6, str(5 * Decimal(on(1)["amount"])))
    assert archived(project) == {1: 1, 2: 1, 3: 1, 4: 2, 5: 2, 6: 2, 7: 1}
    project.lake.gateline("replay", "--feed", "taps", "--rebuild")
    del vendor.records[-1]
    vendor.check(project)
    project.lake.audit()


def test_a_page_of_only_bad_records_does_not_stand_in_the_way_of_a_rebuild(project, vendor):
    vendor.records = [on(1), on(2), on(3, amount="x")]
    project.configure(taps=vendor.feed("cursor", 'checkpoint.size = "1B"', "card_data = false"))
    assert project.one()["quarantined"] == 1
    project.lake.gateline("replay", "--feed", "taps", "--rebuild")
    del vendor.records[-1]
    vendor.check(project)


def test_pages_are_archived_again_under_other_settings(project, vendor):
    vendor.records = [on(1), on(2)]
    for rate in (0.2, 0.2, 0.3):
        project.configure(taps=vendor.feed("cursor", f"max_quarantine_rate = {rate}", "card_data = false"))
        project.one()
        vendor.edit = lambda page, call: page | {"request": call.number}
    assert archived(project) == {1: 2, 2: 2}


def test_the_watermark_waits_for_the_end_of_the_list(project, vendor):
    vendor.records = [on(day) for day in range(20, 0, -3)]
    vendor.meddle = lambda call: call.number > 1 and call.answer(503)
    project.configure(taps=vendor.feed("cursor", incremental()))
    project.one(status=3)
    vendor.behave()
    assert project.one()["watermark"].startswith("2026-03-20")
    assert set(vendor.asked("since")) == {None}
    vendor.check(project)


def test_an_old_pull_is_finished_and_then_brought_up_to_date(project, vendor):
    vendor.meddle = lambda call: call.number > 1 and call.answer(503)
    project.configure(taps=vendor.feed("cursor", incremental(', end_param = "until"'), 'checkpoint.every = "1ms"'))
    project.one(status=3)
    vendor.behave()
    vendor.records.append(tap(50, tap_timestamp=vendor.requests[0].params["until"]))
    while datetime.now(UTC) <= datetime.fromisoformat(vendor.requests[0].params["until"]):
        project.one()
    project.one()
    vendor.check(project)


def test_a_backfill_goes_in_steps_resumes_and_leaves_the_watermark(project, vendor):
    vendor.records = [on(day) for day in range(1, 21)]
    settings = ', end_param = "until", start = "2026-03-19", lookback = "1h"'
    project.configure(taps=vendor.feed("cursor", incremental(settings)))
    assert project.one()["valid"] == 2
    project.configure(taps=vendor.feed("cursor", incremental(settings + ', step = "2d"'), limit=5))
    spans(vendor)
    vendor.meddle = lambda call: call.number == 2 and call.answer(404)
    days = ("--from", "2026-03-03", "--to", "2026-03-07")
    assert project.one(*days, status=3)["valid"] == 2
    assert project.one(*days)["total"] == 3
    second = ("03-05T00", "03-07T00")
    assert spans(vendor) == [("03-03T00", "03-05T00"), second, second, ("03-07T00", "03-08T00")]
    vendor.behave()
    assert project.one(*days)["duplicate"] == 5
    spans(vendor)
    project.configure(taps=vendor.feed("cursor", incremental(settings)))
    project.one()
    assert spans(vendor)[0][0] == "03-20T07"


@pytest.mark.parametrize(
    ("settings", "sent"),
    [
        ('format = "date"', "2026-02-28"),
        ('format = "epoch_millis"', "1772266500000"),
        ('format = "%d/%m/%Y %H:%M"', "28/02/2026 02:15"),
        ("exclusive = true", "2026-02-28T08:14:59Z"),
    ],
)
def test_the_time_is_sent_as_the_vendor_spells_it(project, vendor, settings, sent):
    vendor.records = [tap(1, UpdatedAt="2026-03-02 02:15:00")]
    line = f'incremental = {{ field = "updated_at", param = "after", {settings} }}'
    project.configure(taps=vendor.feed("cursor", line, 'contract.timezone = "America/Chicago"'))
    project.one()
    project.one()
    assert vendor.asked("after") == [None, sent]


def test_a_field_that_no_record_has_is_named(project, vendor):
    project.configure(taps=vendor.feed("cursor", incremental(field="updated")))
    project.one(status=2)
    assert "incremental.field" in project.done.stderr


def test_another_list_starts_from_the_beginning(project, vendor):
    for agency in "aab":
        project.configure(taps=vendor.feed("cursor", incremental(), f'params.agency = "{agency}"', limit=9))
        project.one()
    assert [since is None for since in vendor.asked("since")] == [True, False, True]
