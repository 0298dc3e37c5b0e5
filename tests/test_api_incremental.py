"""Watermarks, looking back, and backfills."""

from datetime import UTC, datetime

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
