"""A made-up bus network: its timetable, and its snapshots at any time of day. Times are in UTC."""

import struct
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

STOPS, LEG, DAY = 40, 90, 86400


def varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def field(number: int, value: bytes | str | int) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    content = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(content)) + content


def message(now: int, entities: list[bytes]) -> bytes:
    header = field(1, "2.0") + field(2, 0) + field(3, now)
    return field(1, header) + b"".join(field(2, entity) for entity in entities)


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


class Network:
    """Each route has a trip every six minutes for `hours` hours from `first`, so ten are under way at a time."""

    def __init__(self, routes: int, first: int, hours: int) -> None:
        self.routes, self.first, self.runs = routes, first, hours * 10
        self.midnight = first // DAY * DAY
        self.date = datetime.fromtimestamp(first, UTC).strftime("%Y%m%d")
        self.chance = np.random.default_rng(routes)
        self.stops = self.chance.permutation(900_000)[: routes * STOPS].reshape(routes, STOPS) + 100_000

    def start(self, route: int, run: int) -> int:
        return self.first + 360 * run + route * 7 % 360

    def trip_id(self, route: int, run: int) -> str:
        return f"D{route % 28}_A6-Weekday-{self.start(route, run) % DAY * 5 // 3:06}_B{route}_{run}"

    @staticmethod
    def place(route: int, along: float) -> tuple[float, float]:
        return 40.5 + route * 0.001 + along * 0.002, -74 + along * 0.003

    def write_timetable(self, folder: Path) -> None:
        routes, calls = range(self.routes), range(STOPS)
        trips = [(route, run, self.trip_id(route, run)) for route in routes for run in range(self.runs)]
        times = [clock(seconds) for seconds in range(2 * DAY)]
        tables = {
            "agency": ["agency_name,agency_url,agency_timezone", "City Bus,https://example.org,UTC"],
            "calendar_dates": ["service_id,date,exception_type", f"all,{self.date},1"],
            "routes": ["route_id,route_short_name,route_type", *(f"B{route},B{route},3" for route in routes)],
            "stops": ["stop_id,stop_name,stop_lat,stop_lon"],
            "trips": ["route_id,service_id,trip_id,direction_id,shape_id"],
            "shapes": ["shape_id,shape_pt_sequence,shape_pt_lat,shape_pt_lon"],
            "stop_times": ["trip_id,arrival_time,departure_time,stop_id,stop_sequence"],
        }
        for route in routes:
            tables["stops"] += (
                "{},Stop,{:.6f},{:.6f}".format(self.stops[route, n], *self.place(route, n)) for n in calls
            )
            points = range(STOPS * 15)
            tables["shapes"] += ("{},{},{:.6f},{:.6f}".format(route, n, *self.place(route, n / 15)) for n in points)
        for route, run, name in trips:
            tables["trips"].append(f"B{route},all,{name},{route % 2},{route}")
            due = times[self.start(route, run) - self.midnight :: LEG]
            stops = enumerate(self.stops[route].tolist())
            tables["stop_times"] += (f"{name},{due[n]},{due[n]},{stop},{n + 1}" for n, stop in stops)
        folder.mkdir(parents=True)
        for table, lines in tables.items():
            (folder / f"{table}.txt").write_text("\n".join(lines) + "\n")

    def under_way(self, now: int) -> list[tuple[int, float, bytes, bytes, str]]:
        """Each trip's route, how many stops along it is, its two descriptors and its ID."""
        trips = []
        for route in range(self.routes):
            latest = (now - self.start(route, 0)) // 360
            for run in range(max(0, latest - 9), min(self.runs, latest + 1)):
                name = self.trip_id(route, run)
                trip = field(1, name) + field(3, self.date) + field(4, 0) + field(5, f"B{route}") + field(6, route % 2)
                along = min(STOPS - 1, (now - self.start(route, run)) / LEG)
                trips.append((route, along, trip, field(1, f"CITY_{route * 10 + run % 10}"), name))
        return trips

    def trip_updates(self, now: int, most_stops: int = STOPS) -> bytes:
        """Every prediction is new in every snapshot."""
        trips = self.under_way(now)
        along = np.array([trip[1] for trip in trips])[:, None]
        times = (now + (np.arange(STOPS) - along + 1) * LEG).astype(np.int64)
        times += self.chance.integers(0, 25, times.shape).cumsum(axis=1)
        event, stops = field(2, now), self.stops[[trip[0] for trip in trips]]
        model = field(2, field(1, 1) + field(2, event) + field(3, event) + field(4, "000000"))
        # The updates are all as long as this one, so their bytes can be set at once.
        encoded = np.tile(np.frombuffer(model, np.uint8), (*times.shape, 1))
        encoded[..., 3] = np.arange(STOPS) + 1
        for at in range(5):
            encoded[..., 7 + at] = encoded[..., 15 + at] = times >> 7 * at & 0x7F | (0x80 if at < 4 else 0)
        for at in range(6):
            encoded[..., 22 + at] = stops // 10 ** (5 - at) % 10 + ord("0")
        entities = []
        for row, (_, done, trip, vehicle, name) in zip(encoded, trips, strict=True):
            update = field(1, trip) + row[int(done) :][:most_stops].tobytes() + field(3, vehicle) + field(4, now - 5)
            entities.append(field(1, name) + field(3, update))
        return message(now, entities)

    def vehicle_positions(self, now: int) -> bytes:
        entities = []
        trips = self.under_way(now)
        for (route, along, trip, vehicle, _), noise in zip(trips, self.chance.random(len(trips)).tolist(), strict=True):
            lat, lon = self.place(route, along + noise / 50)
            place = struct.pack("<BfBfBfBf", 0x0D, lat, 0x15, lon, 0x1D, noise * 360, 0x2D, noise * 15)
            stop = field(7, str(self.stops[route, int(along)]))
            position = field(1, trip) + field(2, place) + field(5, now - int(noise * 15)) + stop + field(8, vehicle)
            entities.append(field(1, vehicle[2:]) + field(4, position))
        return message(now, entities)

    def service_alerts(self, now: int, count: int) -> bytes:
        entities = []
        for number in range(count):
            route = number % self.routes
            text = f"Route B{route} does not call at stop {self.stops[route, number % STOPS]} during the works. " * 2
            alert = field(1, field(1, self.first)) + field(5, field(2, f"B{route}")) + field(7, 9)
            alert += field(10, field(1, field(1, "Stop moved"))) + field(11, field(1, field(1, text) + field(2, "en")))
            entities.append(field(1, str(number)) + field(5, alert))
        return message(now, entities)
