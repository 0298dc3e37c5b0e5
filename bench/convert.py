"""The peers of `ingest`: turn a GTFS feed into Parquet, with no checks.

Usage: convert.py polars|duckdb FEED.zip OUT, or convert.py polars FOLDER OUT
"""

import sys
import zipfile
from pathlib import Path


def with_polars(source: bytes | Path, target: Path) -> None:
    import polars

    # Faster than read_csv, and than leaving every column as text.
    polars.scan_csv(source, infer_schema_length=10_000).sink_parquet(target)


def with_duckdb(text: str, target: Path) -> None:
    import duckdb

    # Its TIME type would refuse times past 24:00:00.
    duckdb.read_csv(text, header=True, auto_type_candidates=["BIGINT", "DOUBLE", "VARCHAR"]).write_parquet(str(target))


def main() -> None:
    engine, feed, out = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if feed.is_dir():
        for file in feed.glob("*.txt"):
            with_polars(file, out / f"{file.name}.parquet")
        return
    with zipfile.ZipFile(feed) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".txt")):
            if engine == "polars":
                with_polars(archive.read(name), out / f"{name}.parquet")
            else:
                with_duckdb(archive.extract(name, out), out / f"{name}.parquet")


if __name__ == "__main__":
    main()
