"""Files as they really arrive: each gives the clean result, or a message that names the cause."""

import io
import random
import shutil
import struct
import subprocess
import zipfile

import pytest

from feeds import BASE, add, cells, feed, swap, write
from rule_cases.blocks import FREQUENCY, table

TABLES = ("agency", "stops", "routes", "trips", "stop_times", "calendar", "shapes")


def contents(lake, feed_id):
    columns = "* exclude (source_line, version_id, feed_id, extra)"
    return [lake.select(name, columns, f"where feed_id = '{feed_id}' order by all") for name in TABLES]


def each_file(change):
    return {name: change(text) for name, text in BASE.items()}


def quote_all(text):
    return "".join('"' + line.replace(",", '","') + '"\r\n' for line in text.splitlines())


def zipped(files, method=zipfile.ZIP_DEFLATED, zip64=False):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, text in files.items():
            with archive.open(name, "w", force_zip64=zip64) as entry:
                entry.write(text if isinstance(text, bytes) else text.encode())
    return out.getvalue()


def with_directory_field(data, offset, layout, value):
    """Changes a field of the first entry in a zip's central directory."""
    at = data.index(b"PK\x01\x02") + offset
    return data[:at] + struct.pack(layout, value) + data[at + struct.calcsize(layout) :]


MAC_JUNK = {"__MACOSX/feed/._stops.txt": b"\0\5", ".DS_Store": b"\0"}
SAME_RESULT = {
    "bom-quoted": (zipped(each_file(lambda text: "\ufeff" + quote_all(text))), set()),
    "crlf": (zipped(each_file(lambda text: text.replace("\n", "\r\n"))), set()),
    "cr": (zipped(each_file(lambda text: text.replace("\n", "\r"))), {"invalid_line_ending"}),
    "no-final-newline": (zipped(each_file(str.rstrip)), set()),
    "padding": (zipped(each_file(lambda text: text.replace(",", " ,\t"))), set()),
    "padded-quotes": (zipped(each_file(lambda text: quote_all(text).replace(",", " , "))), set()),
    "blank-lines": (zipped(each_file(lambda text: text.replace("\n", "\n \n") + "\n\n")), {"unsorted_stop_times"}),
    "empty-rows": (zipped(each_file(lambda text: text + ",,,\n")), {"empty_row"}),
    "trailing-comma": (zipped(each_file(lambda text: text.replace("\n", ",\n"))), {"empty_column_name"}),
    "trailing-comma-in-rows": (
        zipped(each_file(lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1))),
        {"invalid_row_length"},
    ),
    "file-case": (zipped({name.upper(): text for name, text in BASE.items()}), set()),
    "mac-folder": (
        zipped({f"feed/{n}": text for n, text in BASE.items()} | MAC_JUNK),
        {"invalid_input_files_in_subfolder"},
    ),
    "mac-junk": (zipped(BASE | MAC_JUNK), set()),
    "zip64": (zipped(BASE, zip64=True), set()),
    "empty-files": (zipped(BASE | {"transfers.txt": "", "notes.txt": ""}), {"empty_file", "unknown_file"}),
    "stored": (zipped(BASE, zipfile.ZIP_STORED), set()),
    "bzip2": (zipped(BASE, zipfile.ZIP_BZIP2), {"unusual_compression"}),
}


@pytest.mark.parametrize(("data", "rules"), SAME_RESULT.values(), ids=SAME_RESULT)
def test_gives_the_clean_result(lake, tmp_path, data, rules):
    lake.ingest(write(BASE, tmp_path / "folder"), feed="clean")
    (tmp_path / "feed.zip").write_bytes(data)
    line = lake.ingest(tmp_path / "feed.zip")
    assert (set(line["rules"]), line["valid"]) == (rules, line["total"])
    assert contents(lake, "metro") == contents(lake, "clean")


