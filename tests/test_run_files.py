"""`gateline run` on feeds that come as files: from a web server, a folder or an SFTP server."""

import gzip
import json
import os
import random
import signal
import subprocess
import threading
import time

import pytest

from feeds import BASE, cells, feed, swap, write
from live_feeds import Realtime
from records import CARD, ndjson, ping, table, tap
from runs import zipped
from servers import Site, free_port, wait_until
from snapshots import position, snapshot

GOOD = zipped(BASE)
RENAMED = zipped(feed(stops=swap("Mill Pond", "Mill Race")))
BROKEN = zipped(feed(stop_times=cells(2, stop_id="nowhere")))
HASTY = 'retry = { attempts = 3, backoff = "1ms" }\n'
PINGS = 'kind = "telemetry"\npath = "drop/*"\n'


def first_stop(project):
    return project.lake.column("stops", "stop_name", "where stop_id = 'S1'")


@pytest.fixture
def metro(project, site):
    site.files["/gtfs.zip"] = GOOD
    project.configure(metro=f'url = "{site.url}/gtfs.zip"\n{HASTY}')
    return project


def test_a_timetable_is_downloaded_only_when_it_has_changed(metro, site):
    line = metro.one()
    assert line["status"] == "published" and (metro.lake.path / line["raw_path"]).read_bytes() == GOOD
    assert line["raw_path"].endswith(".zip")
    assert metro.one()["status"] == "unchanged"
    site.files["/gtfs.zip"] = RENAMED
    assert metro.one()["status"] == "published"
    assert first_stop(metro) == ["Mill Race"]
    assert site.statuses() == [200, 304, 200]
    assert metro.fetches("metro") == [("archived", 200, None), ("unchanged", 304, None), ("archived", 200, None)]
    assert set(metro.lake.column("outcomes", "source_url", "")) == {f"{site.url}/gtfs.zip"}


def test_the_same_bytes_from_a_server_without_validators_are_not_judged_again(metro, site):
    site.has_tags = False
    metro.one()
    assert metro.one()["files"] == 0
    assert metro.fetches("metro")[-1] == ("unchanged", 200, None)


def test_a_blocked_timetable_stays_blocked_after_a_304_until_the_config_lets_it_in(metro, site):
    metro.one()
    site.files["/gtfs.zip"] = BROKEN
    assert metro.one(status=1)["status"] == "blocked"
    entries = metro.lake.count("quarantine")
    assert metro.one(status=1)["status"] == "blocked"
    assert metro.lake.count("quarantine") == entries and metro.lake.count("trips") == 2
    metro.configure(metro=f'url = "{site.url}/gtfs.zip"\non_block = "publish"')
    assert metro.one()["published_blocked"]
    assert metro.lake.count("trips") == 1
    assert site.statuses() == [200, 200, 304, 304]


def test_a_page_in_place_of_the_zip_fails_every_run_and_keeps_the_last_version(metro, site):
    metro.one()
    site.files["/gtfs.zip"] = b"<!DOCTYPE html><html><body>Moved</body></html>"
    assert "HTML" in metro.one(status=1)["error"]
    assert metro.one(status=1)["status"] == "failed"
    assert first_stop(metro) == ["Mill Pond"]
    site.files["/gtfs.zip"] = GOOD
    assert metro.one()["status"] == "unchanged"


def test_a_304_does_not_vouch_for_a_version_that_was_loaded_by_hand(metro):
    metro.one()
    metro.lake.ingest(metro.drop("other.zip", RENAMED), date=None)
    assert metro.one()["status"] == "published"
    assert first_stop(metro) == ["Mill Pond"]


def test_every_attempt_leaves_an_outcome_and_a_cut_body_is_fetched_anew(metro, site):
    def cut(request):
        request.answer(200, GOOD[:100], **{"Content-Length": len(GOOD)})
        request.close_connection = True

    site.detours["/gtfs.zip"] = [lambda request: request.answer(503), cut]
    assert (metro.lake.path / metro.one()["raw_path"]).read_bytes() == GOOD
    assert [fetch[:2] for fetch in metro.fetches("metro")] == [("failed", 503), ("failed", 200), ("archived", 200)]


