"""Paging, and that no partial pull passes for a whole one."""

import gzip
import json

import pytest

from records import KEY, tap
from vendor import PAGING, some_taps

TOTAL = 'total = "/total"'
EACH_PAGE = 'checkpoint = { size = "1B" }'


def ids(project):
    return project.stored("transaction_id", "fare_taps")


@pytest.mark.parametrize("style", PAGING)
@pytest.mark.parametrize("paging", ["", TOTAL])
def test_a_server_that_caps_the_page_size_gives_every_record_once(project, vendor, style, paging):
    vendor.cap = 2
    project.configure(taps=vendor.feed(style, limit=5, paging=paging))
    line = project.one()
    assert (line["status"], line["total"], line["valid"]) == ("published", 7, 7)
    assert line["requests"] == len(vendor.requests) == len(project.fetches("taps")) - 1
    vendor.check(project)


@pytest.mark.parametrize("style", ["offset", "page"])
@pytest.mark.parametrize(("count", "cap"), [(0, 2), (1, 2), (4, 2), (3, 1)])
def test_lists_that_end_on_an_edge(project, vendor, style, count, cap):
    vendor.records, vendor.cap = some_taps(count), cap
    project.configure(taps=vendor.feed(style, limit=5))
    line = project.one()
    assert (line["total"], line["valid"]) == (count, count)


def test_pages_numbered_from_zero_and_a_404_past_the_last(project, vendor):
    vendor.records, vendor.first_page = some_taps(4), 0
    vendor.edit = lambda page, call: page | {"pages": 2}
    vendor.meddle = lambda call: call.params["page"] == "2" and call.answer(404)
    project.configure(taps=vendor.feed('type = "page", param = "page", first = 0, total_pages = "/pages"'))
    project.one()
    vendor.check(project)


def test_a_bare_array_with_the_cursor_and_total_in_headers(project, vendor):
    def bare(call):
        page = call.page()
        call.send_json(page["transactions"], X_Next=page["next_cursor"] or "", X_Total=page["total"])

    vendor.meddle = bare
    paging = 'type = "cursor", param = "cursor", next_header = "X-Next", total_header = "X-Total"'
    project.configure(taps=vendor.feed(paging).replace('records = "/transactions"', ""))
    project.one()
    vendor.check(project)


@pytest.mark.parametrize("key", ["body", "form"])
def test_a_post_carries_the_paging_in_its_body(project, vendor, key):
    project.configure(taps=vendor.feed("offset", f'{key} = {{ agency = "a&b" }}', "params = { v = 2 }"))
    project.one()
    vendor.check(project)
    assert {(call.command, call.path, call.params["agency"]) for call in vendor.requests} == {
        ("POST", "/taps?v=2", "a&b")
    }


def test_a_compressed_page_is_held_to_the_size_limit_once_decoded(project, vendor):
    body = gzip.compress(json.dumps({"transactions": vendor.records}).encode() + b" " * 100_000)
    vendor.meddle = lambda call: call.answer(200, body, Content_Encoding="gzip")
    project.configure(taps=vendor.feed("cursor", 'max_size = "50KB"'))
    project.one(status=1)
    assert project.fetches("taps") == [("failed", 200, "too_large")]
    project.configure(taps=vendor.feed())
    project.one()
    vendor.check(project)


def test_a_cursor_stays_text(project, vendor):
    odd = "a+b/c=&limit=1#é %41"
    vendor.meddle = lambda call: call.send_json(
        {"transactions": [tap(call.number)], "next_cursor": odd if call.number == 1 else None}
    )
    project.configure(taps=vendor.feed())
    project.one()
    assert vendor.requests[1].params == {"limit": "2", "cursor": odd}


BAD_BODIES = {
    "empty": b"",
    "html": b"<html><body>Please sign in</body></html>",
    "cut off": b'{"transactions": [{"transaction_id": "T3"}, {"transac',
    "cut off behind the records": b'{"transactions": [], "next_cursor": "c',
    "no records": b'{"message": "try later"}',
    "an error": b'{"transactions": [], "error": {"code": 7}}',
    "no success": b'{"transactions": null, "success": false}',
    "more, but not where": b'{"transactions": [], "has_more": true}',
}


@pytest.mark.parametrize("body", BAD_BODIES)
def test_a_bad_200_is_retried_and_then_stops_the_run_at_a_checkpoint(project, vendor, body):
    vendor.meddle = lambda call: call.params.get("cursor") == "c2" and call.answer(200, BAD_BODIES[body])
    project.configure(taps=vendor.feed())
    line = project.one(status=3)
    assert (line["status"], line["valid"]) == ("failed", 2)
    assert "page 2" in project.done.stderr
    assert project.fetches("taps").count(("failed", 200, "bad_response")) == 3

    vendor.behave()
    assert project.one()["total"] == 5
    assert vendor.asked("cursor") == [None, "c2", "c2", "c2", "c2", "c4", "c6"]
    vendor.check(project)