UNREADABLE = {
    "html": (b"<!DOCTYPE html><html>Please log in</html>", "HTML page"),
    "empty": (b"", "empty"),
    "cut-off": (zipped(BASE)[:700], "cut off"),
    "bad-crc": (
        zipped(BASE, zipfile.ZIP_STORED).replace(b"T2,09:04", b"T2,09:05"),
        "stop_times.txt in the zip is damaged",
    ),
    "method": (with_directory_field(zipped(BASE), 10, "<H", 98), "agency.txt in the zip is packed with PPMd"),
    "understated-size": (with_directory_field(zipped(BASE), 24, "<I", 10), "more than the size"),
    "overstated-size": (with_directory_field(zipped(BASE), 24, "<I", 2**31), "limit of 1 GiB"),
    "two-zips": (zipped({"bus.zip": zipped(BASE), "rail.zip": zipped(BASE)}), "bus.zip, rail.zip"),
    "two-folders": (zipped({f"{mode}/{n}": t for n, t in BASE.items() for mode in ("bus", "rail")}), "bus/, rail/"),
    "long-row": (zipped(feed(stop_times=add("T1," + "x" * 2**21))), "line 10 is longer than the limit"),
    "long-row-held": (zipped(feed(stops=add("x" * 2**21))), "line 6 is longer than the limit"),
    "many-columns": (zipped(feed(stops=swap("stop_lon", "stop_lon" + ",x" * 600))), "604 columns"),
}


@pytest.mark.parametrize(("data", "cause"), UNREADABLE.values(), ids=UNREADABLE)
def test_an_unreadable_input_is_named_recorded_and_harmless(lake, gateline, tmp_path, data, cause):
    lake.ingest(BASE)
    before = lake.valid_bytes()
    (tmp_path / "feed.zip").write_bytes(data)
    line = lake.ingest(tmp_path / "feed.zip", "--publish-blocked", status=1)
    assert line["status"] == "failed" and cause in line["error"]
    assert ("input_too_large" if "limit" in line["error"] else "unreadable_input") in line["rules"]
    assert lake.select("outcomes", "step, error", "where not success") == [("parse", line["error"])]
    assert (lake.path / line["raw_path"]).read_bytes() == data
    assert lake.valid_bytes() == before
    assert cause in gateline("validate", "feed.zip", "--fail-on", "never", status=1).stderr
    lake.audit()


def test_files_of_nothing_but_their_header(lake):
    line = lake.ingest({name: text.partition("\n")[0] for name, text in BASE.items()}, status=1)
    assert (line["status"], line["total"]) == ("blocked", 0) and "empty_required_file" in line["rules"]


@pytest.mark.parametrize(
    ("stops", "rule", "cause"),
    [
        (swap(",", "\t"), "invalid_delimiter", "tab-separated"),
        (swap(",", ";"), "invalid_delimiter", "semicolon-separated"),
        (BASE["stops.txt"].encode("utf-16"), "invalid_encoding", "--encoding utf-16"),
        (swap("stop_id", "Stop_ID"), "missing_required_column", "case-sensitive"),
        ("Stops, March\n" + BASE["stops.txt"], "header_not_on_first_line", "on line 2"),
    ],
)
def test_a_file_in_another_form_is_one_finding_and_no_flood(lake, stops, rule, cause):
    line = lake.ingest(feed(stops=stops), status=1)
    assert (line["findings"]["P0"], line["findings"]["P1"], line["rules"][rule]) == (1, 0, 1)
    assert cause in lake.column("quarantine", "message", "where table_name = 'stops'")[0]
    assert lake.count("notices", "rule_id = 'foreign_key_violation' and total is null and not_run like 'stops.txt%'")


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16", "utf-16be", "utf-32", "shift_jis"])
def test_a_named_encoding_is_decoded_and_the_ledger_keeps_the_original(lake, encoding):
    name = "東京駅" if encoding == "shift_jis" else "Café – Nord"
    files = feed(routes=cells(2, route_long_name=name, route_color="0"))
    lake.ingest({file: text.encode(encoding) for file, text in files.items()}, "--encoding", encoding)
    assert lake.column("routes", "route_long_name") == [name]
    original = (
        files["routes.txt"].split("\n")[1].encode(encoding + "le" if encoding in ("utf-16", "utf-32") else encoding)
    )
    assert lake.column("quarantine", "original") == [original]


def test_a_stray_byte_costs_a_name_its_cell_and_an_id_its_row(lake):
    routes = BASE["routes.txt"].encode() + b"R2,A,2,East \x96 West,3,,\n"
    trips = feed(trips=cells(2, block_id="@"))["trips.txt"].encode().replace(b"@", b"\xe9")
    lake.ingest(feed(routes=routes, trips=trips))
    assert lake.column("routes", "route_long_name") == ["Orchard Line", None]
    assert lake.column("trips", "trip_id") == ["T2"]
    assert lake.select("quarantine", "original, reason_code", "where scope = 'cell'") == [
        (b"R2,A,2,East \x96 West,3,,", "bad_encoding")
    ]


