"""Times every command in every output format, on the example agency and on a large one with many faults."""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from common import EXAMPLE, HERE, command_line
from measure import run_once

DAY = "--from 2026-03-02 --to 2026-03-02"
TEXT_OR_JSON = ("text", "json")
# A command's words and formats. Each runs on a lake that has everything, or with `--lake empty` on none.
CASES: list[tuple[str, tuple[str, ...]]] = [
    ("validate new.zip -d 2026-03-02", ("text", "json", "ndjson", "sarif")),
    ("validate new.zip -d 2026-03-02 -o out", ()),
    ("-i new.zip -o out", ()),
    ("ingest new.zip --feed metro --lake empty --publish-blocked", TEXT_OR_JSON),
    ("ingest new.zip --feed metro --lake empty --publish-blocked --log out", ()),
    ("ingest new.zip --feed metro --publish-blocked", ()),
    ("ingest records/bins.ndjson --feed bins --lake empty", TEXT_OR_JSON),
    ("ingest records/bins.ndjson --feed again --kind telemetry --log out", ()),
    ("ingest fares/taps-2026-03-02.csv --feed taps --lake empty", TEXT_OR_JSON),
    ("ingest positions --feed buses --kind gtfs-rt --schedule harbour", TEXT_OR_JSON),
    ("run --lake empty", TEXT_OR_JSON),
    ("run", TEXT_OR_JSON),
    ("status", TEXT_OR_JSON),
    ("status --html out", ()),
    ("status --metrics out", ()),
    ("audit", TEXT_OR_JSON),
    ("quarantine", TEXT_OR_JSON),
    ("replay --feed bins", TEXT_OR_JSON),
    ("replay --feed metro --publish-blocked --from 2000-01-01 --to 2100-01-01", ()),
    ("unseal {sealed}", ()),
    ("snapshot --feed positions", TEXT_OR_JSON),
    ("snapshot latest --feed positions", ()),
    (f"align --taps taps {DAY}", TEXT_OR_JSON),
    (f"reconcile --taps taps {DAY}", TEXT_OR_JSON),
    ("sql 'from fare_taps'", ("text", "json", "csv")),
    *((f"catalog --dialect {engine}", ()) for engine in ("duckdb", "spark", "trino")),
    ("catalog --dialect bigquery --location gs://bucket/lake", ()),
    ("catalog --dialect dbt -o out", ()),
    ("export --feed metro -o out", ()),
    ("export --format jsonl -o out", ()),
    ("diff --feed metro", TEXT_OR_JSON),
    ("compact", TEXT_OR_JSON),
    ("explain", TEXT_OR_JSON),
    ("init out", ()),
    ("completions bash", ()),
    ("manual", ()),
]


def prepare(gateline: Path, is_large: bool) -> None:
    """Leaves the inputs in the working folder, and in `full` a lake that has them all."""
    shutil.copytree(EXAMPLE.parent, ".", dirs_exist_ok=True)
    Path("gateline.key").write_text("be" * 32)  # The taps are invented.
    if is_large:
        subprocess.run([sys.executable, HERE / "commands_data.py"], check=True)
    else:
        for name in ("old", "new"):
            shutil.make_archive(name, "zip", "harbour")
    for file in Path().rglob("*"):
        os.utime(file, (0, 0))  # A run waits for files that are new.
    shutil.rmtree("lake", ignore_errors=True)
    run_once([gateline, "run"], passing=(0, 1))
    for name, date in (("old.zip", "2026-03-01"), ("new.zip", "2026-03-02")):
        run_once([gateline, "ingest", name, "--feed", "metro", "--feed-date", date, "--publish-blocked"])
    Path("lake").rename("full")


def time_case(gateline: Path, words: str, runs: int) -> str:
    figures = []
    for _ in range(runs):
        subprocess.run("rm -rf lake empty out && cp -al full lake && sync", shell=True, check=True)
        sealed = next(Path("lake").glob("raw/feed_id=taps/*/*")).relative_to("lake")
        figures.append(run_once([gateline, *shlex.split(words.format(sealed=sealed))], passing=(0, 1)))
    median = sorted(figures, key=lambda figure: figure.seconds)[runs // 2]
    return f"{median.seconds:6.2f} s {median.cpu_seconds:5.2f} s {median.megabytes:4.0f} MB"


def main() -> int:
    parser = command_line(__doc__, work="the inputs")
    parser.add_argument("only", nargs="*", help="the commands to time (default: all)")
    parser.add_argument("--runs", type=int, default=3, help="how often to time each command")
    options = parser.parse_args()
    gateline, work = options.gateline.resolve(), options.work.resolve() / "commands"
    folders = [work / "small", work / "large"]
    for folder in (folder for folder in folders if not (folder / "full").exists()):
        folder.mkdir(parents=True, exist_ok=True)
        os.chdir(folder)
        prepare(gateline, folder.name == "large")

    print(f"{'Wall time, CPU time and memory':80} {'Small':24}  Large")
    for words, formats in CASES:
        if options.only and words.split()[0] not in options.only:
            continue
        for whole in [f"{words} --format {name}" for name in formats] or [words]:
            cells = []
            for folder in folders:
                os.chdir(folder)
                cells.append(time_case(gateline, whole, options.runs))
            print(f"{whole:78}", *cells, sep="  ", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
