"""Writes each fuzzer's starting inputs, from the tests' own cases: python -m fuzz.seeds FOLDER, in tests/."""

import gzip
import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

import rule_cases
import test_inputs
import test_realtime_rules
from conftest import ROOT
from feeds import BASE, write
from live_feeds import NOW
from records import CARD, ndjson, ping, table, tap
from snapshots import ENUMS, FIELDS, snapshot
from test_records_inputs import CELLS, CONTRACTS, CSV, FORMS

EXAMPLES = ROOT / "examples"
FEEDS = [BASE, *(case.raises for case in rule_cases.CASES)]
TEXTS = [form for form in FORMS.values() if isinstance(form, str)]


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def files(*texts):
    return b"\f".join(map(as_bytes, texts))


def tables():
    return {as_bytes(text) for feed in FEEDS for text in feed.values()}


def csv_seeds():
    for text in [*tables(), *map(as_bytes, TEXTS), b'a,b\n"1\n2","x ""y"""\r\n"3,4\n5" 6,7\n']:
        header = text.partition(b"\n")[0]
        count, delimiter = max((header.count(each), at) for at, each in enumerate(b",;\t|"))
        yield bytes([delimiter + 4 * min(count, 7)]) + text


def cells_seeds():
    yield from (cell for text in tables() for line in text.splitlines() for cell in line.split(b","))
    yield from (str(value) for _, cases in CELLS for value in cases)
    yield from map(json.dumps, [ping(1), tap(1, more={"a": [1, None, True, "é\n"]})])


def gtfs_seeds():
    for feed in FEEDS:
        yield files(*(as_bytes(name) + b"\n" + as_bytes(text) for name, text in feed.items()))


def contracts_seeds():
    yield from (files("telemetry", text, ndjson([ping(1), ping(9)])) for text in TEXTS)
    taps = [tap(n % 3, card_id=CARD, sequence=5 - n, amount=f"{n % 2}.75") for n in range(5)]
    yield from (files("fare-taps", spell(taps), spell(taps[1:])) for spell in (table, ndjson))
    for kind, path in [("settlements", "settlements-2026-03-02.csv"), ("devices", "devices.csv")]:
        yield files(kind, "".join((EXAMPLES / "fares" / path).read_text().splitlines(keepends=True)[:6]))
    moves = [ping(n % 4, lat=44.5 + (n == 2), seq=n, deep={"x": [n]}) for n in range(6)]
    more = [
        {"name": "seq", "type": "integer"},
        {"name": "x", "gateline": {"source": "/deep/x/0", "sensitive": True}},
        {"name": "fee", "gateline": {"constant": "1.5", "decimals": 2}},
    ]
    for settings in [{"max_speed_kph": 90, "sequence": "seq"}, {"on_conflict": "latest", "version": "seq"}]:
        schema = json.dumps({"fields": more, "gateline": {"extends": "telemetry"} | settings})
        yield files(schema, ndjson(moves[:5]), ndjson(moves[3:]))
    for field, cases in CELLS:
        schema = json.dumps({"fields": [{"name": "n", "type": "integer"}, {"name": "v", **field}], "primaryKey": "n"})
        records = [{"n": n, "v": value} for n, value in enumerate(cases)]
        yield from (files(schema, text) for text in (ndjson(records), table(records)))
    yield from (files(path.read_text(), CSV) for path in CONTRACTS.iterdir())


def zip_seeds():
    yield from (data for data, _ in [*test_inputs.SAME_RESULT.values(), *test_inputs.UNREADABLE.values()])
    yield from (form for form in FORMS.values() if isinstance(form, bytes))
    page = json.dumps([ping(1), ping(2)])
    yield "GLPAGES1\n" + f"page 1 {len(page)} 1 {len(page) - 1}\n{page}\n" * 2
    for text in (CSV, BASE["stop_times.txt"], "a" * 999):
        yield from (zlib.compress(text.encode(), level, -zlib.MAX_WBITS) for level in (0, 1, 9))
    yield test_inputs.zipped({"a.csv": CSV}, zipfile.ZIP_STORED)
    if program := shutil.which("7zz") or shutil.which("7z"):
        with tempfile.TemporaryDirectory() as folder:
            inside = write({"a.csv": CSV * 9}, Path(folder, "inside"))
            command = [program, "a", "-tzip", "-mm=Deflate64", "../wide.zip", "."]
            subprocess.run(command, cwd=inside, check=True, capture_output=True)
            yield Path(folder, "wide.zip").read_bytes()


def every_field(message):
    def value(name, kind):
        if kind in FIELDS:
            return every_field(kind)
        is_text = name.endswith(("id", "text", "name", "label", "plate", "sign", "url", "language", "date", "_time"))
        return "T1" if is_text and kind not in ENUMS else 1

    return {name: value(name, kind) for name, (_, kind) in FIELDS[message].items() if name != "-"}


def realtime_seeds():
    for _, _, *cases in test_realtime_rules.CASES:
        yield from (data for case in cases for data in test_realtime_rules.files_of(case).values())
    yield from (path.read_bytes() for path in (EXAMPLES / "positions").iterdir())
    yield snapshot(NOW, every_field("Entity"))
    yield gzip.compress(snapshot(NOW, every_field("Entity")), mtime=0)


def main(folder):
    for seeds in (csv_seeds, cells_seeds, gtfs_seeds, contracts_seeds, zip_seeds, realtime_seeds):
        corpus = folder / seeds.__name__.removesuffix("_seeds")
        corpus.mkdir(parents=True, exist_ok=True)
        for seed in map(as_bytes, seeds()):
            if len(seed) <= 4096:
                (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    write(test_realtime_rules.TIMETABLE, folder / "timetable.zip")
    fields = [{"name": f"f{at}", **field} for at, (field, _) in enumerate(CELLS)]
    for at, pattern in enumerate(["epoch_seconds", "epoch_millis", "%a %y-%j %I:%M:%S.%f %p%z", "%d %B %Y %Z"]):
        fields.append({"name": f"t{at}", "type": "datetime", "format": pattern})
    (folder / "every_type.json").write_text(json.dumps({"fields": fields}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