def test_one_feeds_failure_touches_no_other(project, site):
    site.files = {"/good.zip": GOOD, "/broken.zip": BROKEN, "/big.zip": GOOD}
    site.detours["/slow.zip"] = [site.hang] * 3
    project.configure(
        good=f'url = "{site.url}/good.zip"',
        broken=f'url = "{site.url}/broken.zip"',
        gone=f'url = "{site.url}/gone.zip"',
        big=f'url = "{site.url}/big.zip"\nmax_size = "100B"',
        slow=f'url = "{site.url}/slow.zip"\ntimeout = "200ms"\n{HASTY}',
        down=f'url = "http://127.0.0.1:{free_port()}/x.zip"\n{HASTY}',
        lost='path = "nowhere/*.zip"',
        keyless='kind = "fare-taps"\npath = "."',
    )
    lines = project.run("--log", "log.ndjson", status=3, env={"GATELINE_KEY": ""})
    assert {name: line["status"] for name, line in lines.items() if line["status"] != "failed"} == {
        "good": "published",
        "broken": "blocked",
    }
    classes = {name: [fetch[2] for fetch in project.fetches(name)] for name in set(lines) - {"good", "broken"}}
    assert classes == {
        "gone": ["not_found"],
        "big": ["too_large"],
        "slow": ["timeout"] * 3,
        "down": ["connection_error"] * 3,
        "lost": ["io_error"],
        "keyless": ["config_error"],
    }
    logged = [json.loads(line) for line in (project.folder / "log.ndjson").read_text().splitlines()]
    assert {line["feed_id"] for line in logged if line["rule_id"] is None} == set(classes)


def test_the_breaker_spares_a_failing_server_from_one_process_to_the_next(project, site):
    project.configure(metro=f'url = "{site.url}/x.zip"\nbreaker = {{ failures = 2, cooldown = "1h" }}')
    for _ in range(3):
        project.one(status=None)
    assert len(site.requests) == 2
    assert project.fetches("metro")[-1] == ("failed", None, "breaker_open")


def test_a_redirect_carries_no_secret_to_another_server_and_none_is_stored(project, site):
    secret = "made-up-secret-0123456789"
    with Site() as other:
        other.files["/gtfs.zip"] = GOOD
        site.detours["/a"] = [lambda request: request.answer(302, Location=f"{other.url}/gtfs.zip")]
        site.detours["/b"] = [lambda request: request.answer(302, Location=f"{other.url}/gtfs.zip")]
        project.configure(
            a=f'url = "{site.url}/a"\nauth = {{ type = "bearer", token_env = "TOKEN" }}',
            b=f'url = "{site.url}/b"\nauth = {{ type = "api-key", param = "key", key_env = "TOKEN" }}',
            c=f'url = "{site.url}/c?api_key={secret}"',
        )
        project.run("--log", "log.ndjson", status=None, env={"TOKEN": secret})
        assert all(secret in f"{request.path} {request.headers}" for request in site.requests)
        assert len(other.requests) == 2
        assert not any(secret in f"{request.path} {request.headers}" for request in other.requests)
    texts = [project.done.stdout, project.done.stderr, (project.folder / "log.ndjson").read_text()]
    texts += [str(project.lake.select("outcomes", "source_url, error"))]
    texts += [path.read_bytes().decode("latin-1") for path in project.lake.path.rglob("*") if path.is_file()]
    assert not any(secret in text for text in texts)


def test_a_host_gets_no_more_requests_at_once_than_its_cap(project, site):
    lock, under_way, peaks = threading.Lock(), [], []

    def slowly(request):
        with lock:
            under_way.append(request)
            peaks.append(len(under_way))
        time.sleep(0.1)
        under_way.remove(request)
        request.answer(200, GOOD)

    site.detours["/gtfs.zip"] = [slowly] * 6
    project.configure('memory = "1MB"', **{f"f{n}": f'url = "{site.url}/gtfs.zip"\nconcurrency = 2' for n in range(6)})
    assert [line["status"] for line in project.run().values()] == ["published"] * 6
    assert max(peaks) <= 2