def test_an_open_quote_swallows_nothing(lake):
    rows = [
        'S5,"Hall "North"",40.02,-75',
        'S6,Pier 5" Gate,40.03,-75',
        'S7,"Depot,40.04,-75',
        "S8,Yard,40.05,-75",
        'S9,"Mill, ""Old""",40.06,-75',
    ]
    line = lake.ingest(feed(stops=add(*rows)), "--publish-blocked")
    assert line["rules"]["invalid_quoting"] == 3
    assert lake.select("stops", "source_line, stop_name", "where source_line > 5 order by all") == [
        (6, None),
        (7, 'Pier 5" Gate'),
        (9, "Yard"),
        (10, 'Mill, "Old"'),
    ]


def test_a_quoted_line_break_is_one_row(lake):
    line = lake.ingest(feed(stops=cells(3, stop_desc='"By the\r\nold quarry"')))
    assert line["rules"] == {"new_line_in_value": 1}
    assert lake.column("stops", "source_line") == [2, 3, 5, 6]


def test_short_rows_are_kept_unless_they_lack_a_required_value(lake):
    line = lake.ingest(feed(stop_times=swap("S2,2,500", "S2,2"), routes=add("R2,A,2")), "--publish-blocked")
    assert (line["rules"]["invalid_row_length"], lake.count("stop_times")) == (3, 8)
    assert lake.ledger() == [("routes", 3, "row", "invalid_row_length", "malformed_record", "P0")]


def test_ids_stay_text(lake):
    ids = ["NA", "null", "nan", "007", "7", "1E5", "100000"]
    stops = [f"{stop},Stop {n},40.00{n},-75" for n, stop in enumerate(ids)]
    times = [f"T1,08:0{n}:00,08:0{n}:00,{stop},{n}" for n, stop in enumerate(ids)]
    files = feed(
        stops=add(*stops), stop_times=table("trip_id,arrival_time,departure_time,stop_id,stop_sequence", *times)
    )
    assert lake.ingest(files)["quarantined"] == 0
    assert lake.column("stop_times", "stop_id") == ids


def test_long_trips_and_headways(lake):
    lake.ingest(
        feed(
            FREQUENCY,
            frequencies=cells(2, headway_secs="73800"),
            stop_times=swap("T2,09:06:00,09:06:00", "T2,100:35:00,100:35:00"),
        )
    )
    assert lake.select("stop_times", "arrival_time, arrival_secs", "where source_line = 9") == [("100:35:00", 362100)]
    assert lake.column("frequencies", "headway_secs") == [73800]


def test_deflate64(lake, tmp_path):
    program = shutil.which("7zz") or shutil.which("7z") or pytest.skip("7-Zip is not on PATH")
    # Noise that comes again 50 KB later, which only the larger window reaches, then a run for the longer matches.
    noise = [random.Random(n).randbytes(500).hex() for n in range(50)]
    names = [*noise, *noise, "x" * 4000]
    folder = write(
        feed(areas=table("area_id,area_name", *(f"A{n},{name}" for n, name in enumerate(names)))), tmp_path / "feed"
    )
    subprocess.run([program, "a", "-tzip", "-mm=Deflate64", "../feed.zip", "."], cwd=folder, check=True)
    with zipfile.ZipFile(tmp_path / "feed.zip") as archive:
        assert (archive.getinfo("areas.txt").compress_type, archive.getinfo("areas.txt").compress_size < 40_000) == (
            9,
            True,
        )
    assert set(lake.ingest(tmp_path / "feed.zip")["rules"]) == {"unusual_compression"}
    assert lake.column("areas", "area_name") == names


def test_an_entry_of_more_than_4_gib(gateline, tmp_path):
    rows, wide = 4400, b" " * 10**6
    with zipfile.ZipFile(
        write(feed(shapes=None), tmp_path / "feed.zip"), "a", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        with archive.open("shapes.txt", "w", force_zip64=True) as entry:
            entry.write(BASE["shapes.txt"].encode())
            entry.writelines(b"X%d,40,-75,1,%s\n" % (n, wide) for n in range(rows))
        assert archive.getinfo("shapes.txt").file_size > 2**32
    assert f"{rows + 4 + 18:,}" in gateline("validate", "feed.zip").stdout


def test_without_stops_the_rules_that_need_them_are_listed_as_not_run(lake):
    lake.ingest({name: text for name, text in BASE.items() if name != "stops.txt"}, status=1)
    assert lake.count("notices", "rule_id = 'stop_too_far_from_shape' and total is null and not_run like 'stops.txt%'")
