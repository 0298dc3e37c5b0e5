"""Input past a stated limit is refused within a cap on memory, by a message that names the limit.

bench/limits.py has the limits that are costly to reach.
"""

import gzip
import json
import os
import resource
import struct
import zipfile

import pytest

from feeds import BASE, feed, write
from live_feeds import NOW, live  # noqa: F401
from records import ndjson, ping, table, tap
from snapshots import position, snapshot, update

MEMORY = 1 << 30


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))


@pytest.fixture
def gateline(gateline):
    """Every run of this module is under the cap, but for a sanitized build, whose shadow memory is far past it."""
    cap = None if os.environ.get("GATELINE_SANITIZED") else cap_memory

    def run(command, *args, **options):
        threads = ("--threads", 2) if command in ("validate", "ingest", "run") else ()
        return gateline(command, *args, *threads, preexec_fn=cap, **options)

    return run


def stretched(path, size, start=b""):
    """A file of that size, which takes no room on the disk."""
    path.write_bytes(start)
    os.truncate(path, size)
    return path


def nested(depth):
    return "[" * depth + "]" * depth


def test_a_timetable_past_64_gib_is_neither_read_nor_archived(gateline, lake, tmp_path):
    stretched(write(BASE, tmp_path / "feed") / "shapes.txt", (64 << 30) + 1)
    assert "limit of 64 GiB" in gateline("validate", "feed", status=1).stderr
    assert "limit of 64 GiB" in lake.ingest(tmp_path / "feed", status=1)["error"]
    assert not (lake.path / "raw").exists()


def test_a_table_past_1_gib_is_not_read(gateline, tmp_path):
    stretched(write(BASE, tmp_path / "feed") / "stops.txt", (1 << 30) + 1)
    assert "stops.txt: it unpacks to more than the limit of 1 GiB" in gateline("validate", "feed", status=1).stderr


def test_a_row_without_an_end(gateline, tmp_path):
    stretched(write(BASE, tmp_path / "feed") / "shapes.txt", 60 << 30, BASE["shapes.txt"].encode())
    assert "line 6 is longer than the limit of 1,048,576 bytes" in gateline("validate", "feed", status=1).stderr


@pytest.mark.parametrize("depth", [65, 1_000_000])
def test_geojson_that_nests_too_deep(gateline, tmp_path, depth):
    write(feed(locations=nested(depth)), tmp_path / "feed")
    assert "It nests more than 64 deep" in gateline("validate", "feed", "--format", "ndjson", status=None).stdout


def test_a_folder_with_more_files_than_may_be_open(lake, tmp_path):
    folder = write(BASE | {f"note-{number}.txt": "" for number in range(150)}, tmp_path / "feed")
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (128, limit[1]))
    try:
        line = lake.ingest(folder)
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limit)
    assert len(list((lake.path / line["raw_path"]).iterdir())) == len(BASE) + 150


def test_records_past_64_gib_are_neither_read_nor_archived(pings, tmp_path):
    line = pings.ingest(stretched(tmp_path / "huge", (64 << 30) + 1), status=1)
    assert "limit of 64 GiB" in line["error"] and pings.files("raw") == {}


def test_a_zip_of_records_is_refused_by_the_sizes_that_it_states(pings, tmp_path):
    path = write({f"{number}.ndjson": ndjson([ping(number)]) for number in range(17)}, tmp_path / "pings.zip")
    with zipfile.ZipFile(path) as archive:
        start = archive.start_dir
    data = bytearray(path.read_bytes())
    while (start := data.find(b"PK\1\2", start) + 1) > 0:
        struct.pack_into("<I", data, start + 23, 2**32 - 2)
    assert "limit of 64 GiB" in pings.ingest(bytes(data), status=1)["error"]


def test_too_many_columns_or_days(pings):
    wide = table([ping(1) | {f"c{number}": 1 for number in range(508)}])
    assert "more than 512 columns" in pings.ingest(wide, status=1)["error"]
    days = (
        f"{year}-{month:02}-{day:02}" for year in range(1950, 2010) for month in range(1, 13) for day in range(1, 29)
    )
    assert "more than 20,000 days" in pings.ingest([ping(1, ts=f"{day}T00:00:00Z") for day in days], status=1)["error"]


