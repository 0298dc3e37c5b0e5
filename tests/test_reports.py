"""What `validate` and `explain` show to people and to programs."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from feeds import DATE, add, cells, feed, row, write
from pages import Page, in_chromium

BAD_COLOUR = {"routes": cells(2, route_text_color="0")}
UNKNOWN_STOP = {"stop_times": cells(3, stop_id="S9")}
STRAY_STOP = {"stops": add("S5,Lost Lane,0.0,0.0")}
NOT_ON_THE_FOURTH = "service_id,date,exception_type\nWK,20260304,2\n"
DOMAINS = ["referential", "temporal", "spatial", "format"]


def bad_urls(count):
    """Extra stops, each with a stop_url that is not one."""
    lines = (f"X{at},Extra Stop,{40.1 + at / 1000:.3f},-75.0,nowhere" for at in range(count))
    return {"stops": [cells(2, stop_url=""), add(*lines)]}


@pytest.fixture
def validate(gateline, tmp_path):
    """Validate a feed, with its reports in tmp_path/out, and return what is printed."""

    def run(files, *flags, status=0, name="feed.zip"):
        write(files, tmp_path / name)
        return gateline("validate", name, "-d", DATE, "-o", "out", *flags, status=status, cwd=tmp_path).stdout

    return run


@pytest.fixture
def report(validate):
    return lambda files, *flags, status=0: json.loads(validate(files, "--format", "json", *flags, status=status))


@pytest.fixture
def page(validate, tmp_path):
    def run(files, *flags, status=0):
        validate(files, *flags, status=status)
        return (tmp_path / "out/report.html").read_text()

    return run


@pytest.fixture
def waiver(tmp_path):
    (tmp_path / "waiver.toml").write_text('[rules.invalid_color]\nwaive = "The vendor knows"\n')
    return ["--config", "waiver.toml"]


def notice(report, code):
    (found,) = (entry for entry in report["notices"] if entry["code"] == code)
    return found


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


# The terminal.


def test_summary_answers_at_a_glance(validate):
    text = validate(feed(BAD_COLOUR))
    assert text.startswith(
        """\
feed.zip: may be promoted (1 cell set aside)
  Alder Valley Transit, 2 trips, 2026-01-01 to 2026-12-31
  Validated for 2026-03-02.
  The full report is out/report.html

  Findings      referential  temporal  spatial  format
  P0 blocking             0         0        0       0
  P1 contained            0         0        0       1
  P2 advisory             0         0        0       0

  Rows          total  valid  quarantined  duplicate  cells set aside
  routes.txt        1      1            0          0                1
  all 8 tables     22     22            0          0                1

