"""Ingests and exports every shared feed, and has the canonical validator judge each zip. It needs Java and Maven."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from common import REAL_DATA, command_line
from gtfs import canonical
from measure import Targets, run_once

SAMPLE_DATE = "2007-06-01"
DANGLING = {"foreign_key_violation", "translation_foreign_key_violation"}
# With one of these the validator drops a file or lacks one, and skips the checks of its references.
UNREAD = {"csv_parsing_failed", "duplicated_column", "empty_column_name", "empty_file", "new_line_in_value"} | {
    "missing_required_column",
    "missing_required_field",
    "missing_required_file",
    "number_out_of_range",
}


def errors_in(report: Path) -> dict[str, int]:
    notices = [
        notice
        for name in ("report.json", "system_errors.json")
        for notice in json.loads((report / name).read_text())["notices"]
    ]
    return {notice["code"]: notice["totalNotices"] for notice in notices if notice["severity"] == "ERROR"}


def without_a_stop(source: Path, target: Path) -> None:
    with zipfile.ZipFile(source) as whole, zipfile.ZipFile(target, "w") as broken:
        for name in whole.namelist():
            lines = whole.read(name).splitlines(keepends=True)
            broken.writestr(name, b"".join(lines[:-1] if name == "stops.txt" else lines))


def main() -> int:
    parser = command_line(__doc__)
    parser.add_argument("feeds", nargs="*", help="only the feeds whose names have one of these words")
    options = parser.parse_args()
    if not REAL_DATA.is_dir() or not shutil.which("mvn"):
        print("skipped: it needs Maven, and the real data in ../shared")
        return 0
    work = options.work.resolve() / "roundtrip"
    shutil.rmtree(work, ignore_errors=True)

    dates = {}
    feeds = json.loads((REAL_DATA / "expected-notices.json").read_text())
    for path, expected in (feeds | {"gtfs/sample-feed-1.zip": {"date": SAMPLE_DATE}}).items():
        name = Path(path).stem
        if options.feeds and not any(word in name for word in [*options.feeds, "sample"]):
            continue
        dates[name] = expected["date"]
        flags: list[str | Path] = ["--feed", name, "--lake", work / "lake", "--feed-date", expected["date"]]
        encoding = "latin1" if name.startswith("atb-nord") else "utf-8"
        run_once([options.gateline, "ingest", REAL_DATA / path, *flags, "--encoding", encoding])
        run_once([options.gateline, "export", "-o", work / f"{name}.zip", *flags])
        run_once([options.gateline, "validate", work / f"{name}.zip", "-d", expected["date"]])
    without_a_stop(work / "sample-feed-1.zip", work / "control.zip")
    runs = [(f"{work / name}.zip", date, str(work / name)) for name, date in (dates | {"control": SAMPLE_DATE}).items()]
    run_once([*canonical(options.work.resolve()), *(word for run in runs for word in run)])

    rules = json.loads(subprocess.check_output([options.gateline, "explain", "--format", "json"]))
    grave = UNREAD | {rule["code"] for rule in rules if rule["tier"] == "P0" or rule["code"].startswith("invalid_")}
    grave -= {"invalid_currency_amount"}
    known = {rule["code"] for rule in rules}
    dangling = unsound = 0
    for name in dates:
        errors = errors_in(work / name)
        print(f"  {name}: {', '.join(f'{count} {code}' for code, count in errors.items()) or 'no error'}")
        dangling += bool(errors.keys() & DANGLING)
        unsound += bool(errors.keys() & grave or errors.keys() - known)
    targets = Targets()
    targets.at_most(f"of {len(dates)} feeds, those with a dangling reference", dangling, 0)
    targets.at_most("those with a P0 code or a file that it could not read", unsound, 0)
    targets.at_least(
        "dangling references found once a stop is taken out", len(errors_in(work / "control").keys() & DANGLING), 1
    )
    return targets.exit_status()


if __name__ == "__main__":
    sys.exit(main())
