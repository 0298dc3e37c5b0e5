"""Runs vehicles and riders over a timetable from a seed, and keeps the truth about every tap.

It reads the timetable by itself, and shares nothing with the program. It writes snapshots/*.pb, taps.csv, devices.csv
and truth.parquet.
"""

import csv
import io
import struct
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import duckdb
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
METRES_PER_DEGREE = 111_195.0
HOUR = 3600


@dataclass(frozen=True)
class Conditions:
    seed: int = 1
    vehicles: int = 1_000_000  # At most, each day.
    riders_per_call: float = 0.6
    every: int = 20  # Seconds between positions.
    noise: float = 10  # Standard deviation of each coordinate, in metres.
    skew: float = 3  # That of a validator's clock, in seconds. One in 50 is five times as bad.
    outage: tuple[float, float] = (15, 15.75)  # The hours of each day at which the realtime feed is down.
    silent: float = 0.03  # The share of vehicles that never report.
    parked: bool = False  # Vehicles report all day, and not only while they work.


def sql(query: str) -> list[tuple[Any, ...]]:
    return duckdb.connect().execute(f"set enable_progress_bar = false; {query}").fetchall()


def seconds(clock: str) -> float:
    parts = [int(part) for part in clock.split(":")] if clock.strip() else None
    return parts[0] * HOUR + parts[1] * 60 + parts[2] if parts else np.nan


class Timetable:
    def __init__(self, path: Path) -> None:
        self.archive = zipfile.ZipFile(path)
        self.zone = ZoneInfo(next(self.rows("agency"))["agency_timezone"])
        self.stops = {row["stop_id"]: (float(row["stop_lat"]), float(row["stop_lon"])) for row in self.rows("stops")}
        self.scale = METRES_PER_DEGREE * np.array([1, np.cos(np.radians(next(iter(self.stops.values()))[0]))])
        self.trips = list(self.rows("trips"))
        self.shapes = self.sorted_rows("shapes", "shape_id", "shape_pt_sequence", "shape_pt_lat", "shape_pt_lon")
        self.calls = self.sorted_rows("stop_times", "trip_id", "stop_sequence", "stop_id", "departure_time")
        self.road = cache(self.find_road)

    def rows(self, table: str) -> Iterator[dict[str, str]]:
        if f"{table}.txt" in self.archive.namelist():
            yield from csv.DictReader(io.TextIOWrapper(self.archive.open(f"{table}.txt"), "utf-8-sig"))

    def sorted_rows(self, table: str, key: str, order: str, one: str, other: str) -> dict[str, list[tuple[str, str]]]:
        groups = defaultdict(list)
        for row in self.rows(table):
            groups[row[key]].append((int(row[order]), row[one], row[other]))
        return {name: [row[1:] for row in sorted(rows)] for name, rows in groups.items()}

    def start_of(self, day: date) -> float:
        return datetime.combine(day, time(12), self.zone).timestamp() - 12 * HOUR

    def blocks(self, day: date) -> list[list[dict[str, str]]]:
        stamp, weekday = f"{day:%Y%m%d}", f"{day:%A}".lower()
        running = {
            row["service_id"]: row[weekday] == "1" and row["start_date"] <= stamp <= row["end_date"]
            for row in self.rows("calendar")
        }
        running |= {
            r["service_id"]: r["exception_type"] == "1" for r in self.rows("calendar_dates") if r["date"] == stamp
        }
        blocks = defaultdict(list)
        for trip in self.trips:
            if running.get(trip["service_id"]) and len(self.calls.get(trip["trip_id"], ())) > 1:
                blocks[trip.get("block_id") or trip["trip_id"]].append(trip)
        return [sorted(trips, key=lambda t: seconds(self.calls[t["trip_id"]][0][1])) for trips in blocks.values()]

    def find_road(self, shape: str, stops: tuple[str, ...]) -> tuple[Floats, Floats, Floats]:
        """Points every 5 m along a shape, how far along each is, and how far along the vehicle halts for each stop."""
        places = np.array([self.stops[stop] for stop in stops])
        corners = np.array(self.shapes[shape], float) if shape in self.shapes else places
        reached = np.concatenate([[0], np.hypot(*(np.diff(corners, axis=0) * self.scale).T).cumsum()])
        along = np.arange(0, reached[-1] + 5, 5.0)
        points = np.column_stack([np.interp(along, reached, corners[:, axis]) for axis in (0, 1)])
        # The halts that are nearest to their stops in all, and in order.
        costs = [np.zeros(len(along))]
        for place in places:
            costs.append(np.minimum.accumulate(costs[-1]) + np.hypot(*((points - place) * self.scale).T))
        halts = [len(along) - 1]
        for cost in reversed(costs[1:]):
            halts.append(int(cost[: halts[-1] + 1].argmin()))
        return points, along, along[halts[:0:-1]]


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def nested(number: int, body: bytes) -> bytes:
    return bytes([number << 3 | 2]) + varint(len(body)) + body


