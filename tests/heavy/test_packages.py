"""Both ways to install, from a clone of the last commit, which is deleted before the program runs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from conftest import ROOT

RATTLER = Path(sys.prefix, "rattler/bin/rattler-build")


@pytest.fixture
def clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone"], check=True)
    return tmp_path / "clone"


def check_installed(prefix, folder, has_dbt):
    """Runs the example agency, with no environment activated."""
    shutil.copytree(prefix / "share/gateline/examples", folder)
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(folder)}

    def run(*words, status=0):
        done = subprocess.run(words, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    libraries = re.findall(r"=> (\S+)", run("ldd", prefix / "bin/gateline"))
    assert [path for path in libraries if not path.startswith((str(prefix), "/lib", "/usr/lib"))] == []
    (folder / "new").mkdir()
    run("sh", "-c", "cd new && gateline init && mv gateline.key ..")
    run("gateline", "validate", "harbour", "-d", "2026-03-02", "-o", "report")
    assert (folder / "report/report.html").stat().st_size > 0
    run("gateline", "run", "--no-steps")
    run("gateline", "align", "--taps", "taps", "--changed")
    assert run("gateline", "audit").count("reconciles") == 6
    assert run("gateline", "sql", "select count(*) as n from aligned_taps", "--format", "csv").split() == ["n", "6"]
    if has_dbt:
        run("gateline", "dbt")
    assert "gateline validate" in (prefix / "share/man/man1/gateline.1").read_text()


def test_make_install(clone, tmp_path):
    env = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL")}
    subprocess.run(["make", "install", f"PREFIX={tmp_path}/prefix"], cwd=clone, env=env, check=True)
    shutil.rmtree(clone)
    check_installed(tmp_path / "prefix", tmp_path / "work", has_dbt=True)


def test_the_conda_package(clone, tmp_path):
    channel = tmp_path / "channel"
    build = [RATTLER, "build", "--recipe", "deploy/conda", "--channel", "conda-forge", "--output-dir", channel]
    subprocess.run([*build, "--no-build-id"], cwd=clone, check=True)
    shutil.rmtree(clone)
    shutil.rmtree(channel / "bld", ignore_errors=True)
    conda = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))))
    channels = ["--override-channels", "--channel", channel.as_uri(), "--channel", "conda-forge"]
    subprocess.run([conda, "create", "--yes", "--prefix", tmp_path / "prefix", *channels, "gateline"], check=True)
    check_installed(tmp_path / "prefix", tmp_path / "work", has_dbt=False)
