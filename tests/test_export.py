"""A timetable out again as a GTFS zip."""

import json
import random
import shutil
import zipfile

import pytest

from exports import clock, files_in, numbered_rows, rows_of, values
from feeds import BASE, DATE, add, cells, feed, swap, write
from rule_cases.blocks import table
from test_properties import as_feed, random_tables
from test_real_feeds import EXPECTED

DANGLING = {"foreign_key_violation", "translation_foreign_key_violation"}
DATES = {name: each and each["date"] for name, each in EXPECTED.items()} | {"gtfs/sample-feed-1.zip": "2007-06-01"}


def export(lake, *flags, **options):
    path = lake.path.with_name("out.zip")
    lake.done = lake.gateline("export", "--feed", "metro", "--lake", lake.path, "-o", path, *flags, **options)
    return path


def assert_sound(lake, path, date=DATE):
    notices = json.loads(lake.gateline("validate", path, "-d", date, "--format", "json").stdout)["notices"]
    assert [notice["code"] for notice in notices if notice["tier"] == "P0" or notice["code"] in DANGLING] == []


@pytest.mark.parametrize("name", DATES)
def test_a_real_feed_comes_back_less_what_was_set_aside(shared, lake, name):
    encoding = "latin1" if "atb-nord" in name else "utf-8-sig"
    line = lake.ingest(shared / name, "--encoding", encoding, date=DATES[name])
    path = export(lake)
    assert_sound(lake, path, DATES[name])

    before, after = files_in(shared / name), files_in(path)
    ledger = lake.select("quarantine", "table_name, source_line, if(scope = 'cell', field_path, null)")
    for file, data in before.items():
        tally = line["tables"].get(file.rpartition(".")[0])
        if tally is None:
            assert after.pop(file) == data
        elif file == "locations.geojson":
            assert json.loads(after.pop(file)) == json.loads(data)
        elif len(data) > 100_000 and not tally["duplicate"] and not any(f"{entry[0]}.txt" == file for entry in ledger):
            assert_same_rows(lake, data, after.pop(file), encoding)
        else:
            rows = dict(numbered_rows(data, encoding))
            for _, source_line, field in (entry for entry in ledger if f"{entry[0]}.txt" == file):
                rows.get(source_line, {}).pop(field, None) if field else rows.pop(source_line)
            expected, found = values(rows.values()), rows_of(after.pop(file, b""))
            assert found.keys() == expected.keys(), file
            assert found.total() == expected.total() - tally["duplicate"], file
    assert after == {}


def assert_same_rows(lake, before, after, encoding):
    """For large files, DuckDB does what `values` does."""
    scans = []
    for name, text in (("before", before.decode(encoding)), ("after", after.decode())):
        path = lake.path.with_name(name)
        path.write_text(text)
        dialect = "all_varchar = true, header = true, delim = ',', quote = '\"', escape = '\"', null_padding = true"
        scans.append(lake.duckdb.sql(f"from read_csv('{path}', {dialect}, strict_mode = false)"))
    sums = []
    for scan in scans:
        terms = []
        for column in scan.columns:
            text = f"""nullif(trim("{column}"), '')"""
            if column.endswith(("_lat", "_lon", "_sequence", "_traveled")):
                text += "::double"
            elif column.endswith("_time"):
                text = f"lpad({text}, 8, '0')"
            terms.append(f"if({text} is null, 0::ubigint, hash('{column.strip()}', {text}))::hugeint")
        sums.append(scan.aggregate(f"count(*), sum(hash({' + '.join(terms)}))").fetchall())
    assert sums[0] == sums[1]


def test_values_extra_columns_and_other_files_come_back(lake):
    files = feed(
        stops=[
            cells(2, stop_name='"Mill, ""Old"" Pond"', stop_code="007", stop_lat="40.000000123456789"),
            cells(3, shelter="yes"),
            cells(4, **{"Bench kind": "Øst\tside"}),
            cells(5, shelter="NA", **{"Bench kind": "1E5"}),
            add('"#5",Hash Lane,-0.00000001,-75.5,,,'),
        ],
        stop_times=swap("T2,09:06:00,09:06:00", "T2,9:06:00,25:06:00"),
        fare_attributes=table("fare_id,price,currency_type,payment_method,transfers", "a,2.5,USD,0,", "b,250,JPY,1,"),
    ) | {
        "notes.pdf": bytes(range(256)) * 9000,
        "Läs mig.txt": "",
        "directions.txt": "route_id,direction\r\nR1,North\r\n",
    }
    assert lake.ingest(files)["quarantined"] == 0
    out = files_in(export(lake))
    assert out.keys() == files.keys()
    for name in ("notes.pdf", "Läs mig.txt", "directions.txt"):
        data = files.pop(name)
        assert out[name] == (data if isinstance(data, bytes) else data.encode())
    for name, text in files.items():
        assert rows_of(out[name]) == rows_of(text.encode()), name
    assert out["fare_attributes.txt"].splitlines()[1:] == [b"a,2.50,USD,0,", b"b,250,JPY,1,"]
    assert b'\n"#5",' in out["stops.txt"]


def test_what_was_set_aside_stays_out(lake):
    lake.ingest(
        feed(
            stop_times=swap("T2,09:02:00", "T2,9h02"),
            routes=cells(2, route_text_color="0"),
            transfers=table("from_stop_id,to_stop_id,transfer_type,from_trip_id", "S1,S2,1,T2", "S2,S3,1,T1"),
        )
    )
    out = files_in(export(lake))
    assert [name for name, data in out.items() if b"T2" in data] == []
    assert out["routes.txt"].splitlines()[1] == b"R1,A,1,Orchard Line,3,003366"
    assert out["transfers.txt"].splitlines()[1:] == [b"S2,S3,T1,1"]


