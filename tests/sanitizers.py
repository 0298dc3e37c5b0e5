"""A plugin for a sanitized build: a report fails the test that led to it, whatever exit status that expected."""

import os
import tempfile
from pathlib import Path

import pytest

os.environ["GATELINE_SANITIZED"] = "1"
# Arrow's own allocator would hand memory out again unseen.
os.environ["ARROW_DEFAULT_MEMORY_POOL"] = "system"


def read_and_remove(folder):
    paths = list(folder.iterdir())
    text = "".join(path.read_text(errors="replace") for path in paths)
    for path in paths:
        path.unlink()
    return text


@pytest.fixture(scope="session", autouse=True)
def reports():
    with tempfile.TemporaryDirectory() as folder:
        for tool in ("ASAN", "UBSAN", "TSAN"):
            os.environ[f"{tool}_OPTIONS"] = f"log_path={folder}/{tool}:allow_addr2line=1:handle_abort=1"
        os.environ["UBSAN_OPTIONS"] += ":print_stacktrace=1"
        os.environ["TSAN_OPTIONS"] += f":atexit_sleep_ms=0:suppressions={Path(__file__).with_name('races.ignored')}"
        yield Path(folder)
        assert not read_and_remove(Path(folder))


@pytest.fixture(autouse=True)
def no_report(reports):
    yield
    if text := read_and_remove(reports):
        pytest.fail(text, pytrace=False)