P1 invalid_color (1 finding)
  The value is not a colour of six hexadecimal digits.
  --> routes.txt:2
  2 | R1,A,1,Orchard Line,3,003366,0
    |                              ^ route_text_color
  fix:  Write six digits"""
    )


def test_summary_of_a_blocked_feed_leads_with_the_cause(validate):
    text = validate(feed(BAD_COLOUR, UNKNOWN_STOP), status=1)
    assert text.startswith("feed.zip: blocked (1 P0 finding)\n")
    assert text.index("P0 foreign_key_violation") < text.index("P1 invalid_color")


@pytest.mark.parametrize(
    ("name", "columns"), [('"Orchard, Mill"', 15), ("Öresund", 7), ("東京線", 6), ("Very Long " * 30 + "Line", None)]
)
def test_marker_stands_under_its_cell(validate, name, columns):
    lines = validate(feed(routes=cells(2, route_long_name=name, route_color="red"))).splitlines()
    marker = next(line for line in lines if "^^^ route_color" in line)
    excerpt = lines[lines.index(marker) - 1]
    assert len(excerpt) <= 101
    assert marker.index("^") == (len("  2 | R1,A,1,,3,") + columns if columns else excerpt.index("red,"))


def test_summary_spells_out_control_characters(validate):
    text = validate(feed(agency=cells(2, agency_name="Alder\x1b[2J Valley"), routes=cells(2, route_color="a\x1b[0mb")))
    assert "\x1b" not in text
    assert "a\\x1B[0mb" in text


def test_checks_that_could_not_run_are_listed(validate, tmp_path):
    text = validate(feed(stop_times=None), status=1)
    assert "stop_times.txt" in text.split("Not checked")[1]
    not_run = json.loads((tmp_path / "out/report.json").read_text())["notRun"]
    assert any(entry["code"] == "unused_trip" and "stop_times.txt" in entry["reason"] for entry in not_run)
    assert "unused_trip" in (tmp_path / "out/report.html").read_text()


# report.json and its companions.


def test_report_has_the_canonical_summary(gateline, tmp_path):
    path = write(feed(), tmp_path / "my feed.zip")
    gateline("-i", str(path), "-o", str(tmp_path), "-d", DATE, "-c", "us")
    summary = json.loads((tmp_path / "report.json").read_text())["summary"]
    assert " ".join(summary) == (
        "validatorVersion validatedAt gtfsInput threads outputDirectory systemErrorsReportName validationReportName "
        "htmlReportName countryCode dateForValidation feedInfo agencies files validationTimeSeconds "
        "memoryUsageRecords counts gtfsFeatures"
    )
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(Z|[+-]\d\d:\d\d)", summary["validatedAt"])
    assert (summary["gtfsInput"], summary["countryCode"], summary["dateForValidation"]) == (path.as_uri(), "US", DATE)
    assert summary["feedInfo"] == {
        "publisherName": "Alder Valley Transit",
        "publisherUrl": "https://example.org/data",
        "feedLanguage": "English",
        "feedStartDate": "2026-01-01",
        "feedEndDate": "2026-12-31",
        "feedEmail": "data@example.org",
        "feedServiceWindowStart": "2026-01-01",
        "feedServiceWindowEnd": "2026-12-31",
    }
    agency = {"name": "Alder Valley Transit", "url": "https://example.org/", "timezone": "America/New_York"}
    assert summary["agencies"] == [agency | {"phone": "", "email": ""}]
    assert summary["files"] == sorted(feed())
    assert summary["counts"] == {"Shapes": 1, "Stops": 4, "Routes": 1, "Trips": 2, "Agencies": 1, "Blocks": 0}
    assert summary["gtfsFeatures"] == ["Shapes", "Feed Information", "Route Colors", "Headsigns"]
    assert json.loads((tmp_path / "system_errors.json").read_text()) == {"notices": []}


def test_counts_are_of_distinct_ids(report):
    files = feed(
        agency=cells(2, agency_id=""),
        routes=cells(2, agency_id=""),
        stops=add("S1,Mill Pond,40.0000,-75.0000"),
        trips=[cells(2, block_id="B"), cells(3, block_id="B")],
        shapes=add("SH2,40.0,-75.0,1,0", "SH1,40.0136,-75.0,5,1510", "SH2,40.1,-75.0,2,9"),
    )
    counts = report(files)["summary"]["counts"]
    assert counts == {"Shapes": 2, "Stops": 4, "Routes": 1, "Trips": 2, "Agencies": 0, "Blocks": 1}


@pytest.mark.parametrize(
    ("edits", "gained"),
    [
        ({"trips": cells(2, bikes_allowed=0)}, {"Bike Allowed"}),
        ({"trips": cells(2, bikes_allowed="")}, set()),
        ({"stop_times": cells(9, continuous_drop_off=1)}, {"Continuous Stops"}),
        ({"levels": "level_id,level_index\n"}, set()),
        ({"levels": "level_id,level_index\nL1,0\n"}, {"Levels"}),
        ({"fare_media": "fare_media_id,fare_media_type\nM,0\n"}, set()),
        (
            {
                "fare_media": "fare_media_id,fare_media_type\nM,0\n",
                "fare_products": "fare_product_id,fare_media_id,amount,currency\nP,M,2.00,USD\n",
            },
            {"Fare Media", "Fare Products"},
        ),
        (
            {"stop_times": row(trip_id="T2", stop_sequence=5, location_id="Z")},
            {"Zone-Based Demand Responsive Services", "Predefined Routes with Deviation"},
        ),
    ],
)
def test_features(report, edits, gained):
    def features(files):
        return set(report(files, "--fail-on", "never")["summary"]["gtfsFeatures"])

    assert features(feed(edits)) - features(feed()) == gained


def test_summary_of_a_real_feed_is_the_canonical_validators(gateline, shared):
    printed = gateline("validate", str(shared / "gtfs/lane-2023.zip"), "-d", "2023-05-15", "--format", "json").stdout
    summary = json.loads(printed)["summary"]
    assert summary["counts"] == {
        "Shapes": 186,
        "Stops": 1187,
        "Routes": 28,
        "Trips": 5092,
        "Agencies": 1,
        "Blocks": 211,
    }
    assert summary["gtfsFeatures"] == ["Shapes", "Fares V1", "Headsigns", "Location Types"]
    assert list(summary["feedInfo"].values()) == ["", "", "", "", "2023-05-14", "2023-09-09"]


def test_a_code_has_one_entry_whatever_its_tables_and_tiers(report):
    found = report(feed(UNKNOWN_STOP, stops=cells(2, parent_station="P9")), status=1)
    codes = [entry["code"] for entry in found["notices"]]
    assert codes == sorted(set(codes))
    entry = notice(found, "foreign_key_violation")
    assert [sample["fieldValue"] for sample in entry.pop("sampleNotices")] == ["S9", "P9"]
    assert entry == {
        "code": "foreign_key_violation",
        "severity": "ERROR",
        "totalNotices": 2,
        "tier": "P0",
        "domain": "referential",
        "ours": False,
        "waived": False,
    }
    assert found["verdict"] == "blocked"
    assert list(found["matrix"]["P0"]) == DOMAINS
    assert [found["matrix"][tier]["referential"] for tier in ("P0", "P1")] == [1, 1]
    assert found["tables"]["stop_times"] == {
        "total": 8,
        "valid": 4,
        "quarantined": 4,
        "duplicate": 0,
        "cells": 0,
        "reasonCodes": {"broken_reference": 1, "dependent": 3},
    }


def test_samples_are_capped_but_totals_are_not(report):
    entry = notice(report(feed(bad_urls(1200), routes=cells(2, route_url="nowhere"))), "invalid_url")
    assert (entry["totalNotices"], len(entry["sampleNotices"])) == (1201, 1000)


def test_a_waived_finding_stays_on_record(report, validate, page, waiver):
    entry = notice(report(feed(BAD_COLOUR), *waiver), "invalid_color")
    assert (entry["tier"], entry["waived"], entry["waiverReason"]) == ("P2", True, "The vendor knows")
    assert "waived: The vendor knows" in validate(feed(BAD_COLOUR), *waiver)
    assert "The vendor knows" in page(feed(BAD_COLOUR), *waiver)
    (result,) = json.loads(validate(feed(BAD_COLOUR), "--format", "sarif", *waiver))["runs"][0]["results"]
    assert result["suppressions"] == [{"kind": "external", "justification": "The vendor knows"}]


def test_an_unreadable_input_still_gets_its_reports(gateline, tmp_path):
    (tmp_path / "feed.zip").write_text("<!doctype html><title>Not found</title>")
    gateline("-i", "feed.zip", "-o", ".", status=255, cwd=tmp_path)
    found = json.loads((tmp_path / "report.json").read_text())
    assert (list(found["summary"])[-1], found["verdict"]) == ("dateForValidation", "unreadable")
    (error,) = json.loads((tmp_path / "system_errors.json").read_text())["notices"]
    assert (error["code"], list(error["sampleNotices"][0])) == ("i_o_error", ["exception", "message"])
    assert "cannot be read" in (tmp_path / "report.html").read_text()


def test_pretty_and_stdout(gateline, tmp_path):
    flags = ["-i", str(write(feed(), tmp_path / "feed")), "-d", DATE, "--stdout"]
    compact = gateline(*flags).stdout
    assert compact.count("\n") == 1
    assert "outputDirectory" not in json.loads(compact)["summary"]
    assert gateline(*flags, "-p").stdout.startswith('{\n  "summary": {\n')


def test_notice_schema(gateline, tmp_path):
    gateline("-n", "-o", str(tmp_path))
    entry = json.loads((tmp_path / "notice_schema.json").read_text())["invalid_color"]
    assert (entry["code"], entry["severityLevel"]) == ("invalid_color", "ERROR")
    assert set(entry["properties"]) == {"filename", "csvRowNumber", "fieldName", "fieldValue"}


# Lines and SARIF.


def test_ndjson_has_a_line_for_each_finding(validate):
    lines = json_lines(validate(feed(bad_urls(3)), "--format", "ndjson"))
    urls = [line for line in lines if line["rule_id"] == "invalid_url"]
    assert [(line["file"], line["row_index"], line["field"]) for line in urls] == [
        ("stops.txt", at, "stop_url") for at in (6, 7, 8)
    ]
    assert (urls[0]["severity_tier"], urls[0]["raw_value"], urls[0]["sample"]["csvRowNumber"]) == ("P1", "nowhere", 6)


def test_log_line(validate, tmp_path):
    validate(feed(BAD_COLOUR), "--log", "log.ndjson")
    (line,) = json_lines((tmp_path / "log.ndjson").read_text())
    assert " ".join(line) == "timestamp level feed_id domain severity_tier rule_id file row_index raw_value message"
    assert list(line.values())[3:-1] == ["format", "P1", "invalid_color", "routes.txt", 2, "0"]


@pytest.mark.parametrize(("findings", "counts"), [(1000, []), (1001, [1001])])
def test_log_is_capped_for_each_rule(validate, tmp_path, findings, counts):
    validate(feed(bad_urls(findings - 1), routes=cells(2, route_url="nowhere")), "--log", "log.ndjson")
    lines = [line for line in json_lines((tmp_path / "log.ndjson").read_text()) if line["rule_id"] == "invalid_url"]
    assert all(line["row_index"] for line in lines[:1000])
    assert [line["count"] for line in lines[1000:]] == counts


def test_sarif(validate):
    files = feed(UNKNOWN_STOP, routes=cells(2, route_color="{0}"), feed_info=None)
    document = json.loads(validate(files, "--format", "sarif", status=1, name="my feed #1"))
    assert document["version"] == "2.1.0"
    (run,) = document["runs"]
    rules = run["tool"]["driver"]["rules"]
    assert all(rules[result["ruleIndex"]]["id"] == result["ruleId"] for result in run["results"])
    results = {result["ruleId"]: result for result in run["results"]}
    levels = {"foreign_key_violation": "error", "invalid_color": "warning", "missing_recommended_file": "note"}
    assert {code: results[code]["level"] for code in levels} == levels
    place = results["invalid_color"]["locations"][0]["physicalLocation"]
    assert place["artifactLocation"]["uri"] == "my%20feed%20%231/routes.txt"
    assert place["region"]["startLine"] == 2
    assert '"{{0}}"' in results["invalid_color"]["message"]["text"]
    assert "region" not in results["missing_recommended_file"]["locations"][0]["physicalLocation"]


# explain.


def test_explain_a_rule(gateline):
    text = gateline("explain", "stop_too_far_from_shape").stdout
    for part in ("Fix: ", "P2", "spatial", "WARNING", "[rules.stop_too_far_from_shape]\n  threshold = 100\n", "stopId"):
        assert part in text
    rule = json.loads(gateline("explain", "stop_too_far_from_shape", "--format", "json").stdout)
    assert (rule["tier"], rule["sets_aside"], rule["threshold"]["value"]) == ("P2", "nothing", 100)


def test_explain_lists_every_rule_with_its_words(gateline):
    rules = json.loads(gateline("explain", "--format", "json").stdout)
    codes = [rule["code"] for rule in rules]
    assert codes == sorted(set(codes))
    assert [line.split()[2] for line in gateline("explain").stdout.splitlines()] == codes
    assert [rule["code"] for rule in rules if not (rule["summary"].endswith(".") and rule["fix"].endswith("."))] == []


def test_rule_reference_is_current(gateline):
    reference = Path(__file__).parents[1] / "docs/rules.md"
    assert reference.read_text() == gateline("explain", "--markdown").stdout, "run `make docs`"


# report.html.


def test_page_of_a_blocked_feed_leads_with_the_cause(page):
    html = page(feed(trips=cells(2, route_id="R9")), status=1)
    verdict = html[html.index('id="verdict"') : html.index("</section>")]
    assert "trips.txt:2: No row of routes.txt has this route_id." in verdict


def test_page_shows_fifty_rows_of_a_finding(page):
    html = page(feed(bad_urls(60)))
    assert html.count("<mark>nowhere</mark>") == 50
    assert "leaving out 10" in html


def test_a_stray_stop_does_not_shrink_the_map(page):
    plain, stray = Page(page(feed())), Page(page(feed(STRAY_STOP)))
    assert stray.all("path", "stops") == plain.all("path", "stops")
    assert stray.all("circle", "beyond")
    assert not plain.all("circle")


def test_map_spans_the_180th_meridian(page):
    longitudes = (179.98, 179.99, -179.99, -179.98)
    files = feed(stops=[cells(line, stop_lat=-16.8, stop_lon=lon) for line, lon in enumerate(longitudes, 2)])
    (dots,) = Page(page(files)).all("path", "stops")
    across = [int(x) for x in re.findall(r"M(\d+)", dots["d"])]
    assert len(across) == 4
    assert across == sorted(across)


def test_chart_has_a_bar_for_each_day_of_service(page):
    files = feed(calendar=cells(2, start_date=20260302, end_date=20260313), calendar_dates=NOT_ON_THE_FOURTH)
    shown = Page(page(files))
    assert len(shown.all("rect")) == 9
    assert "Mon 2026-03-02: 2 trips" in shown.text
    assert "no service on 3 days" in shown.text


def test_an_endless_calendar_makes_a_small_page(page):
    html = page(feed(calendar=cells(2, end_date=99991231)))
    assert len(html) < 200_000
    assert "a part of the service period" in html


def test_page_does_not_depend_on_threads(gateline, shared, tmp_path):
    for threads in ("1", "4"):
        gateline("validate", str(shared / "gtfs/hart-2018.zip"), "-o", str(tmp_path / threads), "--threads", threads)
    assert (tmp_path / "1/report.html").read_text() == (tmp_path / "4/report.html").read_text()


@pytest.fixture
def browse(tmp_path):
    """Return the document that headless Chromium makes of tmp_path/out/report.html."""
    return lambda: in_chromium(tmp_path / "out/report.html")


@pytest.fixture
def server():
    """A local web server's address, and the paths that it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listening.server_port}", asked
        listening.shutdown()


