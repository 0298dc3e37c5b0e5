"""600 feeds of about 20 KB, from 200 agencies with a timetable each, polled every 20 seconds while some hang."""

import asyncio
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb

from common import command_line
from measure import Targets
from realtime_data import Network

EVERY = 20
KINDS = ("positions", "updates", "alerts")


class Server:
    """Each feed changes at every tick. One in 20 hangs: half before its answer, and half in the middle of it."""

    def __init__(self, network: Network, feeds: list[str]) -> None:
        self.network, self.tick = network, 0
        self.bodies: dict[str, bytes] = {}
        self.hanging = {feed: at % 40 == 0 for at, feed in enumerate(feeds) if at % 20 == 0}
        self.served: Counter[str] = Counter()

    def body(self, kind: str) -> bytes:
        if (tick := int(time.time()) // EVERY * EVERY) != self.tick:
            network, self.tick = self.network, tick
            made = network.vehicle_positions(tick), network.trip_updates(tick, 1), network.service_alerts(tick, 105)
            self.bodies = dict(zip(KINDS, made, strict=True))
        return self.bodies[kind]

    async def answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                feed = (await reader.readuntil(b"\r\n\r\n")).split()[1][1:].decode()
                body = self.body(feed.split("-")[1])
                response = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
                writer.write(response[: 1000 * self.hanging[feed]] if feed in self.hanging else response)
                self.served[feed] += 1
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()


async def watch(
    gateline: Path, folder: Path, server: Server, feeds: list[str], ticks: int
) -> tuple[float, float, float]:
    """The seconds, CPU seconds and peak megabytes of the whole process, with its last commits."""
    async with await asyncio.start_server(server.answer, "127.0.0.1", 0, backlog=1024) as listening:
        url = f"http://127.0.0.1:{listening.sockets[0].getsockname()[1]}"
        config = '[metrics]\nlisten = "127.0.0.1:0"\n'
        for feed in feeds:
            config += f'[feeds.{feed}]\nkind = "gtfs-rt"\nurl = "{url}/{feed}"\nschedule = "{feed.split("-")[0]}"\n'
        (folder / "gateline.toml").write_text(config)
        await asyncio.sleep(-time.time() % EVERY)
        started = time.monotonic()
        with (folder / "output").open("w") as output:
            process = subprocess.Popen([gateline.resolve(), "run", "--watch"], cwd=folder, stdout=output, stderr=output)
        await asyncio.sleep(ticks * EVERY - 1)
        process.send_signal(signal.SIGTERM)
        _, status, usage = await asyncio.to_thread(os.wait4, process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            raise RuntimeError(f"gateline ended with {process.returncode}; see {folder / 'output'}")
        return time.monotonic() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("--agencies", type=int, default=200)
    parser.add_argument("--ticks", type=int, default=15)
    arguments = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    folder = arguments.work / "realtime_poll"
    shutil.rmtree(folder, ignore_errors=True)
    network = Network(17, int(time.time()) - 3600, 16)
    network.write_timetable(folder / "gtfs")
    agencies = [f"agency{number}" for number in range(arguments.agencies)]
    for agency in agencies:
        where = ["--feed", agency, "--feed-date", network.date, "--lake", str(folder / "lake")]
        subprocess.run([arguments.gateline, "ingest", folder / "gtfs", *where], check=True, stdout=subprocess.DEVNULL)

    feeds = [f"{agency}-{kind}" for agency in agencies for kind in KINDS]
    server = Server(network, feeds)
    seconds, cpu_seconds, megabytes = asyncio.run(watch(arguments.gateline, folder, server, feeds, arguments.ticks))
    lake = folder / "lake"
    answered = f"max(epoch(started_at) % {EVERY} + duration_ms / 1000)"
    outcomes = duckdb.sql(
        f"select feed_id, count(*), count(*) filter (status = 'fetched'), {answered} "
        f"from '{lake}/outcomes/**/*.parquet' where step = 'fetch' and feed_id like '%-%' group by feed_id"
    ).fetchall()
    healthy = [row for row in outcomes if row[0] not in server.hanging]
    published = f"select sum(valid) from '{lake}/outcomes/**/*.parquet' where step = 'publish' and feed_id like '%-%'"
    print(f"{len(feeds)} feeds, of which {len(server.hanging)} hang, for {arguments.ticks} ticks")
    print("  bytes of a snapshot:", {kind: len(body) for kind, body in server.bodies.items()})
    print(f"  {duckdb.sql(published).fetchall()[0][0]:,} entities published")
    print(f"  {cpu_seconds:.1f} s of CPU in {seconds:.0f} s")
    print(f"  the latest answer came {max(row[3] for row in healthy):.1f} s into its tick")
    targets = Targets()
    due = (len(feeds) - len(server.hanging)) * arguments.ticks
    fetched = sum(min(row[2], server.served[row[0]], arguments.ticks) for row in healthy)
    targets.at_most("ticks of healthy feeds that were not fetched", due - fetched, 0)
    targets.at_most("ticks without an outcome", len(feeds) * arguments.ticks - sum(row[1] for row in outcomes), 0)
    targets.at_most("cores", cpu_seconds / seconds, 0.5)
    targets.at_most("peak memory in MB", megabytes, 1000)
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