class Simulation:
    def __init__(self, timetable: Timetable, conditions: Conditions) -> None:
        self.timetable, self.conditions = timetable, conditions
        self.chance = np.random.default_rng(conditions.seed)
        self.snapshots: dict[int, bytearray] = defaultdict(bytearray)
        self.taps: dict[str, list[NDArray[np.generic]]] = defaultdict(list)
        self.mounts: list[tuple[str, float, str, str]] = []
        self.stamp = cache(lambda second: b"\x28" + varint(second))

    def report(self, vehicle: str, day: date, trip: str, times: Floats, places: Floats) -> None:
        """Adds a position to the snapshot that follows each of the times, unless the feed is down then."""
        down = [self.timetable.start_of(day) + hour * HOUR for hour in self.conditions.outage]
        is_up = (times < down[0]) | (times >= down[1])
        noisy = places + self.chance.normal(0, self.conditions.noise, places.shape) / self.timetable.scale
        duty = nested(1, nested(1, trip.encode()) + nested(3, f"{day:%Y%m%d}".encode())) if trip else b""
        # The timestamp and the position go last, and always take 6 and 12 bytes.
        body = duty + nested(8, nested(1, vehicle.encode())) + bytes(18)
        head = nested(2, nested(1, vehicle.encode()) + nested(4, body))[:-18]
        every, pack = self.conditions.every, struct.Struct("<3sfcf").pack
        for second, (lat, lon) in zip(times[is_up].astype(int).tolist(), noisy[is_up].tolist(), strict=True):
            self.snapshots[(second // every + 1) * every] += (
                head + self.stamp(second) + pack(b"\x12\x0a\x0d", lat, b"\x15", lon)
            )

    def note_taps(self, times: Floats, **columns: object) -> None:
        for name, values in ({"time": times} | columns).items():
            self.taps[name].append(
                np.broadcast_to(np.array(values, None if isinstance(values, np.ndarray) else object), len(times))
            )

    def drive(self, vehicle: str, day: date, block: Sequence[dict[str, str]]) -> None:
        timetable, chance, every = self.timetable, self.chance, self.conditions.every
        start, reports = timetable.start_of(day), chance.random() >= self.conditions.silent
        phase = int(chance.integers(every))

        def ticks(since: float, until: float) -> Floats:
            return np.arange(np.ceil((since - phase) / every) * every + phase, until, every)

        free, last_trip, last_place = (start if self.conditions.parked else -np.inf), "", None
        for trip in block:
            stops, clocks = zip(*timetable.calls[trip["trip_id"]], strict=True)
            points, along, halts = timetable.road(trip.get("shape_id", ""), stops)
            due = start + np.array([seconds(clock) for clock in clocks])
            due = np.interp(halts, halts[~np.isnan(due)], due[~np.isnan(due)])
            riders = chance.poisson(self.conditions.riders_per_call, len(stops))
            riders[-1] = 0
            dwell = np.where(riders > 0, 6 + 2.5 * riders, 0) + np.eye(1, len(stops))[0] * 30
            # It wanders off its times, but never beats 12 m/s from stop to stop, nor leaves before it has come.
            wanted = due + chance.exponential(45) + chance.normal(1.5, 8, len(stops)).cumsum()
            way = (
                0
                if last_place is None
                else float(np.hypot(*((points[int(halts[0] / 5)] - last_place) * timetable.scale)))
            )
            wanted[0] = max(wanted[0], free + way / 12 + dwell[0])
            least = np.concatenate([[0], np.diff(halts) / 12 + 1 + dwell[1:]]).cumsum()
            leaves = np.maximum.accumulate(wanted - least) + least
            arrives = leaves - dwell

            def places_at(metres: Floats, along: Floats = along, points: Floats = points) -> Floats:
                return np.column_stack([np.interp(metres, along, points[:, axis]) for axis in (0, 1)])

            # Between stops it speeds up and slows down.
            times = ticks(arrives[0], leaves[-1])
            stage = np.interp(times, np.column_stack([arrives, leaves + 1e-3]).ravel(), np.arange(len(stops)).repeat(2))
            eased = stage // 1 + (stage % 1) ** 2 * (3 - 2 * (stage % 1))
            places, first = places_at(np.interp(eased, np.arange(len(stops)), halts)), places_at(halts[:1])[0]
            if reports:
                idle = ticks(free if np.isfinite(free) else arrives[0] - 300, arrives[0])
                share = np.clip((arrives[0] - idle) * 12 / max(way, 1), 0, 1)[:, None]
                self.report(
                    vehicle, day, "", idle, first + share * ((first if last_place is None else last_place) - first)
                )
                # One driver in ten signs on to the trip only as it leaves.
                early = np.searchsorted(times, leaves[0]) if chance.random() < 0.1 else 0
                self.report(vehicle, day, last_trip, times[:early], places[:early])
                self.report(vehicle, day, trip["trip_id"], times[early:], places[early:])

            calls = np.arange(len(stops)).repeat(riders)
            lat, lon = places_at(halts[calls]).T
            self.note_taps(
                arrives[calls] + 2 + chance.random(len(calls)) * (dwell[calls] - 3),
                vehicle=vehicle,
                day=str(day),
                trip=trip["trip_id"],
                stop=np.array(stops, object)[calls],
                lat=lat,
                lon=lon,
            )
            free, last_trip, last_place = leaves[-1] + 1, trip["trip_id"], places_at(halts[-1:])[0]
        if reports and self.conditions.parked and last_place is not None:
            idle = ticks(free, start + 24 * HOUR)
            self.report(vehicle, day, "", idle, np.tile(last_place, (len(idle), 1)))

    def run(self, day: date) -> None:
        start, blocks = self.timetable.start_of(day), self.timetable.blocks(day)
        # The blocks that end last and begin first are always among them.
        ends = [seconds(self.timetable.calls[block[-1]["trip_id"]][-1][1]) for block in blocks]
        begins = [seconds(self.timetable.calls[block[0]["trip_id"]][0][1]) for block in blocks]
        order = dict.fromkeys(
            [int(np.argmax(ends)), int(np.argmin(begins)), *self.chance.permutation(len(blocks)).tolist()]
        )
        vehicles = {
            f"{day:%d}{number:04}": blocks[at] for number, at in enumerate(list(order)[: self.conditions.vehicles])
        }
        for vehicle, block in vehicles.items():
            self.drive(vehicle, day, block)
            self.mounts.append((f"V{vehicle}", start - 24 * HOUR, vehicle, ""))
        # The two with the most trips swap their validators at noon.
        one, other = sorted(vehicles, key=lambda vehicle: -len(vehicles[vehicle]))[:2]
        self.mounts += [(f"V{one}", start + 12 * HOUR, other, ""), (f"V{other}", start + 12 * HOUR, one, "")]
        for stop in list(self.timetable.stops)[:3]:
            times = start + self.chance.uniform(6, 22, 2 * len(vehicles)) * HOUR
            self.note_taps(
                times, vehicle=f"gate {stop}", day=str(day), trip=None, stop=stop, lat=times * 0, lon=times * 0
            )
            self.mounts.append((f"G{stop}", start - 24 * HOUR, "", stop))

    def write(self, folder: Path) -> None:
        (folder / "snapshots").mkdir(parents=True)
        for second, entities in self.snapshots.items():
            header = nested(1, nested(1, b"2.0") + b"\x10\x00\x18" + varint(second))
            (folder / "snapshots" / f"{second}.pb").write_bytes(header + entities)
        self.snapshots.clear()

        mounts = pd.DataFrame(self.mounts, columns=["device", "since", "vehicle", "stop"])
        devices = pd.DataFrame({"device": mounts.device.unique()})
        count = len(devices)
        devices["skew"] = self.chance.normal(0, self.conditions.skew, count) * np.where(
            self.chance.random(count) < 0.02, 5, 1
        )
        # Some validators send their stop, some their place, and some neither.
        devices["sends"] = self.chance.choice(["stop", "place", ""], count, p=[0.5, 0.3, 0.2])
        taps = pd.DataFrame({name: np.concatenate(parts) for name, parts in self.taps.items()})
        taps[["lat", "lon"]] += self.chance.normal(0, self.conditions.noise, (len(taps), 2)) / self.timetable.scale
        taps["number"] = np.arange(len(taps))
        database = duckdb.connect()
        for name, frame in {"mounts": mounts, "devices": devices, "taps": taps}.items():
            database.register(name, frame)
        database.execute(f"""
            set enable_progress_bar = false;
            create macro stamp(second) as
              strftime(make_timestamp(floor(second)::bigint * 1000000), '%Y-%m-%dT%H:%M:%SZ');
            create table made as
              select printf('%016x', hash(number)) as transaction_id, taps.*, device, skew,
                if(trip is null, '', sends) as sends
              from taps
              asof join (select device, since, if(stop = '', vehicle, 'gate ' || stop) as vehicle from mounts) m
                on taps.vehicle = m.vehicle and taps.time >= m.since
              join devices using (device) order by time + skew, number;
            copy (select transaction_id, stamp(time + skew) as tap_timestamp, device as device_id,
                    ['smart_card', 'bank_card', 'mobile'][1 + (hash(number, 1) % 3)::int] as fare_media_type,
                    ['2.75', '2.75', '1.35', '0.00'][1 + (hash(number * 7) % 4)::int] as amount, 'USD' as currency,
                    if(sends = 'stop', stop, null) as origin_stop_id, if(sends = 'place', lat.round(6), null) as lat,
                    if(sends = 'place', lon.round(6), null) as lon from made) to '{folder}/taps.csv';
            copy (select device as device_id, stamp(since) as valid_from, nullif(vehicle, '') as vehicle_id,
                    nullif(stop, '') as stop_id from mounts) to '{folder}/devices.csv';
            copy (select transaction_id, day::date as service_date, if(trip is null, null, vehicle) as vehicle_id,
                    trip as trip_id, stop as stop_id from made) to '{folder}/truth.parquet'""")


def simulate(feed: Path, days: Sequence[date], folder: Path, conditions: Conditions) -> None:
    simulation = Simulation(Timetable(feed), conditions)
    for day in days:
        simulation.run(day)
    simulation.write(folder)


@dataclass(frozen=True)
class Score:
    taps: int
    # Percentages of the taps. A trip is right only under its own service date.
    trips: float
    stops: float
    ambiguous: float


def score(folder: Path, aligned: Path) -> dict[str, Score]:
    """By method. A tap that is missing from the aligned ones is under `lost`."""
    rows = sql(f"""
        select coalesce(method, 'lost'), count(*),
          100 * avg((a.trip_id is not distinct from t.trip_id
            and a.service_date is not distinct from t.service_date)::int),
          100 * avg((a.stop_id is not distinct from t.stop_id)::int), 100 * avg(coalesce(ambiguous, false)::int)
        from '{folder}/truth.parquet' t left join '{aligned}/**/*.parquet' a using (transaction_id)
        group by all order by all""")
    return {method: Score(*figures) for method, *figures in rows}