def test_the_newest_zip_of_a_folder_is_the_version_and_all_are_archived(project):
    project.configure(metro='path = "drop/*.zip"')
    project.drop("drop/z.zip", BROKEN)
    project.drop("drop/m.ZIP", GOOD)
    project.drop("drop/a.zip", RENAMED)
    assert project.one()["files"] == 3
    assert first_stop(project) == ["Mill Race"] and len(list(project.lake.path.glob("raw/*/*/*.zip"))) == 3
    assert project.one()["files"] == 0
    (project.folder / "drop/a.zip").unlink()
    assert project.one()["status"] == "published"
    assert first_stop(project) == ["Mill Pond"]


def test_a_timetable_may_be_a_folder_beside_a_config_whose_own_path_has_wildcards(project):
    home = project.folder / "[prod]*"
    write(BASE, home / "feed")
    (home / "gateline.toml").write_text('lake = "../lake"\n[feeds.metro]\npath = "feed"\nsettle = "0s"')
    config = ("--config", home / "gateline.toml")
    assert [project.one(*config)["status"] for _ in range(2)] == ["published", "unchanged"]
    project.drop("feed/stops.txt", BASE["stops.txt"].replace("Pond", "Race"), home)
    assert project.one(*config)["status"] == "published"


def test_each_file_of_records_is_taken_once_and_again_when_it_is_corrected(project):
    project.configure(bins=PINGS)
    (project.folder / "drop").mkdir()
    assert project.one()["status"] == "unchanged"
    project.drop("drop/a.ndjson", [ping(1), ping(2, lat=99)])
    project.drop("drop/b.csv.gz", gzip.compress(table([ping(3)]).encode()))
    for unfinished in (".hidden", "c.csv.part", "c.csv.filepart", "~$c.csv"):
        project.drop(f"drop/{unfinished}", [ping(9)])
    line = project.one()
    assert (line["files"], line["valid"], line["quarantined"]) == (2, 2, 1)
    assert project.one()["files"] == 0
    project.drop("drop/a.ndjson", [ping(1), ping(2)])
    line = project.one()
    assert (line["files"], line["valid"], line["duplicate"]) == (1, 1, 1)


@pytest.mark.parametrize(
    ("pattern", "taken"),
    [
        ("drop/**/*.json", [1, 2, 3]),
        ("drop/*/*.json", [2]),
        ("drop", [1, 4]),
        ("drop/[a].json", [1]),
        ("drop/**", [1, 2, 3, 4]),
    ],
)
def test_patterns(project, pattern, taken):
    for number, name in enumerate(["a.json", "x/b.json", "x/y/c.json", "d.txt"], 1):
        project.drop(f"drop/{name}", [ping(number)])
    project.configure(bins=f'kind = "telemetry"\npath = "{pattern}"')
    project.one()
    assert project.stored("second(ts)") == taken


def test_files_of_one_name_size_and_time_in_two_folders_are_both_taken(project):
    for number in (1, 2):
        os.utime(project.drop(f"drop/{number}/a.csv", table([ping(number)])), (1e9, 1e9))
    project.configure(bins='kind = "telemetry"\npath = "drop/*/*.csv"')
    assert [project.one()["files"] for _ in range(2)] == [2, 0]
    assert project.stored("second(ts)") == [1, 2]


def test_a_refused_file_hides_no_other_and_fails_each_run_without_being_judged_again(project):
    project.configure(bins=PINGS)
    project.drop("drop/a", [ping(1, ts="2026-03-02 08:00:00")])
    project.drop("drop/b", [ping(2)])
    assert project.one(status=1)["status"] == "blocked"
    assert project.stored("second(ts)") == [2]
    line = project.one(status=1)
    assert (line["status"], line["files"], project.lake.count("quarantine")) == ("blocked", 0, 1)
    project.configure(bins=PINGS + 'contract = { timezone = "UTC" }')
    assert project.one()["valid"] == 1
    assert project.one()["status"] == "unchanged"


