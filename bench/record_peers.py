"""What a team would write in place of gateline for fare taps: `record_peers.py duckdb|pydantic INPUT FOLDER`."""

import csv
import hashlib
import hmac
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

COLUMNS = {
    "transaction_id": "VARCHAR",
    "tap_timestamp": "TIMESTAMPTZ",
    "device_id": "VARCHAR",
    "fare_media_type": "VARCHAR",
    "amount": "DECIMAL(18, 4)",
    "origin_stop_id": "VARCHAR",
    "vehicle_id": "VARCHAR",
    "sequence": "BIGINT",
    "balance": "DECIMAL(18, 4)",
    "currency": "VARCHAR",
    "card_id": "VARCHAR",
}


def with_duckdb(source: Path, folder: Path) -> None:
    """A typed, deduplicated Parquet file, with no checks, ledger or tokens."""
    import duckdb

    reader = (
        "read_csv('{}', header = true, columns = {})" if source.suffix == ".csv" else "read_ndjson('{}', columns = {})"
    )
    duckdb.sql("SET preserve_insertion_order = false")
    rows = f"SELECT DISTINCT ON (transaction_id) * FROM {reader.format(source, COLUMNS)}"
    duckdb.sql(f"COPY ({rows}) TO '{folder}/taps.parquet' (COMPRESSION zstd)")


def with_pydantic(source: Path, folder: Path) -> None:
    """Checks each record, sets the bad ones aside, drops repeats and makes tokens. It does not archive the input."""
    import pyarrow
    import pyarrow.parquet
    from pydantic import AwareDatetime, BaseModel, Field, ValidationError

    class Tap(BaseModel):
        transaction_id: str
        tap_timestamp: AwareDatetime
        device_id: str
        fare_media_type: str
        amount: Decimal = Field(ge=0)
        origin_stop_id: str | None = None
        vehicle_id: str | None = None
        sequence: int | None = None
        balance: Decimal | None = Field(None, ge=0)
        currency: str | None = None
        transaction_type: Literal["fare", "refund"] | None = None
        card_id: str | None = None

    seen: set[str] = set()
    batch: list[dict[str, Any]] = []

    def flush() -> None:
        pyarrow.parquet.write_table(
            pyarrow.Table.from_pylist(batch), folder / f"{len(seen)}.parquet", compression="zstd"
        )
        batch.clear()

    with source.open() as file, (folder / "bad").open("w") as bad:
        for record in csv.DictReader(file) if source.suffix == ".csv" else file:
            try:
                tap = Tap.model_validate_json(record) if isinstance(record, str) else Tap.model_validate(record)
            except ValidationError as error:
                print(record, error.errors()[0]["type"], file=bad)
                continue
            if tap.transaction_id in seen:
                continue
            seen.add(tap.transaction_id)
            tap.card_id = tap.card_id and hmac.digest(b"key", tap.card_id.encode(), hashlib.sha256).hex()[:32]
            batch.append(tap.__dict__)
            if len(batch) == 50_000:
                flush()
    flush()


if __name__ == "__main__":
    {"duckdb": with_duckdb, "pydantic": with_pydantic}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
