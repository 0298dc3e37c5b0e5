"""Times commands beside each other, and holds the results against their targets."""

import multiprocessing
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Container, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

type Command = Sequence[str | Path]


@dataclass(frozen=True)
class Figure:
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"


def run_once(command: Command, passing: Container[int] = (0,), saying: str = "") -> Figure:
    """Wall time and peak resident memory of a whole process, which must end with a passing status, and say so much."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        errors.seek(0)
        said = errors.read().decode(errors="replace")
        if process.returncode not in passing or saying not in said:
            raise RuntimeError(f"{command[:12]} ended with {process.returncode}: {said[-2000:]}")
    return Figure(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)


def apart(work: Callable[[], None]) -> None:
    """Does work that takes memory in a process of its own, since the peak of a child starts from that of its parent."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(work).result()


def measure(command: Command, runs: int = 3, scratch: Path | None = None) -> Figure:
    """The median time and the greatest memory. Each run starts with `scratch` empty and the disk idle."""
    figures = []
    for _ in range(runs):
        if scratch is not None:
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir(parents=True)
        os.sync()
        figures.append(run_once(command))
    median = sorted(figures, key=lambda figure: figure.seconds)[runs // 2]
    return Figure(median.seconds, median.cpu_seconds, max(figure.megabytes for figure in figures))


class Targets:
    """Prints each figure beside its target, and remembers the misses."""

    def __init__(self) -> None:
        self.missed: list[str] = []

    def at_most(self, name: str, value: float, limit: float) -> None:
        self._note(name, value, f"at most {limit:g}", value <= limit)

    def at_least(self, name: str, value: float, limit: float) -> None:
        self._note(name, value, f"at least {limit:g}", value >= limit)

    def _note(self, name: str, value: float, target: str, met: bool) -> None:
        print(f"  {'met   ' if met else 'MISSED'} {name}: {value:.2f} ({target})", flush=True)
        if not met:
            self.missed.append(name)

    def exit_status(self) -> int:
        print(f"\n{len(self.missed)} targets missed" if self.missed else "\nAll targets met")
        return 1 if self.missed else 0
