"""What an installation holds: the program, its man page and its completions. tests/heavy builds real packages."""

import os
import re
import subprocess

import pytest
import yaml

from conftest import PROGRAM, ROOT


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    output("cmake", "--install", PROGRAM.parent, "--prefix", folder)
    yield folder
    (folder / "bin/gateline").unlink()


def test_the_installed_program_has_its_version(prefix):
    recipe = yaml.safe_load((ROOT / "deploy/conda/recipe.yaml").read_text())
    assert output(prefix / "bin/gateline", "--version") == f"gateline {recipe['package']['version']}\n"


def test_the_man_page_has_every_command_and_option(prefix, gateline):
    page = (prefix / "share/man/man1/gateline.1").read_text().replace("\\&", "").replace("\\-", "-")
    sections = {text.split()[1]: text for text in page.split("\n.SS ")[1:]}
    commands = re.findall(r"^  (\w+)", gateline("--help").stdout, re.MULTILINE)
    assert len(commands) > 20 and page.isascii()
    for command in commands:
        declared = re.findall(r"^ {2,10}(?:-\w,\s*)?(--[\w-]+)", gateline(command, "--help").stdout, re.MULTILINE)
        assert declared or command in ("completions", "manual")
        assert [name for name in declared if f"\\fB{name}\\fR" not in sections[command]] == []


def bash(prefix, line, folder):
    words = line.split(" ")
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _gateline "$1" "${@: -1}" "${@: -2:1}"; echo ${COMPREPLY[*]}"""
    return output(
        "bash", "-c", script, prefix / "share/bash-completion/completions/gateline", *words, cwd=folder
    ).split()


def fish(prefix, line, folder):
    script = f"source '{prefix}/share/fish/vendor_completions.d/gateline.fish'; complete -C '{line}'"
    env = os.environ | {"HOME": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    return [
        offer.split("\t")[0].rstrip("/") for offer in output("fish", "-c", script, cwd=folder, env=env).splitlines()
    ]


@pytest.mark.parametrize("shell", [bash, fish])
@pytest.mark.parametrize(
    "line, offers",
    [
        ("gateline qu", ["quarantine"]),
        ("gateline ingest --pub", ["--publish-blocked"]),
        ("gateline validate --format s", ["sarif"]),
        ("gateline validate me", ["metro", "metro.zip"]),
        ("gateline audit --lake me", ["metro"]),
        ("gateline ingest --feed me", []),
        ("gateline completions z", ["zsh"]),
    ],
)
def test_a_shell_completes(prefix, tmp_path, shell, line, offers):
    (tmp_path / "metro").mkdir()
    (tmp_path / "metro.zip").touch()
    assert sorted(shell(prefix, line, tmp_path)) == offers


def test_zsh_is_told_the_options_of_the_command(prefix):
    script = """_arguments() { print -rl -- $@ }; fpath=($0); autoload _gateline
                words=(gateline validate ''); CURRENT=3; _gateline"""
    specs = output("zsh", "-fc", script, prefix / "share/zsh/site-functions").splitlines()
    assert {":PATH:_files", r"--format=[What to print (default\: text)]:FORMAT:(text json ndjson sarif)"} <= set(specs)


def test_the_recipe_names_the_libraries_of_the_environment():
    environment = (ROOT / "environment.yml").read_text()
    wanted = yaml.safe_load(environment[environment.index("  # Libraries") : environment.index("  # Tests")])
    needs = yaml.safe_load((ROOT / "deploy/conda/recipe.yaml").read_text())["requirements"]
    assert set(needs["host"]) <= set(wanted) <= {*needs["host"], *needs["run"]}


def test_the_build_targets_baseline_x86_64():
    assert not re.search(r" -m(arch|avx|sse[34]|bmi|fma)", (PROGRAM.parent / "compile_commands.json").read_text())


def test_the_github_workflow_passes_actionlint():
    assert output("actionlint", ROOT / "deploy/github/gate-feed.yml") == ""
