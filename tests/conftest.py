import os
import subprocess
from pathlib import Path

import pytest

from buckets import gs_server, s3_server, stored  # noqa: F401
from lakes import Lake
from records import Feed
from runs import Project
from servers import site, sshd  # noqa: F401
from vendor import vendor  # noqa: F401

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = Path(os.environ.get("GATELINE", ROOT / "build" / "gateline")).resolve()
SHARED = ROOT.parent / "shared" / "data"


@pytest.fixture
def gateline(tmp_path):
    """Runs the real program, by default in the test's own folder, and checks its exit status (None accepts any)."""

    def run(*args, status=0, cwd=None, env=None, **options):
        done = subprocess.run(
            [PROGRAM, *map(str, args)],
            cwd=cwd or tmp_path,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            timeout=300,
            **options,
        )
        assert status in (None, done.returncode), f"status {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr}"
        return done

    return run


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data in ../shared is absent")
    return SHARED


@pytest.fixture
def lake(gateline, tmp_path):
    return Lake(gateline, tmp_path / "lake")


@pytest.fixture
def pings(lake):
    """A feed of telemetry. Whatever the test does with it, the lake must reconcile afterwards, and without a key."""
    yield Feed(lake, "telemetry")
    if lake.path.exists():
        lake.audit()


@pytest.fixture
def taps(pings):
    pings.use("fare-taps")
    return pings


@pytest.fixture
def project(lake):
    """A place to run a config in. Whatever the test does there, the lake must reconcile afterwards."""
    yield Project(lake, PROGRAM)
    if lake.path.exists():
        lake.audit()