@pytest.mark.parametrize("style", ["offset", "page", "cursor"])
def test_a_list_that_ends_before_its_total_is_a_failure(project, vendor, style):
    vendor.edit = lambda page, call: page | {"total": 9}
    project.configure(taps=vendor.feed(style, paging=TOTAL))
    assert project.one(status=3)["valid"] == 7
    assert "7 of the 9 records" in project.done.stderr


@pytest.mark.parametrize("style", ["offset", "page"])
def test_a_total_that_is_too_low_hides_nothing(project, vendor, style):
    vendor.edit = lambda page, call: page | {"total": len(page["transactions"])}
    project.configure(taps=vendor.feed(style, paging=TOTAL))
    project.one()
    vendor.check(project)


SHIFTS = {
    "the first goes last": lambda rows: rows.append(rows.pop(0)),
    "the last goes first": lambda rows: rows.insert(0, rows.pop()),
    "one comes in front": lambda rows: rows.insert(0, tap(0)),
    "the first goes": lambda rows: rows.pop(0),
}


@pytest.mark.parametrize("style", ["offset", "page"])
@pytest.mark.parametrize(
    ("shift", "paging"), list(zip([*SHIFTS, "one comes in front"], [TOTAL, TOTAL, TOTAL, "", ""], strict=True))
)
def test_a_list_that_shifts_once_is_read_again(project, vendor, style, shift, paging):
    vendor.records = some_taps(6)
    everything = {row["transaction_id"] for row in vendor.records}
    vendor.meddle = lambda call: call.number == 2 and SHIFTS[shift](vendor.records)
    project.configure(taps=vendor.feed(style, paging=paging))
    assert "read again" in project.one()["summary"]
    assert ids(project) == sorted(everything | {row["transaction_id"] for row in vendor.records})


@pytest.mark.parametrize("style", ["offset", "page"])
def test_a_list_that_keeps_shifting_is_reported(project, vendor, style):
    vendor.meddle = lambda call: SHIFTS["the first goes last"](vendor.records)
    project.configure(taps=vendor.feed(style, limit=3, paging=TOTAL))
    project.one(status=3)
    assert "incomplete" in project.done.stderr
    vendor.behave()
    project.one()
    vendor.check(project)


def test_a_list_that_keeps_growing_at_its_front_can_be_finished(project, vendor):
    vendor.meddle = lambda call: vendor.records.insert(0, tap(100 + call.number))
    project.configure(taps=vendor.feed("offset", limit=5, paging=TOTAL))
    project.one()
    assert {f"T{number}" for number in range(1, 8)} <= set(ids(project))


def test_a_feed_without_paging_does_not_pass_a_page_off_as_the_list(project, vendor):
    vendor.edit = lambda page, call: {name: page[name] for name in ("transactions", "total")}
    project.configure(taps=vendor.feed(""))
    project.one()
    vendor.cap = 2
    project.one(status=2)
    assert "more pages at /total" in project.done.stderr


def test_a_server_that_ignores_the_offset_is_reported(project, vendor):
    project.configure(taps=vendor.feed('type = "offset", param = "skip"'))
    project.one(status=3)
    assert "same records for any skip" in project.done.stderr


def on_last(**changes):
    return lambda page, call: page["next_cursor"] is None and page | changes


def test_has_more_ends_a_list_whose_last_page_has_a_cursor(project, vendor):
    vendor.edit = on_last(has_more=False, next_cursor="c99")
    project.configure(taps=vendor.feed())
    project.one()
    assert len(vendor.requests) == 4


def test_a_repeated_cursor_is_the_end_only_if_it_brings_nothing(project, vendor):
    vendor.edit = on_last(next_cursor="c6")
    project.configure(taps=vendor.feed())
    project.one(status=3)
    assert "repeated a cursor" in project.done.stderr
    vendor.check(project)
    vendor.edit = on_last(next_cursor="c7")
    assert "repeated its cursor" in project.one()["summary"]


def test_an_empty_middle_page_and_a_null_last_one(project, vendor):
    pages = [(vendor.records[:3], "a"), ([], "b"), (vendor.records[3:], "c"), (None, None)]
    vendor.meddle = lambda call: call.send_json(dict(zip(["transactions", "next_cursor"], pages.pop(0), strict=True)))
    project.configure(taps=vendor.feed())
    project.one()
    assert not pages
    vendor.check(project)


@pytest.mark.parametrize("status", [410, 500])
def test_a_cursor_that_has_expired_starts_the_list_again(project, vendor, status):
    vendor.meddle = lambda call: call.number > 1 and call.answer(503)
    project.configure(taps=vendor.feed())
    project.one(status=3)
    known = len(vendor.requests)
    vendor.meddle = lambda call: None not in vendor.asked("cursor")[known:] and call.answer(status)
    for expected in [0] if status == 410 else [3, 3, 0]:
        project.one(status=expected)
    vendor.check(project)


