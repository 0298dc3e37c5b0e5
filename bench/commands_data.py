"""Replaces the files of the example agency, in the working folder, with large ones that have many faults."""

import shutil
import subprocess
import sys
from pathlib import Path

from common import REAL_DATA
from fares import MONDAY
from fares_simulator import Conditions, simulate, sql
from gtfs import TILE_FEED
from synthetic import write_feed

# Other benchmarks leave this feed alone, so nothing is tuned to it.
REAL = REAL_DATA / "gtfs" / "wmata-bus-2024.zip"
STOP_TIMES = 3_000_000
CITY = Conditions(seed=5, vehicles=300, riders_per_call=5)
# A tenth of the readings are bad, and one tap in a hundred is never settled.
RECORDS = """
copy (select 'bin-' || range % 5000 as device_id, strftime(timestamp '2026-03-02' + to_seconds(range // 20),
        '%Y-%m-%dT%H:%M:%SZ') as ts, 44 + hash(range) % 9999 / 1e4 as lat, -93 - hash(range, 1) % 9999 / 1e4 as lon,
        hash(range, 2) % 112 as fill_pct from range(1000000)) to 'records/bins.ndjson' (format json);
copy (select 'S' || transaction_id as settlement_id, '2026-03-02' as business_date, transaction_id, amount, currency
      from read_csv('fares/taps-2026-03-02.csv', all_varchar = true) where hash(transaction_id) % 100 > 0
      ) to 'fares/settlements-2026-03-02.csv';
"""


def main() -> None:
    for folder in ("harbour", "positions"):
        shutil.rmtree(folder)
    write_feed(Path("city.zip"), 250_000)
    shutil.unpack_archive("city.zip", "harbour")
    simulate(Path("city.zip"), [MONDAY], Path("simulated"), CITY)
    Path("simulated/snapshots").rename("positions")
    Path("simulated/taps.csv").rename("fares/taps-2026-03-02.csv")
    Path("simulated/devices.csv").rename("fares/devices.csv")
    sql(RECORDS)
    for name, rows in (("old.zip", STOP_TIMES * 9 // 10), ("new.zip", STOP_TIMES)):
        if REAL.exists():
            tile = [sys.executable, TILE_FEED, REAL, name, "--rows", str(rows)]
            subprocess.run([*map(str, tile), "--break-every", "1000"], check=True, stdout=subprocess.DEVNULL)
        else:
            write_feed(Path(name), rows)


if __name__ == "__main__":
    main()