def test_a_file_that_is_still_being_written_waits(project):
    project.configure(bins=PINGS + 'settle = "1s"')
    path = project.drop("drop/a", "")
    with path.open("a") as file:
        file.write(ndjson([ping(0)]))
        file.flush()
        with project.started() as process:
            while process.poll() is None:
                file.write("\n")
                file.flush()
                time.sleep(0.01)
            assert json.loads(process.stdout.read())["files_being_written"] == 1
    assert project.stored("ts") == []
    assert project.one()["valid"] == 1


def test_commits_stay_small_however_many_files_have_been_taken(project):
    project.configure(bins=PINGS)
    for number in range(70):
        project.drop(f"drop/{number}", [ping(number)])
    assert project.one()["valid"] == 70
    assert [project.one()["files"] for _ in range(2)] == [0, 0]
    last = json.loads(max(project.lake.path.glob("_commits/*/*.json")).read_text())
    assert len(json.dumps(last["marks"]["files"])) < 1000


@pytest.mark.parametrize(
    "text",
    [
        "2",
        "\ufeff2\r\n",
        "2 a.csv\n",
        "b.csv|7\na.csv|2\n",
        "file=a.csv\nROW_COUNT=2\ntotal_amount=5.50\nbyte_count=99\n",
        "Record Count: 2",
        '{"file": "a.csv", "bytes": 120, "records": 2}',
        '{\n "file": "a.csv",\n "rowCount": "2"\n}',
        "File Name;Rows;Amount\nb.csv;7;1\na.csv;2;5\n",
        "date,row_count\n20260302,2\n",
        "file=a.csv\rrows=2\r",
        "sep=;\nDaily export\n\nfile;rows\nb.csv;7.0\na.csv;2.0\n",
    ],
)
def test_a_manifest_gives_the_count_in_the_ways_that_senders_write_it(project, text):
    project.configure(bins=PINGS + 'manifest = "{stem}.ctl"')
    project.drop("drop/a.csv", table([ping(1), ping(2)]))
    project.drop("drop/a.ctl", text)
    project.drop("drop/early.ctl", "5")
    assert project.one()["valid"] == 2


def test_a_file_waits_for_a_manifest_that_agrees_with_it(project):
    project.configure(bins=PINGS + 'manifest = "{name}.count"')
    project.drop("drop/a.csv", table([ping(1), ping(2)]))
    assert "a.csv waits for its manifest a.csv.count" in project.one(status=3)["error"]
    project.drop("drop/a.csv.count", "rows=2\nrecords=3")
    assert "several counts" in project.one(status=1)["error"]
    project.drop("drop/a.csv.count", "1,234")
    assert "it has 2 records, and its manifest says 1,234" in project.one(status=1)["error"]
    assert project.one(status=1)["files"] == 0 and project.stored("ts") == []
    project.drop("drop/a.csv.count", "2")
    assert project.one()["valid"] == 2


def test_a_folders_manifest_does_not_vouch_for_a_file_that_it_lacks(project):
    project.configure(bins=PINGS + 'manifest = "manifest.csv"')
    project.drop("drop/a.csv", table([ping(1), ping(2)]))
    project.drop("drop/manifest.csv", "file,rows\nyesterday.csv,2\n")
    assert "it lists other files" in project.one(status=3)["error"]
    project.drop("drop/manifest.csv", "file,rows\na.csv,2\n".encode("utf-16"))
    assert "UTF-16" in project.one(status=1)["error"]
    project.drop("drop/manifest.csv", "file,rows\na.csv,2\n")
    assert project.one()["valid"] == 2


def test_a_stop_during_retry_after_binds_the_next_run(project, site):
    heard = threading.Event()

    def refuse(request):
        request.answer(429, Retry_After=200, Connection="close")
        request.rfile.read()
        heard.set()

    site.detours["/gtfs.zip"] = [refuse]
    project.configure(metro=f'url = "{site.url}/gtfs.zip"')
    with project.started() as process:
        assert heard.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 3
    project.one(status=3)
    assert len(site.requests) == 1


