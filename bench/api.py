"""Times pulling fare taps from an API on loopback, beside dlt, and measures how well a rate limit is used."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import urlopen

from common import HERE, command_line
from measure import Command, Figure, measure, run_once
from records import Bench

TAPS, MOST_TAPS = 1_000_000, 4_000_000
RATE, SECONDS = 25, 20
CURSOR = 'type = "cursor", param = "cursor", next = "/next_cursor"'
OFFSET = 'type = "offset", param = "offset", total = "/total"'
INCREMENTAL = 'incremental = { field = "tap_timestamp", param = "since" }'


class ApiBench(Bench):
    url: str
    dlt: Path

    def pull(self, query: str, paging: str = CURSOR, more: str = "", limit: int = 500) -> Command:
        config = self.work / "api.toml"
        config.write_text(
            f'[feeds.taps]\nkind = "fare-taps"\nurl = "{self.url}/taps?{query}"\nrecords = "/transactions"\n'
            f'paging = {{ {paging}, limit_param = "limit", limit = {limit} }}\n{INCREMENTAL}\n{more}\n'
        )
        return [self.gateline, "run", "--config", config, "--lake", self.scratch / "lake"]

    def rows(self, files: str) -> int:
        script = "import duckdb, sys; print(duckdb.read_parquet(sys.argv[1]).shape[0])"
        return int(subprocess.check_output([sys.executable, "-c", script, self.scratch / files]))

    def time_pull(self, count: int, paging: str = CURSOR, runs: int = 3) -> Figure:
        figure = measure(self.pull(f"count={count}", paging), runs, self.scratch)
        # Of every 1,000 taps, five are repeats and two are bad.
        assert self.rows("lake/valid/**/*.parquet") == count * 993 // 1000
        run_once([self.gateline, "audit", "--lake", self.scratch / "lake"])
        print(f"{count:,} taps by {paging.split('"')[1]}: {figure}, {figure.cpu_seconds:.2f} s of CPU", flush=True)
        return figure

    def peer(self) -> None:
        ours = [self.time_pull(TAPS, paging) for paging in (CURSOR, OFFSET)]
        command: Command = [self.dlt, HERE / "api_dlt.py", f"{self.url}/taps?count={TAPS}", self.scratch]
        theirs = measure(command, 1, self.scratch)
        assert self.rows("lake/*/taps/*.parquet") == TAPS
        print(f"dlt: {theirs}")
        self.targets.at_least("times as fast as dlt", theirs.seconds / max(figure.seconds for figure in ours), 5)
        self.targets.at_most("MB", max(figure.megabytes for figure in ours), 200)

    def scale(self) -> None:
        small, large = self.time_pull(TAPS, runs=1), self.time_pull(MOST_TAPS, runs=1)
        self.targets.at_most("MB for four times the taps", large.megabytes, 200)
        self.targets.at_most("times the memory", large.megabytes / small.megabytes, 1.2)

    def limits(self) -> None:
        cases = {
            "RateLimit": ("tell=draft", CURSOR, ""),
            "X-RateLimit": ("tell=unix", CURSOR, ""),
            "a configured pace": ("", CURSOR, f'pace = "{RATE}/s"'),
            "RateLimit, answers that take 100 ms": ("tell=draft&delay=0.1", OFFSET, "concurrency = 4"),
            "Retry-After alone": ("", CURSOR, ""),
        }
        for name, (query, paging, more) in cases.items():
            urlopen(f"{self.url}/stats").close()
            measure(self.pull(f"count={RATE * SECONDS * 100}&rate={RATE}&{query}", paging, more, 100), 1, self.scratch)
            with urlopen(f"{self.url}/stats") as stats:
                answers = json.load(stats)
            served = [int(when) for when, status in answers if status == 200]
            # The first and the last second are only partly the client's.
            whole = [second for second in served if served[0] < second < served[-1]]
            print(f"{RATE} requests a second, by {name}")
            self.targets.at_least("% of the allowance", 100 * len(whole) / RATE / (served[-1] - served[0] - 1), 90)
            self.targets.at_most("% of 429s", 100 * (1 - len(served) / len(answers)), 1)


def main() -> int:
    parts = ["peer", "scale", "limits"]
    parser = command_line(__doc__, parts, "1 GB of taps")
    parser.add_argument("--dlt", type=Path, default=Path(sys.prefix) / "dlt/bin/python", help="a Python that has dlt")
    options = parser.parse_args()
    bench = ApiBench(options.gateline, options.work.resolve())
    bench.dlt = options.dlt
    command: Command = [sys.executable, HERE / "api_vendor.py", bench.taps("ndjson", MOST_TAPS, per_day=TAPS)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as vendor:
        try:
            assert vendor.stdout is not None
            bench.url = f"http://127.0.0.1:{int(vendor.stdout.readline())}"
            for part in options.parts or parts:
                getattr(bench, part)()
        finally:
            vendor.terminate()
    shutil.rmtree(bench.scratch)
    return bench.targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