@pytest.mark.parametrize("seed", range(4))
def test_any_damaged_feed_comes_out_sound_and_goes_in_again_whole(lake, seed):
    chance = random.Random(seed)
    lake.ingest(as_feed(chance, random_tables(chance, 8), damage=seed % 2 * 12), "--publish-blocked")
    path = export(lake)
    assert_sound(lake, path)
    line = lake.ingest(path, feed="again")
    assert (line["quarantined"], line["duplicate"]) == (0, 0)
    columns = "* exclude (extra, source_line, version_id, feed_id)"
    for name in ("stop_times", "shapes", "trips"):
        first, second = (
            lake.select(name, columns, f"where feed_id = '{id}' order by all") for id in ("metro", "again")
        )
        assert first == second != []


def test_zones_keep_all_their_properties(lake):
    def zone(name, ring):
        geometry = {"type": "Polygon", "coordinates": [ring]}
        return {
            "type": "Feature",
            "id": name,
            "properties": {"stop_name": 'The "Vale"', "tier": [1]},
            "geometry": geometry,
        }

    ring = [[-75.1, 40], [-75, 40], [-75, 40.1], [-75.1, 40]]
    zones = {"type": "FeatureCollection", "features": [zone("Z1", ring), zone("open", ring[:-1])]}
    assert lake.ingest(feed(locations=json.dumps(zones)))["quarantined"] == 1
    assert json.loads(files_in(export(lake))["locations.geojson"]) == zones | {"features": zones["features"][:1]}


def test_every_text_file_comes_out_as_utf8(lake, tmp_path):
    files = feed(stops=swap("Mill Pond", "Møllen")) | {"notes.txt": "note\nØl\n"}
    lake.ingest(
        write({name: text.encode("latin1") for name, text in files.items()}, tmp_path / "in"), "--encoding", "latin1"
    )
    out = files_in(export(lake))
    assert "Møllen" in out["stops.txt"].decode()
    assert out["notes.txt"].decode() == files["notes.txt"]


def test_the_version_in_force_is_chosen(lake):
    def version(name, start, end):
        return feed(calendar=swap("20260101,20261231", f"{start},{end}"), feed_info=swap("2026.1", name))

    def chosen(*flags, **options):
        return next(numbered_rows(files_in(export(lake, *flags, **options))["feed_info.txt"]))[1]["feed_version"]

    spring = lake.ingest(version("spring", 20260301, 20260531), date="2026-02-20")["version_id"]
    lake.ingest(version("summer", 20260601, 20260831), date="2026-05-20")
    lake.ingest(feed(stops=None), date="2026-05-21", status=1)
    assert chosen(env=clock("2026-05-25")) == "spring"
    assert lake.done.stderr == ""
    assert chosen("--date", "2026-06-01") == chosen("--feed-date", "2026-05-20") == "summer"
    assert chosen("--version", spring) == "spring"
    assert chosen(env=clock("2026-10-01")) == "summer"
    assert "covers today" in lake.done.stderr
    export(lake, "--date", "2026-10-01", status=1)
    export(lake, "--feed-date", "2026-05-21", status=2)
    assert "it has 2026-05-20, 2026-02-20" in lake.done.stderr


def test_the_same_version_gives_the_same_files(lake):
    lake.ingest(BASE)
    first = files_in(export(lake))
    path = export(lake, "--threads", 1, env=clock(3))
    assert files_in(path) == first
    with zipfile.ZipFile(path) as archive:
        assert {(info.date_time[:3], info.compress_type) for info in archive.infolist()} == {((2026, 3, 2), 8)}


def test_a_failure_leaves_the_earlier_zip(lake):
    lake.ingest(BASE | {"notes.txt": "x"})
    before = export(lake).read_bytes()
    shutil.rmtree(lake.path / "raw")
    assert export(lake, status=1).read_bytes() == before
    assert "archived input" in lake.done.stderr
    next(lake.root("trips").rglob("*.parquet")).write_bytes(b"PAR1")
    assert export(lake, status=1).read_bytes() == before
    assert "is damaged" in lake.done.stderr


def test_mistakes_are_named(lake, pings, tmp_path):
    lake.ingest(feed(stops=None), status=1)
    pings.ingest([{"device_id": "a", "ts": "2026-03-02T00:00:00Z", "lat": 1, "lon": 1, "fill_pct": 1}])
    for flags, status, words in [
        (["--feed", "metro", "-o", "a.zip"], 1, "has published no timetable"),
        (["--feed", "feed", "-o", "a.zip"], 2, "not GTFS"),
        (["-o", "a.zip"], 2, "--feed"),
        (["--feed", "metro", "-o", tmp_path], 2, "no ordinary file"),
        (["--feed", "metro", "-o", "a.zip", "--table", "stops"], 2, "--table is for --format jsonl"),
    ]:
        assert words in lake.gateline("export", *flags, status=status).stderr
    assert not (tmp_path / "a.zip").exists()


def test_the_translations_of_what_was_set_aside_go_with_it(lake):
    translations = table(
        "table_name,field_name,language,translation,record_id,record_sub_id",
        "trips,trip_headsign,fr,Verger,T1,",
        "trips,trip_headsign,fr,Verger,T2,",
        "stop_times,stop_headsign,fr,Verger,T2,1",
        "stops,stop_name,fr,Carrière,S9,",
    )
    lake.ingest(feed(stop_times=swap("T2,09:02:00", "T2,9h02"), translations=translations))
    path = export(lake)
    assert_sound(lake, path)
    assert len(files_in(path)["translations.txt"].splitlines()) == 2
