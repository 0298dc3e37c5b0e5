"""Seeded random feeds: the promises hold, and the result depends on neither block size, threads nor row order."""

import csv
import io
import math
import random
import re

import pytest

from feeds import feed
from lakes import Lake
from rule_cases.blocks import table

HEADSIGNS = ["", "", "Town Hall", 'The "Loop"', "Mill, via Pond", "Café Øst", "x" * 70]
JUNK = ["", "x", "-1", "8h15", "00:00:01", "S99", "99999999999", "1e3"]


def random_tables(chance, faults):
    """stop_times and shapes as lists of rows, with the key in a random column."""
    times, points = [], []
    for trip in range(60):
        clock = chance.randrange(5 * 3600, 26 * 3600)
        for sequence in range(chance.randint(2, 12)):
            clock += chance.randrange(100, 400)
            when = f"{clock // 3600}:{clock // 60 % 60:02}:{clock % 60:02}"
            name = f"T{trip}" + "-weekday" * (trip % 3)
            times.append(
                [name, when, when, f"S{chance.randint(1, 4)}", 3 * sequence, chance.choice(HEADSIGNS), sequence * 10.25]
            )
    for shape in range(8):
        points += [[f"SH{shape}", round(40 + n / 700, chance.randint(3, 12)), -75, n, n * 150] for n in range(12)]
    tables = {}
    for name, header, rows in (
        (
            "stop_times",
            "trip_id arrival_time departure_time stop_id stop_sequence stop_headsign shape_dist_traveled",
            times,
        ),
        ("shapes", "shape_id shape_pt_lat shape_pt_lon shape_pt_sequence shape_dist_traveled", points),
    ):
        for _ in range(faults):
            at = chance.randrange(len(rows))
            if chance.random() < 0.3:
                rows.insert(at, list(rows[at]))
            else:
                rows[at][chance.randrange(len(rows[at]))] = chance.choice(JUNK)
        order = chance.sample(range(len(rows[0])), len(rows[0]))
        tables[name] = [[row[at] for at in order] for row in [header.split(), *rows]]
    return tables


def scatter(chance, rows, moves):
    header, *rows = rows
    for _ in range(moves):
        rows.insert(chance.randrange(len(rows)), rows.pop(chance.randrange(len(rows))))
    return [header, *rows]


def as_feed(chance, tables, damage=0):
    texts = {}
    for name, rows in tables.items():
        text = io.StringIO()
        quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        csv.writer(text, quoting=quoting, lineterminator=chance.choice(["\n", "\r\n"])).writerows(rows)
        texts[name] = text.getvalue()
        for _ in range(damage):
            at = chance.randrange(150, len(texts[name]))
            texts[name] = (
                texts[name][:at] + chance.choice(['"', '"', ",", "\n", " ", '""', "\r", "\n\n"]) + texts[name][at:]
            )
    trips = (f"R1,WK,T{trip}{'-weekday' * (trip % 3)},Town Hall,SH{trip % 9}" for trip in range(60))
    return feed(trips=table("route_id,service_id,trip_id,trip_headsign,shape_id", *trips), **texts)


def everything(lake):
    tables = [lake.select(name, "* exclude (extra)") for name in ("stop_times", "shapes", "trips")]
    ledger = lake.select("quarantine", "* exclude (run_id, raw_path, quarantined_at, dt)")
    return tables, ledger, lake.select("notices", "* exclude (run_id, noticed_at, dt)")


@pytest.mark.parametrize("seed", range(24))
def test_result_does_not_depend_on_blocks_or_threads(gateline, tmp_path, seed):
    chance = random.Random(seed)
    tables = {name: scatter(chance, rows, [0, 4, 900][seed % 3]) for name, rows in random_tables(chance, 8).items()}
    files = as_feed(chance, tables, damage=seed % 2 * 12)
    results = []
    for block, threads in [(2**19, 1), (1, 3), (chance.randint(64, 3000), 2)]:
        lake = Lake(gateline, tmp_path / f"lake-{block}")
        lake.ingest(files, "--publish-blocked", "--threads", threads, env={"GATELINE_BLOCK_BYTES": str(block)})
        results.append(everything(lake))
    assert results[0] == results[1] == results[2]
    assert lake.dangling() == []
    lake.audit()

    # The ledger holds the very bytes of each line, and no trip is split between it and `valid`.
    lines = files["stop_times.txt"].encode().split(b"\n")
    for line, original in lake.select("quarantine", "source_line, original", "where table_name = 'stop_times'"):
        assert b"\n".join(lines[line - 1 :]).startswith(original) and len(original) >= len(lines[line - 1]) - 1


@pytest.mark.parametrize("seed", range(8))
def test_result_does_not_depend_on_the_order_of_rows(lake, seed):
    chance = random.Random(seed)
    tables = random_tables(chance, 6)
    shuffled = {name: scatter(chance, rows, 900) for name, rows in tables.items()}
    lines = [
        lake.ingest(as_feed(chance, rows), "--publish-blocked", feed=name)
        for name, rows in (("a", tables), ("b", shuffled))
    ]
    assert lines[0]["tables"] == lines[1]["tables"]
    columns = "* exclude (extra, source_line, version_id, feed_id)"
    for name in ("stop_times", "shapes", "trips"):
        assert lake.select(name, columns, "where feed_id = 'a' order by all") == lake.select(
            name, columns, "where feed_id = 'b' order by all"
        )


