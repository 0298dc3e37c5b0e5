"""Times `gateline run` on 200 timetables from a web server on loopback: on one core, on two, and unchanged."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from common import HERE, REAL_DATA, command_line
from measure import Command, Targets, measure

REAL = REAL_DATA / "gtfs"
FEEDS = 200


class Handler(SimpleHTTPRequestHandler):
    """Answers If-Modified-Since, as a static host does."""

    protocol_version = "HTTP/1.1"

    def log_message(self, *_: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = FEEDS


@contextlib.contextmanager
def serving(folder: Path) -> Iterator[str]:
    with Server(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def timetables(work: Path) -> list[Path]:
    """The real feeds of 400 KB or more or, where they are absent, generated ones of their sizes."""
    if REAL.is_dir():
        return sorted(path for path in REAL.glob("*.zip") if path.stat().st_size >= 400_000)
    paths = {work / f"synthetic-{rows}.zip": rows for rows in (40_000, 150_000, 450_000)}
    for path, rows in paths.items():
        if not path.exists():
            subprocess.run([sys.executable, HERE / "synthetic.py", path, str(rows), ""], check=True)
    return list(paths)


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    work: Path = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    zips, lake, config = timetables(work), work / "run-lake", work / "run.toml"
    cores = sorted(os.sched_getaffinity(0))[:2]
    targets = Targets()

    with serving(zips[0].parent) as url:
        # Some of the real feeds have P0 findings, and a blocked one would write less than a published one.
        feeds = (f'[feeds.f{number}]\nurl = "{url}/{zips[number % len(zips)].name}"\n' for number in range(FEEDS))
        config.write_text('on_block = "publish"\n' + "".join(feeds))
        run: Command = [options.gateline, "run", "--config", config, "--lake", lake, "--format", "json"]
        print(f"{FEEDS} feeds, from {len(zips)} zips of {sum(path.stat().st_size for path in zips) / 1e6:.0f} MB")
        one = measure(["taskset", "-c", str(cores[0]), *run], options.runs, lake)
        print(f"  one core: {one}")
        two = measure(["taskset", "-c", ",".join(map(str, cores)), *run], options.runs, lake)
        print(f"  two cores: {two}")
        again = measure(run, options.runs)
        print(f"  again, unchanged: {again}")
        lines = subprocess.run(run, check=True, capture_output=True, text=True).stdout.splitlines()
    assert [json.loads(line)["status"] for line in lines] == ["unchanged"] * FEEDS
    shutil.rmtree(lake)

    targets.at_least("times as fast on two cores", one.seconds / two.seconds, 1.7)
    targets.at_most("of the time, unchanged", again.seconds / two.seconds, 0.1)
    targets.at_most("MB, the default budget", two.megabytes, 1000)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