def test_a_download_of_card_data_is_never_on_disk_in_the_clear(project, site):
    body = ndjson([tap(number, card_id=CARD) for number in range(4000)]).encode()
    site.files = {"/taps.json": body, "/taps.json.count": b"4000"}
    looked = threading.Event()

    def pausing(request):
        request.answer(200, body[:-10], **{"Content-Length": len(body)})
        looked.wait(60)
        request.wfile.write(body[-10:])

    def waiting_bytes(process):
        folder = f"/proc/{process.pid}/fd"
        for name in os.listdir(folder):
            try:
                if os.readlink(f"{folder}/{name}").endswith("(deleted)"):
                    with open(f"{folder}/{name}", "rb") as file:
                        return file.read()
            except FileNotFoundError:
                continue

    site.detours["/taps.json"] = [pausing]
    project.configure(taps=f'kind = "fare-taps"\nurl = "{site.url}/taps.json"\nmanifest = "{{name}}.count"')
    with project.started() as process:
        assert CARD.encode() not in wait_until(lambda: waiting_bytes(process))
        looked.set()
        assert json.loads(process.stdout.read())["valid"] == 4000
    assert project.one()["status"] == "unchanged"


def test_sftp_files_are_taken_once_with_their_manifests(project, sshd):
    project.configure(
        bins='kind = "telemetry"\nmanifest = "{stem}.ctl"\n' + sshd.source("*.csv"), metro=sshd.source("gtfs.zip")
    )
    project.drop("gtfs.zip", GOOD, sshd.files)
    for number, stem in enumerate(["day 1", "day#2%"]):
        project.drop(f"{stem}.csv", table([ping(number)]), sshd.files)
        project.drop(f"{stem}.ctl", "1", sshd.files)
    lines = project.run()
    assert (lines["bins"]["valid"], lines["metro"]["status"]) == (2, "published")
    assert [line["files"] for line in project.run().values()] == [0, 0]
    project.drop("gtfs.zip", RENAMED, sshd.files)
    project.drop("day 1.csv", table([ping(5)]), sshd.files)
    assert [line["files"] for line in project.run().values()] == [1, 1]


def test_a_lone_sftp_file_waits_while_it_is_written(project, sshd):
    project.configure(bins='kind = "telemetry"\nsettle = "1s"\n' + sshd.source("today.csv"))
    whole, path = table([ping(1, fill_pct=75)]), sshd.files / "today.csv"
    path.write_text(whole[: whole.rindex("5")])
    os.utime(path, (time.time() + 60,) * 2)
    with project.started() as process:
        wait_until(lambda: "Accepted" in sshd.log())
        time.sleep(0.5)
        path.write_text(whole)
        assert process.wait(30) == 0
    project.one()
    assert project.stored("fill_pct") == [75]


def test_sftp_files_that_cannot_be_read_hide_no_other(project, sshd):
    project.configure(bins='kind = "telemetry"\n' + HASTY + sshd.source("*"))
    project.drop("a.csv", table([ping(1)]), sshd.files).chmod(0)
    os.utime(project.drop("old/c.csv", "", sshd.files).parent, (1e9, 1e9))
    (sshd.files / "latest").symlink_to("old")
    project.drop("b.csv", table([ping(2)]), sshd.files)
    assert project.one(status=3)["error"].startswith(("latest: ", "a.csv: "))
    assert project.stored("second(ts)") == [2]
    (sshd.files / "latest").unlink()
    (sshd.files / "a.csv").chmod(0o644)
    assert project.one()["valid"] == 1


def test_sftp_refuses_a_host_key_that_is_not_the_known_one(project, sshd):
    project.drop("gtfs.zip", GOOD, sshd.files)
    project.configure(a=sshd.source("gtfs.zip", host_key="other"), b=sshd.source("*.zip", client_key="other"))
    assert {line["status"] for line in project.run(status=None).values()} == {"failed"}
    assert [project.fetches(name)[-1][2] for name in "ab"] == ["host_key_error", "auth_error"]
    assert "Accepted" not in sshd.log()


def test_killed_at_random_moments_a_run_still_takes_each_record_once(project):
    project.configure(bins=PINGS)
    for file in range(30):
        project.drop(f"drop/{file}", [ping(file * 10 + number) for number in range(10)])
    chance = random.Random(5)
    for _ in range(12):
        commits = len(list(project.lake.path.glob("_commits/*/*.json")))
        with project.started() as process:
            wait_until(lambda known=commits: len(list(project.lake.path.glob("_commits/*/*.json"))) > known)
            time.sleep(chance.uniform(0, 0.02))
            process.send_signal(signal.SIGKILL)
    project.one()
    assert project.stored("minute(ts) * 60 + second(ts)") == list(range(300))
    assert project.lake.column("outcomes", "sum(total)", "where step = 'publish'") == [300]


