"""Gives gateline input just past the limits that are costly to reach, under a cap on memory and time.

tests/test_limits.py has the others.
"""

import gzip
import os
import shutil
import subprocess
import sys
import threading
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from common import EXAMPLE, command_line
from measure import Targets, apart, run_once

MEMORY_KIB, TIMEOUT_SECONDS = 4 << 20, 120
MIB, GIB = 1 << 20, 1 << 30
STOP_TIMES = b"trip_id,stop_sequence,stop_id\n"
LONG_ROW = b"T,1," + b"x" * 1019 + b"\n"
PING = b'{"device_id": "a", "ts": "2026-03-02T08:00:00Z", "lat": 44, "lon": -63, "fill_pct": 1}\n'


def repeat(path: str, start: bytes, piece: bytes, times: int) -> None:
    with open(path, "wb") as file:
        file.write(start)
        at_once = MIB // len(piece) + 1
        file.writelines([piece * at_once] * (times // at_once) + [piece * (times % at_once)])


def timetable(table: str, start: bytes, piece: bytes, times: int) -> None:
    shutil.copytree(EXAMPLE, "input")
    repeat(f"input/{table}.txt", start, piece, times)


def compressed(piece: bytes, times: int, frames: int) -> None:
    def frame(text: bytes) -> bytes:
        return subprocess.run([Path(sys.prefix, "bin", "zstd")], input=text, capture_output=True, check=True).stdout

    repeat("input", frame(PING), frame(piece * times), frames)


def zip_of(files: int, content: bytes = b"") -> None:
    with zipfile.ZipFile("input", "w") as archive:
        for number in range(files):
            archive.writestr(str(number), content)


def drop_folder(files: int) -> None:
    Path("input").mkdir()
    for number in range(files):
        os.mknod(f"input/{number}")


def blank_page(megabytes: int) -> None:
    Path("input").write_bytes(gzip.compress(b" " * (megabytes * 10**6), 1))


class Flood(BaseHTTPRequestHandler):
    """Sends `input` as a page in gzip, and announces anything else as 5 GiB."""

    def do_GET(self) -> None:
        page = Path("input").read_bytes() if self.path == "/page" else b""
        self.send_response(200)
        self.send_header("Content-Length", str(len(page) or 5 * GIB))
        if page:
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *_: object) -> None:
        pass


@dataclass(frozen=True)
class Limit:
    name: str
    # It writes `input`.
    make: Callable[[], None]
    arguments: str
    message: str
    most_seconds: float = 10
    # The feed that `run` takes.
    source: str = ""


VALIDATE, INGEST = "validate input", "ingest --feed bins --kind telemetry input"
SNAPSHOT = "ingest --feed live --kind gtfs-rt input"
LIMITS = [
    Limit(
        "20 million rows in a table",
        partial(timetable, "stops", b"stop_id\nS\n", b"S\n", 20 * 10**6),
        VALIDATE,
        "more than 20,000,000 rows",
    ),
    Limit(
        "20 million rows in a trip",
        partial(timetable, "stop_times", STOP_TIMES + b"T,1,\n", b"T,1,\n", 20 * 10**6),
        VALIDATE,
        "more than 20,000,000 rows",
    ),
    Limit(
        "1 GiB in a trip",
        partial(timetable, "stop_times", STOP_TIMES + LONG_ROW, LONG_ROW, MIB),
        VALIDATE,
        "larger than the limit of 1,073,741,824 bytes",
    ),
    Limit(
        "1 GiB in a scattered trip",
        partial(timetable, "stop_times", STOP_TIMES, b"U,1,\n" + LONG_ROW * 1024, 1025),
        VALIDATE,
        "larger than the limit of 1,073,741,824 bytes",
    ),
    Limit(
        "a billion lines in a timetable's file",
        partial(timetable, "stop_times", STOP_TIMES, b"\n", 10**9),
        VALIDATE,
        "more than 1,000,000,000 lines",
        most_seconds=30,
    ),
    Limit("a million files in a zip", partial(zip_of, 10**6 + 1), VALIDATE, "limit of 1,000,000 files"),
    Limit(
        "a billion lines of records",
        partial(compressed, b"\n", 10**7, 100),
        INGEST,
        "more than 1,000,000,000 lines",
        most_seconds=30,
    ),
    Limit(
        "1 GiB of a sealed or piped zip",
        partial(zip_of, 1025, bytes(MIB)),
        "ingest --feed taps --kind fare-taps - < input",
        "up to 1,073,741,824 bytes",
    ),
    # Sealed, the zeros take no room on the disk.
    Limit(
        "64 GiB from a pipe",
        partial(drop_folder, 0),
        "ingest --feed taps --kind fare-taps - < /dev/zero",
        "limit of 64 GiB",
        most_seconds=90,
    ),
    Limit("256 MiB in a snapshot", partial(repeat, "input", b"\0", bytes(MIB), 256), SNAPSHOT, "256 M"),
    Limit(
        "a million entities in a snapshot",
        partial(repeat, "input", b"\x0a\x05\x0a\x032.0", b"\x12\x00", 10**6 + 1),
        SNAPSHOT,
        "more than 1,000,000",
    ),
    Limit(
        "200,000 files in a source",
        partial(drop_folder, 200_001),
        "run",
        "more than 200,000 files",
        source='path = "input"',
    ),
    Limit(
        "256 MB in a page",
        partial(blank_page, 257),
        "run",
        "max_size, 256,000,000",
        source='url = "{url}/page"\nrecords = "/all"',
    ),
    Limit(
        "4 GiB in a download", partial(drop_folder, 0), "run", "max_size, 4,294,967,296", source='url = "{url}/file"'
    ),
]


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--only", nargs="+", default=[""], help="the limits whose names have one of these texts")
    options = parser.parse_args()
    gateline, folder = options.gateline.resolve(), options.work.resolve() / "limits"
    os.environ.update(GATELINE_KEY="5f" * 32, no_proxy="127.0.0.1")
    server = HTTPServer(("127.0.0.1", 0), Flood)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    targets = Targets()
    for limit in LIMITS:
        if not any(text in limit.name for text in options.only):
            continue
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        os.chdir(folder)
        apart(limit.make)
        if limit.source:
            source = limit.source.format(url=f"http://127.0.0.1:{server.server_port}")
            Path("gateline.toml").write_text(f'[feeds.bins]\nkind = "telemetry"\n{source}\n')
        script = f'ulimit -d {MEMORY_KIB}; exec timeout {TIMEOUT_SECONDS} "$0" {limit.arguments} --threads 2 >&2'
        figure = run_once(["sh", "-c", script, gateline], [1], limit.message)
        print(f"Past {limit.name}: {figure.cpu_seconds:.2f} s of CPU, {figure}")
        targets.at_most("seconds to refuse", figure.seconds, limit.most_seconds)
    shutil.rmtree(folder, ignore_errors=True)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
