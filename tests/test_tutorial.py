"""The demo, and then each command of the tutorial, which must print the lines that the tutorial shows."""

import os
import re
import subprocess

from conftest import PROGRAM, ROOT


def test_the_demo_and_the_tutorial(tmp_path):
    env = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
    folder = tmp_path / "demo"
    demo = subprocess.run([ROOT / "examples" / "demo.sh", folder], env=env, capture_output=True, text=True)
    assert demo.returncode == 0, demo.stdout + demo.stderr
    assert "8 published" in demo.stdout and re.search(r"T103 +│ realtime │ bus-11 +│ 1-0715 +│ 002", demo.stdout)
    assert re.search(r"2026-03-02 +CAD +balanced +17.25 +17.25", demo.stdout)
    assert "settlements" in (folder / "health.html").read_text()

    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs" / "tutorial.md").read_text(), re.S)
    steps = [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]]
    assert len(steps) > 10
    for command, *shown in steps:
        done = subprocess.run(command, shell=True, cwd=folder, env=env, capture_output=True, text=True)
        assert done.returncode == int(command.endswith("# exits with 1")), (command, done.stdout, done.stderr)
        assert set(shown) <= set(done.stdout.splitlines()), (command, done.stdout)
