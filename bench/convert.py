"""The peers of `ingest`: turn a GTFS zip into Parquet, with no checks. Usage: convert.py polars|duckdb FEED.zip OUT"""

import sys
import zipfile
from pathlib import Path


def with_polars(archive: zipfile.ZipFile, names: list[str], out: Path) -> None:
    import polars

    for name in names:
        # Faster than read_csv, and than leaving every column as text.
        polars.scan_csv(archive.read(name), infer_schema_length=10_000).sink_parquet(out / f"{name}.parquet")


def with_duckdb(archive: zipfile.ZipFile, names: list[str], out: Path) -> None:
    import duckdb

    for name in names:
        text = archive.extract(name, out)
        # Its TIME type would refuse times past 24:00:00.
        duckdb.read_csv(text, header=True, auto_type_candidates=["BIGINT", "DOUBLE", "VARCHAR"]).write_parquet(
            f"{text}.parquet"
        )


def main() -> None:
    engine, feed, out = sys.argv[1:]
    with zipfile.ZipFile(feed) as archive:
        names = [name for name in archive.namelist() if name.endswith(".txt")]
        {"polars": with_polars, "duckdb": with_duckdb}[engine](archive, names, Path(out))


if __name__ == "__main__":
    main()
