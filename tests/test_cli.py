"""Usage, exit statuses, the config, and the stand-in for the canonical validator."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shlex
import struct
import subprocess
import termios

import pytest

from conftest import PROGRAM, ROOT
from feeds import BASE, DATE, cells, feed, write
from records import Feed, ping

BY_TIER = {
    "clean": BASE,
    "P2": feed(feed_info=None),
    "P1": feed(routes=cells(2, route_color="0")),
    "P0": feed(trips=cells(2, route_id="R9")),
}


@pytest.mark.parametrize(
    ("flags", "statuses"),
    [
        ((), [0, 0, 0, 1]),
        (("--fail-on", "P1"), [0, 0, 1, 1]),
        (("--fail-on", "p2"), [0, 1, 1, 1]),
        (("--fail-on", "never"), [0] * 4),
    ],
)
def test_fail_on(gateline, tmp_path, flags, statuses):
    for (name, files), status in zip(BY_TIER.items(), statuses, strict=True):
        gateline("validate", write(files, tmp_path / f"{name}.zip"), "-d", DATE, *flags, status=status)
    assert {path.suffix for path in tmp_path.iterdir()} == {".zip"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("valdate feed.zip", "Did you mean validate?"),
        ("validate feed.zip --ouput report", "there is no option --ouput. Did you mean --output?"),
        ("ingest feed.zip --fed=metro", "there is no option --fed. Did you mean --feed?"),
        ("validate feed.zip --format jsn", "--format is one of text, json, ndjson, sarif, and not 'jsn'"),
        ("sql select 1", "'1' is one argument too many"),
        ("status metro", "'metro' needs an option before it, such as --feed"),
        ("diff feed.zip taps.zip", "versions in the lake, not files"),
        ("validate nowhere.zip", "no file or folder"),
        ("validate feed.zip -d 02/03/2026", "YYYY-MM-DD"),
        ("validate feed.zip --encoding klingon", "unknown encoding"),
        ("validate feed.zip --threads 0", "--threads"),
        ("validate feed.zip --bounds 1,2,3", "west, south, east, north"),
        ("ingest feed.zip", "--feed"),
        ("ingest taps.csv --feed metro", "--kind"),
        ("ingest taps.zip --feed metro", "--kind"),
        ("ingest feed.zip --feed metro --log no/such/folder/log", "--log"),
        *((f"ingest feed.zip --feed {name}", name) for name in ("Metro", "04", "a/b", "../up", "null", "epoch")),
        ("audit", "lake"),
        ("quarantine --rule invalid_colour", "Did you mean invalid_color?"),
        ("explain invalid_colour", "Did you mean invalid_color?"),
    ],
)
def test_wrong_usage_is_explained_and_leaves_nothing(gateline, tmp_path, words, message):
    write(BASE, tmp_path / "feed.zip")
    write({"taps.csv": "card\n4111111111111111\n"}, tmp_path / "taps.zip")
    (tmp_path / "taps.csv").write_text("card\n4111111111111111\n")
    done = gateline(*words.split(), status=2)
    assert message in done.stderr and done.stdout == ""
    assert not (tmp_path / "lake").exists()


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("lake = \n", "gateline.toml:1:"),
        ("[feeds.metro]\nencodng = 'latin1'\n", "gateline.toml:2: unknown setting 'encodng'. Did you mean encoding?"),
        ("\n[rules.invalid_colour]\ntier = 'P2'\n", "gateline.toml:2: there is no rule"),
        ("[rules.invalid_color]\ntier = 'P3'\n", "P0, P1, P2"),
        ("[rules.invalid_color]\nthreshold = 3\n", "has no threshold"),
        ("[rules.invalid_color]\nwaive = ''\n", "reason"),
        ("max_quarantine_rate = 20\n", "from 0 to 1"),
    ],
)
def test_a_config_mistake_names_its_line(gateline, tmp_path, config, message):
    (tmp_path / "gateline.toml").write_text(config)
    assert message in gateline("validate", write(BASE, tmp_path / "feed.zip"), status=2).stderr


def test_the_lake_is_found_from_the_config(gateline, tmp_path):
    (tmp_path / "ops").mkdir()
    (tmp_path / "ops" / "gateline.toml").write_text("lake = 'data'\n")
    gateline("ingest", write(BASE, tmp_path / "feed.zip"), "--feed", "metro", "--config", "ops/gateline.toml")
    assert (tmp_path / "ops" / "data" / "lake.json").exists()


def test_ingest_logs_its_findings(lake, tmp_path):
    lake.ingest(BY_TIER["P1"], "--log", "log")
    (line,) = map(json.loads, (tmp_path / "log").read_text().splitlines())
    assert (line["feed_id"], line["rule_id"], line["row_index"], line["raw_value"]) == (
        "metro",
        "invalid_color",
        2,
        "0",
    )


def test_colour_and_progress_appear_on_a_terminal_only(gateline, tmp_path):
    path = write(BY_TIER["P1"], tmp_path / "feed.zip")
    done = gateline("ingest", path, "--feed", "metro")
    assert "\x1b" not in done.stdout and done.stderr == ""

    # The run waits for the feed's lock, which makes it a long one.
    lock = os.open(tmp_path / "lake" / "_commits" / "feed_id=metro", os.O_RDONLY)
    fcntl.flock(lock, fcntl.LOCK_EX)
    screen, terminal = pty.openpty()
    with subprocess.Popen([PROGRAM, "ingest", path, "--feed", "metro"], cwd=tmp_path, stdout=terminal, stderr=terminal):
        os.close(terminal)
        try:
            assert re.search(rb"metro \[ +\] +0%", os.read(screen, 4096))
        finally:
            os.close(lock)
        shown = b""
        while b"unchanged" not in shown:
            shown += os.read(screen, 4096)
    assert b"\x1b[1m" in shown


def on_a_terminal(columns, folder, *words):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, columns, 0, 0))
    shown = b""
    with subprocess.Popen([PROGRAM, *words], cwd=folder, stdout=terminal, env=os.environ | {"NO_COLOR": "1"}):
        os.close(terminal)
        with contextlib.suppress(OSError):  # The end of a terminal's output is an error.
            while piece := os.read(screen, 4096):
                shown += piece
    os.close(screen)
    return shown.decode().splitlines()


def test_text_fits_the_terminal(lake, tmp_path):
    lake.ingest(BY_TIER["P1"])
    for words in (["--help"], ["quarantine", "--help"], ["validate", write(BY_TIER["P1"], tmp_path / "f.zip").name]):
        assert 60 < max(map(len, on_a_terminal(80, tmp_path, *words))) <= 80
    narrow, wide = (on_a_terminal(columns, tmp_path, "status")[0] for columns in (72, 200))
    assert len(narrow) <= 72 and "Quarantined" in narrow and "Last good version" in wide


def test_the_examples_in_the_help_are_well_formed(gateline):
    commands = re.findall(r"^  (\w+)", gateline("--help").stdout, re.M)
    helps = "".join(gateline("help", command).stdout for command in commands)
    examples = re.findall(r"^  gateline (.+)", helps, re.M)
    assert len(examples) > 15
    for example in examples:
        # All but one stop for want of a file or a lake, which is after their words are read.
        assert "--help" not in gateline(*shlex.split(example), status=0 if "explain" in example else 2).stderr


def test_validate_says_when_the_config_lacks_the_feed(gateline, tmp_path):
    (tmp_path / "gateline.toml").write_text("[feeds.metro]\ncountry = 'US'\n")
    path = write(BASE, tmp_path / "feed.zip")
    assert "Did you mean metro?" in gateline("validate", path, "--feed", "metr").stderr
    assert gateline("validate", path, "--feed", "metro").stderr == ""


def test_run_says_why_an_input_is_blocked(gateline, tmp_path):
    (tmp_path / "gateline.toml").write_text("[feeds.bins]\nkind = 'telemetry'\npath = 'bins.csv'\n")
    (tmp_path / "bins.csv").write_text("device_id,ts,lat,lon,fill_pct\nb1,2026-03-02 08:15,1,1,1\n")
    assert "has no time zone" in gateline("run", status=1).stderr


def test_quarantine_shows_what_replays_left(lake, gateline):
    pings = Feed(lake, "telemetry")
    pings.ingest([ping(1), ping(2, ts="2026-03-02 08:15"), ping(3, ts="2026-03-02 08:16", fill_pct=140)])
    pings.configure("contract.timezone = 'UTC'")
    pings.replay()
    still = pings.run("quarantine").stdout
    assert "over the maximum" in still and "time zone" not in still
    assert still.endswith("1 entry. Replays have settled 1 more, which --settled adds.\n")
    assert "A replay settled it: published." in pings.run("quarantine", "--settled").stdout
    assert pings.ledger("source_line", "resolution") == [(2, "published"), (3, "quarantined")]
    (entry,) = pings.lines("quarantine", "--reason", "out_of_range")
    assert (entry["rule_id"], entry["last_replay"]["rule_id"]) == ("record_bad_timestamp", "record_out_of_range")

    lake.ingest(BY_TIER["P1"])
    assert "1 entry." in gateline("quarantine", "--table", "routes.txt").stdout


def test_stand_in_takes_the_canonical_flags(gateline, tmp_path):
    write(BY_TIER["P0"], tmp_path / "feed.zip")
    gateline(*f"-i feed.zip -o out -d {DATE} -c uk -t 1 -p -svu -n -v v.json -r r.html -e e.json".split())
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"v.json", "r.html", "e.json", "notice_schema.json"}
    report = json.loads((tmp_path / "out" / "v.json").read_text())
    assert (report["summary"]["countryCode"], report["summary"]["threads"]) == ("GB", 1)
    printed = gateline("--input", "feed.zip", "--stdout", "--date", DATE, "--country_code", "xx").stdout
    assert json.loads(printed)["notices"] == report["notices"]


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("-i feed.zip", 1),
        ("-o out", 1),
        ("-i feed.zip -o out --stdout", 1),
        ("-i feed.zip -o out --nonsense", 1),
        ("-i feed.zip -o out -d soon", 255),
        ("-i nowhere.zip -o out", 255),
        ("-n -o out", 0),
    ],
)
def test_stand_in_has_the_canonical_exit_statuses(gateline, tmp_path, words, status):
    write(BASE, tmp_path / "feed.zip")
    gateline(*words.split(), status=status)


def test_the_example_shows_each_kind_of_loss(lake):
    line = lake.ingest(ROOT / "examples" / "harbour")
    assert (line["status"], line["quarantined"], line["duplicate"], line["cells_set_aside"]) == ("published", 6, 1, 1)