@pytest.mark.parametrize(
    ("old", "new", "advice"),
    [
        ('"/transactions"', '"/data"', 'Did you mean records = "/transactions"?'),
        ('"/next_cursor"', '"/cursor"', "more pages at /next_cursor"),
        ('"/next_cursor"', '"/links"', "must name a string or a number"),
        ("limit = 2", 'limit = 2, total = "/count"', "paging.total"),
        ("paging =", "params = { limit = 2 }\n#", "the feed has no paging"),
    ],
)
def test_a_config_that_does_not_fit_the_answer_is_named(project, vendor, old, new, advice):
    project.configure(taps=vendor.feed().replace(old, new))
    project.one(status=2)
    assert advice in project.done.stderr
    assert len(vendor.requests) == 1


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ('paging = { type = "page", param = "p" }', "first = 1"),
        ('paging = { type = "cursor", param = "c" }', 'next = "/next_cursor"'),
        ('paging = { type = "offset", param = "o", limt = 5 }', "Did you mean limit?"),
        ('paging = { type = "offset", param = "o", limit = 5 }', "both or neither"),
        ('records = "$.data"', "JSON Pointer"),
        ('incremental = { field = "f", param = "p", step = "1d" }', "needs an end_param"),
        ('incremental = { field = "f", param = "p", format = "%FT%T.%fZ" }', "fraction of a second"),
        ('auth = { type = "bearer", token = "hunter2" }', "token_env"),
        ('params = { api_key = "hunter2" }\nrecords = "/a"', "never written here"),
    ],
)
def test_a_config_mistake_has_its_line(gateline, tmp_path, line, advice):
    (tmp_path / "gateline.toml").write_text(f'[feeds.a]\nkind = "telemetry"\nurl = "http://127.0.0.1:1/"\n{line}\n')
    message = gateline("run", status=2).stderr
    assert advice in message and "gateline.toml:4" in message and "hunter2" not in message


def test_pages_are_archived_as_they_came_and_can_be_replayed(project, vendor):
    vendor.indent, bodies = 2, []
    vendor.records[3]["fare_media_type"] = "token"
    vendor.edit = lambda page, call: bodies.append(json.dumps(page, indent=2))
    project.configure(taps=vendor.feed("offset", 'contract.fields.fare_media_type.enum = ["card"]', limit=3))
    line = project.one()
    assert (line["total"], line["valid"], line["quarantined"]) == (7, 6, 1)

    def gateline(*arguments):
        return project.lake.gateline(*arguments, env={"GATELINE_KEY": KEY}).stdout

    raw = gateline("unseal", line["raw_path"])
    assert all(body in raw for body in bodies[:3])
    entry = json.loads(gateline("quarantine", "--unseal", "--format", "json"))
    assert json.loads(entry["original"]) == vendor.records[3] and entry["original"] in bodies[1]
    project.configure(taps=vendor.feed("offset"))
    gateline("replay")
    vendor.check(project)


def test_a_bad_record_costs_only_itself(project, vendor):
    good = [json.dumps(row).encode() for row in vendor.records]
    bad = [b"null", b"[1]", good[0].replace(b"T1", b"T\xe9"), good[0].replace(b"T1", b"T\t"), b'{"amount": NaN}']
    vendor.meddle = lambda call: call.answer(200, b'\xef\xbb\xbf{"transactions": [%s]}' % b", ".join(bad + good))
    project.configure(taps=vendor.feed())
    assert project.one()["quarantined"] == len(bad)
    vendor.check(project)


def test_a_lone_bad_record_in_the_last_batch_does_not_block(project, vendor):
    vendor.records[-1]["amount"] = "-1"
    project.configure(taps=vendor.feed("cursor", EACH_PAGE))
    line = project.one()
    assert (line["status"], line["valid"], line["quarantined"]) == ("published", 6, 1)


def test_a_blocked_batch_moves_no_cursor(project, vendor):
    vendor.records = some_taps(400)
    vendor.edit = lambda page, call: call.start == 100 and page | {"transactions": [{"id": n} for n in range(100)]}
    project.configure(taps=vendor.feed("cursor", EACH_PAGE, limit=100))
    assert project.one(status=1)["status"] == "blocked"
    assert len(ids(project)) == 100
    vendor.behave()
    assert project.one()["total"] == 300
    vendor.check(project)


@pytest.mark.parametrize(("held", "status"), [(1500, 3), (500, 0)])
def test_a_total_that_is_capped_at_a_round_number_is_no_whole_list(project, vendor, held, status):
    stated = min(held, 1000)
    vendor.records = some_taps(held)
    vendor.edit = lambda page, call: page | {"total": stated}
    vendor.meddle = lambda call: int(call.params["page"]) * 500 > stated and call.answer(400)
    project.configure(taps=vendor.feed("page", limit=500, paging='total = "/total"'))
    assert ("caps its lists" in project.one(status=status).get("error", "")) == bool(status)
