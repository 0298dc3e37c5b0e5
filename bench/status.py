"""Times `gateline status` on a year of daily runs of 200 feeds, beside DuckDB getting less from `outcomes`."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from common import EXAMPLE, HERE, command_line
from measure import Command, Targets, measure

DAYS = 365
# Each model is really run, once a day, and its history is then copied for this many feeds.
MODELS = {"weekly": 130, "daily": 10, "flaky": 20, "bins": 40}
QUERY = """
with runs as (
  select feed_id, min(started_at) as started, bool_and(success) as good,
    sum(quarantined) filter (step = 'validate') as bad, sum(total) filter (step = 'validate') as total
  from read_parquet('{lake}/outcomes/*/*/*.parquet') group by feed_id, run_id
), marked as (select *, max(started) filter (good) over (partition by feed_id) as last_success from runs)
select feed_id, any_value(last_success), min(started) filter (started > last_success), arg_max(bad / total, started)
from marked group by feed_id
"""


def drop_inputs(folder: Path, day: int, now: float) -> None:
    """Timetables that change every week or every day, one that is broken one week in five, and telemetry."""
    files = {}
    for model, version in (("weekly", day // 7), ("daily", day), ("flaky", day // 7)):
        if day == 0:
            shutil.copytree(EXAMPLE, folder / model)
        if model == "daily" or day % 7 == 0:
            stops = (EXAMPLE / "stops.txt").read_text().splitlines(keepends=True)
            files[f"{model}/stops.txt"] = "".join(stops[:2] if model == "flaky" and version % 5 == 4 else stops)
            files[f"{model}/stops.txt"] += "\n" * version
    stamp = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(now - 3600))
    pings = ({"device_id": f"bin-{n}", "ts": stamp, "lat": 44, "lon": -63, "fill_pct": n} for n in range(101 + day % 4))
    files["bins.ndjson"] = "".join(json.dumps(ping) + "\n" for ping in pings)
    for name, text in files.items():
        (folder / name).write_text(text)
    for path in [*folder.glob("*/*.txt"), *folder.iterdir()] if day == 0 else (folder / name for name in files):
        os.utime(path, (now - 60, now - 60))


def run_models(gateline: Path, folder: Path) -> None:
    folder.mkdir(parents=True)
    clock = folder / "other_time.so"
    compiler = Path(sys.prefix, "bin", "g++")
    subprocess.run(
        [compiler, "-x", "c", "-shared", "-fPIC", HERE.parent / "tests/other_time.c", "-o", clock], check=True
    )
    config = "".join(f'[feeds.{model}]\nkind = "gtfs"\npath = "{model}"\n' for model in MODELS if model != "bins")
    (folder / "gateline.toml").write_text(config + '[feeds.bins]\nkind = "telemetry"\npath = "bins.ndjson"\n')
    for day in range(DAYS):
        ahead = (day + 1 - DAYS) * 86400 - 120
        drop_inputs(folder, day, time.time() + ahead)
        env = os.environ | {"LD_PRELOAD": str(clock), "SECONDS_AHEAD": str(ahead)}
        done = subprocess.run([gateline, "run"], cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode in (0, 1), done.stderr


def copy_feed(models: Path, model: str, lake: Path, feed: str) -> None:
    """Its commits and the tables about its runs, which is all that `status` could read."""
    old, new = f"feed_id={model}", f"feed_id={feed}"
    for table in ("outcomes", "notices", "feed_versions"):
        if (models / table / old).exists():
            shutil.copytree(models / table / old, lake / table / new, copy_function=os.link)
    (lake / "_commits" / new).mkdir(parents=True)
    for entry in (models / "_commits" / old).iterdir():
        (lake / "_commits" / new / entry.name).write_text(entry.read_text().replace(old, new))


def forget_marks(lake: Path) -> None:
    for folder in (lake / "_commits").iterdir():
        last = max(folder.glob("*.json"))
        last.write_text(json.dumps(json.loads(last.read_text()) | {"marks": {}}, indent=1))


def time_status(gateline: Path, lake: Path) -> int:
    status: Command = [gateline, "status", "--lake", lake]

    def shown() -> list[tuple[str, str, str]]:
        lines = subprocess.run([*status, "--format", "json"], capture_output=True, check=True).stdout.splitlines()
        return [
            (line["state"], line["last_success"][:10], line["last_good_version"]) for line in map(json.loads, lines)
        ]

    answer = shown()
    assert len(answer) == sum(MODELS.values())
    print(f"{len(answer)} feeds, {sum(1 for _ in lake.glob('outcomes/*/*/*.parquet')):,} files of outcomes")
    plain = measure(status, 9)
    page = measure([*status, "--html", lake.with_name("health.html")], 9)
    metrics = measure([*status, "--metrics", lake.with_name("gateline.prom")], 9)
    peer = measure([Path(sys.prefix, "bin", "duckdb"), "-c", QUERY.format(lake=lake)], 1)
    forget_marks(lake)
    unmarked = measure(status)
    assert shown() == answer
    for name, figure in (
        ("status", plain),
        ("status --html", page),
        ("status --metrics", metrics),
        ("status, with no feed run since version 0.1", unmarked),
        ("DuckDB", peer),
    ):
        print(f"  {name}: {1000 * figure.seconds:,.0f} ms, {figure.megabytes:.0f} MB")

    targets = Targets()
    targets.at_most("seconds for status", plain.seconds, 0.1)
    targets.at_most("seconds for the health page", page.seconds, 0.25)
    targets.at_least("times as fast as DuckDB", peer.seconds / plain.seconds, 2)
    return targets.exit_status()


def main() -> int:
    options = command_line(__doc__).parse_args()
    gateline, work = options.gateline.resolve(), options.work.resolve() / "status"
    models, lake = work / "models", work / "lake"
    shutil.rmtree(work, ignore_errors=True)
    run_models(gateline, models)
    for model, count in MODELS.items():
        for number in range(count):
            copy_feed(models / "lake", model, lake, f"{model}-{number}")
    shutil.copy(models / "lake/lake.json", lake)
    status = time_status(gateline, lake)
    shutil.rmtree(work)
    return status


if __name__ == "__main__":
    sys.exit(main())
