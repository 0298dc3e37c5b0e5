"""The demo, and then each command of the tutorial, which must print the lines that it shows; and the manual."""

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


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", re.sub(r"```.*?```", "", page.read_text(), flags=re.S), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_of_the_manual_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\((?!https://)([^)]+)\)", page.read_text())]
    assert len(links) > 100
    for page, link in links:
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (page.name, link)


def test_every_config_of_the_manual_is_accepted(gateline, tmp_path):
    configs = [text for page in PAGES for text in re.findall(r"```toml\n(.*?)```", page.read_text(), re.S)]
    assert len(configs) > 10
    for text in configs:
        (tmp_path / "gateline.toml").write_text(text)
        gateline("validate", ROOT / "examples" / "harbour")  # It reads the whole config, and fetches nothing.