def test_page_renders_and_loads_nothing(page, browse, server):
    address, asked = server
    page(feed(BAD_COLOUR, STRAY_STOP, agency=cells(2, agency_name=f"<img src={address}/logo>", agency_url=address)))
    shown = browse()
    for part in ("May be promoted", "invalid_color", "Write six digits", "Trips per day", "routes.txt:2", *DOMAINS):
        assert part in shown.text
    assert len(shown.all("svg")) == 2
    assert len(shown.all("rect")) == 261  # The weekdays of 2026.
    assert shown.all("td", "some")
    assert asked == []
    links = {value for _, attrs in shown.elements for name, value in attrs.items() if name in ("href", "src")}
    assert links <= {f"#{attrs['id']}" for _, attrs in shown.elements if "id" in attrs}
    assert not re.search(r"url\(|@import", shown.text)
    assert any(attrs.get("content", "").startswith("default-src 'none'") for attrs in shown.all("meta"))


def test_a_stop_named_script_stays_text(page, browse):
    name = "</title><script>document.body.remove()</script>{{ version }}"
    page(feed(stops=cells(3, stop_name=name, stop_lon=-75.005), agency=cells(2, agency_name=name)))
    shown = browse()
    assert shown.all("script") == []
    assert f"stopName {name}" in shown.text
    assert f"stopName: {name}" in shown.text
