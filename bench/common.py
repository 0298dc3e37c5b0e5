"""What the benchmarks share: their places and their command line."""

import argparse
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parent / "examples" / "harbour"
# Real feeds, which may be absent.
REAL_DATA = HERE.parent.parent / "shared" / "data"


def command_line(doc: str | None, parts: Sequence[str] = (), work: str | None = None) -> argparse.ArgumentParser:
    """Takes what `make` passes to every benchmark. `work` says what its folder is for."""
    parser = argparse.ArgumentParser(description=doc)
    if parts:
        parser.add_argument("parts", nargs="*", choices=parts, help="what to run (default: all)")
    parser.add_argument("--gateline", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help=work and f"a folder for {work}, which are kept")
    return parser


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
