"""Queries a lake through `gateline sql`, and gives DuckDB what it needs for one in a bucket."""

import json
import subprocess
import sys
from pathlib import Path

import pyarrow.dataset
import pytest


def rows(gateline, query, *flags, **options):
    lines = gateline("sql", query, "--format", "json", *flags, **options).stdout.splitlines()
    return [tuple(json.loads(line).values()) for line in lines]


def stored_tables(lake):
    """Each table that has files, by name, as pyarrow reads it."""
    roots = {folder.parent for folder in lake.glob("**/feed_id=*") if any(folder.rglob("*.parquet"))}
    return {root.name: pyarrow.dataset.dataset(root, partitioning="hive").to_table() for root in roots}


def home_with_httpfs(home):
    """Returns the variables under which `sql` and `dbt` find the extension installed, and so download nothing."""
    extension = next(Path(sys.prefix, "httpfs").rglob("httpfs.duckdb_extension"), None)
    if extension is None:
        pytest.skip("DuckDB's httpfs extension is absent; `make test` installs it")
    home.mkdir(parents=True, exist_ok=True)
    setting = f"SET extension_directory = '{home}/.duckdb/extensions';"
    (home / ".duckdbrc").write_text(setting)
    subprocess.run([Path(sys.prefix, "bin/duckdb"), "-c", f"{setting} INSTALL '{extension}'; LOAD httpfs"], check=True)
    return {"HOME": str(home)}
