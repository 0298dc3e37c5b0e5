"""Reads what `export` wrote, and ages a lake, with no help from the program."""

import csv
import functools
import gzip
import io
import json
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import Counter
from datetime import datetime
from decimal import Decimal
from pathlib import Path, PurePosixPath

NUMERIC = re.compile(r"(_lat|_lon|_sequence|_traveled|_factor|_offset|_index|_width|_slope|^price|^amount|^length)$")


@functools.cache
def other_time():
    folder = tempfile.TemporaryDirectory()
    source, library = Path(__file__).with_name("other_time.c"), f"{folder.name}/other_time.so"
    subprocess.run([Path(sys.prefix, "bin", "g++"), "-x", "c", "-shared", "-fPIC", source, "-o", library], check=True)
    return folder, library


def clock(when):
    """The environment in which the program believes that it is noon on a date, or a number of days from now."""
    ahead = when * 86400 if isinstance(when, int) else datetime.fromisoformat(f"{when}T12Z").timestamp() - time.time()
    return {"LD_PRELOAD": other_time()[1], "SECONDS_AHEAD": str(int(ahead))}


def files_in(path):
    if path.is_dir():
        return {file.name: file.read_bytes() for file in path.iterdir()}
    with zipfile.ZipFile(path) as archive:
        return {PurePosixPath(name).name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}


def value_of(column, text):
    if NUMERIC.search(column):
        return Decimal(text) if column in ("price", "amount") else float(text)
    return text.zfill(8) if re.fullmatch(r"\d:\d\d:\d\d", text) else text


def numbered_rows(data, encoding="utf-8-sig"):
    """The line and the filled cells of each row of a CSV file, by value and not by spelling."""
    reader = csv.reader(io.StringIO(data.decode(encoding), None), skipinitialspace=True)
    header = [name.strip() for name in next(reader, [])]
    for row in reader:
        cells = {name: text.strip() for name, text in zip(header, row, strict=False) if text.strip()}
        if cells:
            yield reader.line_num, cells


def values(rows):
    return Counter(frozenset((name, value_of(name, text)) for name, text in cells.items()) for cells in rows)


def rows_of(data):
    return values(cells for _, cells in numbered_rows(data))


def json_rows(folder):
    """With the partition keys that their paths give."""
    rows = []
    for path in sorted(folder.rglob("*.jsonl.gz")):
        keys = dict(part.split("=") for part in path.relative_to(folder).parts if "=" in part)
        rows += [
            json.loads(line, parse_float=Decimal) | keys for line in gzip.decompress(path.read_bytes()).splitlines()
        ]
    return rows


def every_row(lake):
    """All of every table, in the order of its files."""
    roots = [*lake.path.glob("valid/*/*"), *(path for path in lake.path.iterdir() if path.name[0] != "_")]
    found = {}
    for root in roots:
        if root.name != "valid" and any(root.rglob("*.parquet")):
            query = f"select rows::text from read_parquet('{root}/**/*.parquet') rows"
            found[str(root.relative_to(lake.path))] = lake.duckdb.sql(query).fetchall()
    return found