@pytest.mark.parametrize("depth", [65, 400_000])
def test_a_record_that_nests_too_deep_costs_itself(pings, depth):
    deep, allowed = (json.dumps(ping(1, note=0)).replace(": 0}", f": {nested(n)}}}") for n in (depth, 64))
    assert pings.counts([deep, allowed]) == (1, 1, 0)
    assert "more than 64 deep" in pings.ledger("message")[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"fields": ' + nested(500_000) + ', "name": "deep"}', "nests more than 64 deep"),
        (json.dumps({"fields": [{"name": f"f{number}"} for number in range(513)]}), "1 to 512 `fields`"),
        (json.dumps({"fields": [{"name": f"f{number}"} for number in range(10_000)]}), "1 to 512 `fields`"),
    ],
    ids=["deep", "wide", "very-wide"],
)
def test_a_contract_past_its_limits(gateline, tmp_path, text, message):
    (tmp_path / "contract.json").write_text(text)
    assert message in gateline("ingest", "contract.json", "--feed", "x", "--kind", "contract.json", status=2).stderr


@pytest.mark.parametrize("role", ["config", "contract", "key", "secret"])
def test_a_huge_file_that_is_named_as_a_setting(gateline, project, site, role):
    stretched(project.folder / "huge", 10 << 30)
    project.drop("taps.ndjson", [tap(1)])
    source = 'path = "taps.ndjson"'
    if role == "secret":
        source = f'url = "{site.url}/taps"\ncard_data = false\nauth = {{ type = "bearer", token_file = "huge" }}'
    project.configure('key_file = "huge"', taps=f'kind = "{"huge" if role == "contract" else "fare-taps"}"\n{source}')
    config = "huge" if role == "config" else "gateline.toml"
    done = gateline("run", "--config", config, status=2, env={"GATELINE_KEY": ""})
    assert "huge is larger than the limit of 4 MiB" in done.stderr


def test_a_config_that_nests_too_deep(gateline, tmp_path):
    (tmp_path / "gateline.toml").write_text("x = " + nested(100_000))
    assert "depth of 256" in gateline("run", status=2).stderr


@pytest.mark.parametrize("form", ["[a{}]", "a{} = 1", "x = {{ a{} = 1 }}"])
@pytest.mark.parametrize("part", [".a", ' . "b,\\"="', ".'c.d'"])
def test_a_key_of_too_many_parts(gateline, tmp_path, form, part):
    (tmp_path / "gateline.toml").write_text("# Deep\n" + form.format(part * 300_000))
    assert "gateline.toml:2: a key has more than the limit of 32" in gateline("run", status=2).stderr


def test_a_huge_manifest(project):
    project.drop("drop/pings.ndjson", [ping(1)])
    stretched(project.folder / "drop/pings.count", 10 << 30)
    project.configure(bins='kind = "telemetry"\npath = "drop/*.ndjson"\nmanifest = "{stem}.count"')
    assert "larger than 1 MiB" in project.one(status=1)["error"]


def test_a_cursor_that_is_too_long(project, vendor):
    vendor.edit = lambda page, call: page | {"next_cursor": "c" * (2**14 + 1)}
    project.configure(taps=vendor.feed())
    assert "longer than the limit of 16 KiB" in project.one(status=3)["error"]


def test_a_redirect_without_an_end(project, vendor):
    vendor.meddle = lambda call: call.answer(302, Location=f"/taps/{call.number}")
    project.configure(taps=vendor.feed())
    assert "redirects more than 10 times" in project.one(status=None)["error"]
    assert len(vendor.requests) == 11


def test_a_snapshot_that_unpacks_past_its_limit(live):  # noqa: F811
    live.ingest([gzip.compress(bytes(1 << 20)) * 2000], status=1)
    assert "limit of 256 MiB" in live.ledger("message")[0][0]


def test_entities_past_their_limits(live):  # noqa: F811
    large = position("V1", 40, -75, stop_id="x" * 2**20)
    spread = update("T" * 500_000, *[{"stop_sequence": 1}] * 9000)
    assert live.ingest([snapshot(NOW, large, spread, position("V2", 40, -75))])["quarantined"] == 2
    messages = [message for (message,) in live.ledger("message")]
    assert ["limit of 1 MiB" in each for each in messages].count(True) == 1
    assert ["limit of 4 GiB" in each for each in messages].count(True) == 1