@pytest.mark.parametrize("seed", range(8))
def test_sound_values_are_those_that_python_reads(lake, seed):
    chance = random.Random(seed)
    tables = random_tables(chance, 0)
    assert lake.ingest(as_feed(chance, tables))["quarantined"] == 0
    for name, columns in (
        ("stop_times", "trip_id stop_sequence stop_headsign shape_dist_traveled"),
        ("shapes", "shape_id shape_pt_lat"),
    ):
        header, *rows = tables[name]
        expected = [tuple(row[header.index(column)] for column in columns.split()) for row in rows]
        stored = lake.select(name, columns.replace(" ", ","), "order by source_line")
        assert [tuple("" if value is None else value for value in row) for row in stored] == expected


def misspelt(chance, texts):
    """The texts, and a third as many again with one character added, changed or dropped."""
    edited = []
    for text in chance.sample(texts, len(texts) // 3):
        at = chance.randint(0, len(text))
        edited.append(text[:at] + chance.choice([*"0569.:-+/e ", ""]) + text[at + chance.randint(0, 1) :])
    return chance.sample(texts + edited, len(texts) + len(edited))


@pytest.mark.parametrize("quote, end", [("", "\n"), ("", "\r\n"), ('"', "\r\n")])
def test_numbers_and_times_are_read_as_python_reads_them(lake, quote, end):
    chance = random.Random(1)
    reals = [f"{chance.uniform(-1, 1) * 10 ** chance.randint(0, 9):.{chance.randint(0, 10)}f}" for _ in range(4000)]
    reals = [*misspelt(chance, reals), "1e3", "+2.5", ".5", "5.", "-.25", "1E-7", "0001.10", "NaN", "inf", "-", "."]
    integers = misspelt(chance, [str(chance.randrange(10 ** chance.randint(1, 10))) for _ in range(1000)])
    clocks = [(chance.randrange(120), chance.randrange(60), chance.randrange(60)) for _ in range(1000)]
    times = misspelt(chance, [f"{h:0{chance.randint(1, 2)}}:{m:02}:{s:02}" for h, m, s in clocks])

    def file(header, row, texts):
        return end.join([header, *(row.format(n=n, text=quote + text + quote) for n, text in enumerate(texts)), ""])

    calls = "T{n},S1,1,{text},{text}" + end + "T{n},S2,2,999:59:59,999:59:59"
    files = feed(
        levels=file("level_id,level_index", "L{n},{text}", reals),
        routes=file("route_id,route_short_name,route_type,route_sort_order", "R{n},{n},3,{text}", integers),
        trips=file("route_id,service_id,trip_id", "R1,WK,T{n}", times),
        stop_times=file("trip_id,stop_id,stop_sequence,arrival_time,departure_time", calls, times),
    )
    lake.ingest(files, "--publish-blocked")

    def matches(pattern, texts):
        return [re.fullmatch(pattern, text.strip()) for text in texts]

    numbers = [float(match[0]) for match in matches(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", reals) if match]
    assert lake.column("levels", "level_index") == [number for number in numbers if math.isfinite(number)]
    assert lake.column("routes", "route_sort_order") == [
        int(match[0]) if match and 0 <= int(match[0]) < 2**31 else None for match in matches(r"[-+]?\d+", integers)
    ]
    assert lake.column("stop_times", "departure_secs", "where stop_sequence = 1 order by source_line") == [
        int(match[1]) * 3600 + int(match[2]) * 60 + int(match[3])
        for match in matches(r"(\d{1,3}):([0-5]\d):([0-5]\d)", times)
        if match
    ]


@pytest.mark.parametrize("dwelling", [0, 2, 5])
def test_departures_that_repeat_arrivals_until_one_does_not(lake, dwelling):
    calls = [(t, s, 30 * (t == dwelling and s == 1)) for t in range(6) for s in range(3)]
    times = (f"X{t},0{t}:0{s}:00,0{t}:0{s}:{wait:02},S{s + 1},{s}" for t, s, wait in calls)
    files = feed(
        trips=table("route_id,service_id,trip_id", *(f"R1,WK,X{t}" for t in range(6))),
        stop_times=table("trip_id,arrival_time,departure_time,stop_id,stop_sequence", *times),
    )
    lake.ingest(files, env={"GATELINE_BLOCK_BYTES": "1"})
    assert lake.select("stop_times", "arrival_time, arrival_secs, departure_time, departure_secs") == [
        (f"0{t}:0{s}:00", t * 3600 + s * 60, f"0{t}:0{s}:{wait:02}", t * 3600 + s * 60 + wait) for t, s, wait in calls
    ]


def test_many_row_groups_and_dictionaries_that_overflow(lake):
    trips, stops = 1200, 1000
    calls = [(s, f"{s // 60 + 5}:{s % 60:02}") for s in range(stops)]
    times = (
        f"X{t},{at}:00,{at}:{30 * (t > 1100):02},S{s % 4 + 1},{s},{f'{t}/{s}' if s % 3 else ''}"
        for t in range(trips)
        for s, at in calls
    )
    header = "trip_id,arrival_time,departure_time,stop_id,stop_sequence,stop_headsign"
    lake.ingest(
        feed(
            trips=table("route_id,service_id,trip_id", *(f"R1,WK,X{t}" for t in range(trips))),
            stop_times=table(header, *times),
        )
    )
    sound = """arrival_secs = 18000 + 60 * stop_sequence and departure_secs = epoch(departure_time::interval)
        and departure_secs - arrival_secs = if(trip_id[2:]::int > 1100, 30, 0)
        and stop_id = 'S' || (stop_sequence % 4 + 1) and source_line = 2 + 1000 * trip_id[2:]::int + stop_sequence
        and stop_headsign is not distinct from if(stop_sequence % 3 > 0, trip_id[2:] || '/' || stop_sequence, null)"""
    assert lake.count("stop_times", sound) == lake.count("stop_times") == trips * stops