def test_saved_snapshots_are_taken_once_after_their_timetable(project, site):
    def late(request):
        time.sleep(0.2)
        request.answer(200, GOOD)

    def drop(number):
        moment = 1772456400 + 20 * number
        project.drop(f"drop/{number}.pb", snapshot(moment, position("bus", 40.0, -75.0, "T1", timestamp=moment)))

    site.detours["/gtfs.zip"] = [late]
    project.configure(
        buses='kind = "gtfs-rt"\npath = "drop/*.pb"\nschedule = "metro"', metro=f'url = "{site.url}/gtfs.zip"'
    )
    drop(0)
    drop(1)
    lines = project.run()
    assert list(lines) == ["metro", "buses"] and lines["buses"]["valid"] == 2
    assert project.one("buses")["status"] == "unchanged"
    drop(2)
    line = project.one("buses")
    assert (line["files"], line["total"], line["valid"]) == (1, 1, 1)


def test_a_path_to_snapshots_reads_them_as_ingest_reads_their_folder(project):
    project.drop("drop/ts=2026-03-02T13:01:05+00:00/feed", snapshot(1772456460, position("bus", 40.0, -75.0)))
    project.drop("drop/notes.txt", "Saved by the archiver")
    project.configure(buses='kind = "gtfs-rt"\npath = "drop/**"')
    assert project.one()["total"] == 1
    assert Realtime(project.lake).select("vehicle_positions", "epoch(fetch_timestamp)") == [(1772456465,)]


def test_a_snapshot_that_could_not_be_read_is_offered_again(project):
    paths = [project.drop(f"drop/{n}.pb", snapshot(1772456460 + n, position(f"bus-{n}", 40.0, -75.0))) for n in (1, 2)]
    project.configure(buses='kind = "gtfs-rt"\npath = "drop"')
    paths[0].chmod(0)
    # Root reads any file, but not from a user namespace in which it has no name.
    command = [*["unshare", "--user"] * (os.geteuid() == 0), project.program, "run"]
    assert subprocess.run(command, cwd=project.folder, capture_output=True).returncode == 3
    paths[0].chmod(0o644)
    project.one()
    assert Realtime(project.lake).select("vehicle_positions", "vehicle_id") == [("bus-1",), ("bus-2",)]


@pytest.mark.parametrize("page", ["<html><body>The key KEY is not ours</body></html>", '{"error": "bad key KEY"}'])
def test_a_key_that_a_page_quotes_is_not_archived(project, site, page):
    secret = "madeup012345"
    site.files["/feed"] = page.replace("KEY", secret).encode()
    project.configure(
        metro=f'url = "{site.url}/feed?api_key={secret}"',
        bins=f'kind = "telemetry"\nurl = "{site.url}/feed"\nauth = {{ type = "bearer", token_env = "TOKEN" }}',
        buses=f'kind = "gtfs-rt"\nurl = "{site.url}/feed?api_key={secret}"',
    )
    project.run(status=1, env={"TOKEN": secret})
    blotted = page.replace("KEY", "*" * len(secret))
    assert [path.read_text() for path in project.lake.path.glob("raw/feed_id=metro/*/*")] == [blotted]
    assert project.lake.gateline("snapshot", "latest", "--feed", "buses").stdout == blotted
    assert secret not in str(project.lake.select("quarantine", "original, message"))
    assert not any(secret.encode() in path.read_bytes() for path in project.lake.path.rglob("*") if path.is_file())


def test_the_words_of_a_long_parameter_are_not_blotted_out_of_a_small_file(project, site):
    site.files["/bins"] = table([ping(1, device_id="garbage-7", error="none")]).encode()
    project.configure(bins=f'kind = "telemetry"\nurl = "{site.url}/bins?report=garbage_trucks_daily"')
    project.one()
    assert project.stored("device_id") == ["garbage-7"]
