"""Writes a timetable of any size. Usage: synthetic.py OUT.zip STOP_TIMES [quoted|shuffled]

One invented town is laid out from a seed, and repeated under other IDs.
"""

import math
import random
import sys
import zipfile
from pathlib import Path

TOWN = "\0"  # Stands for a town's ID prefix.
ROUTES, STOPS_PER_ROUTE, TRIPS_PER_ROUTE, POINTS_PER_STOP = 60, 32, 130, 12
HEADERS = {
    "agency": "agency_id,agency_name,agency_url,agency_timezone",
    "calendar": "service_id,monday,tuesday,wednesday,thursday,friday,saturday,sunday,start_date,end_date",
    "routes": "route_id,agency_id,route_short_name,route_long_name,route_type",
    "stops": "stop_id,stop_name,stop_lat,stop_lon",
    "shapes": "shape_id,shape_pt_lat,shape_pt_lon,shape_pt_sequence,shape_dist_traveled",
    "trips": "route_id,service_id,trip_id,trip_headsign,direction_id,block_id,shape_id",
    "stop_times": "trip_id,arrival_time,departure_time,stop_id,stop_sequence,pickup_type,shape_dist_traveled,timepoint",
}


def clock(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def lay_out_town() -> dict[str, list[str]]:
    chance = random.Random(1)
    rows: dict[str, list[str]] = {name: [] for name in HEADERS}
    rows["agency"].append(f"{TOWN}A,Town Transit,https://example.org,America/Chicago")
    rows["calendar"].append(f"{TOWN}WK,1,1,1,1,1,0,0,20260101,20261231")
    for route in range(ROUTES):
        rows["routes"].append(f"{TOWN}{route},{TOWN}A,{route},Line to Terminus {route},3")
        lat, lon, heading, metres = 41 + chance.random() / 5, -88 + chance.random() / 5, chance.random() * 6.3, 0.0
        calls = []
        for point in range(STOPS_PER_ROUTE * POINTS_PER_STOP):
            rows["shapes"].append(f"{TOWN}{route},{lat:.6f},{lon:.6f},{point},{metres:.1f}")
            if point % POINTS_PER_STOP == 0:
                stop = f"{TOWN}{1000 + len(rows['stops'])}"
                rows["stops"].append(f"{stop},Corner {route}/{point},{lat + 5e-5:.6f},{lon:.6f}")
                calls.append((stop, metres))
            step, heading = chance.uniform(15, 50), heading + chance.gauss(0, 0.08)
            lat, lon = lat + step * math.cos(heading) / 111_195, lon + step * math.sin(heading) / 83_800
            metres += step
        for run in range(TRIPS_PER_ROUTE):
            trip, start, speed = f"{TOWN}{100_000 + len(rows['trips'])}", 18_000 + run * 540, chance.uniform(5, 7)
            rows["trips"].append(
                f"{TOWN}{route},{TOWN}WK,{trip},Terminus {route},0,{TOWN}{route}-{run % 8},{TOWN}{route}"
            )
            for sequence, (stop, distance) in enumerate(calls, 1):
                when = clock(start + int(distance / speed))
                rows["stop_times"].append(
                    f"{trip},{when},{when},{stop},{sequence},0,{distance:.1f},{sequence % 4 // 3}"
                )
    return rows


def write_feed(path: Path, stop_times: int, style: str = "") -> None:
    tables = lay_out_town()
    towns = math.ceil(stop_times / len(tables["stop_times"]))
    if style == "shuffled":
        random.Random(2).shuffle(tables["stop_times"])

    def text(rows: list[str]) -> str:
        return "".join('"' + row.replace(",", '","') + '"\r\n' if style == "quoted" else row + "\n" for row in rows)

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, rows in tables.items():
            step = 50 if style == "shuffled" and name == "stop_times" else len(rows)
            with archive.open(f"{name}.txt", "w", force_zip64=True) as entry:
                entry.write(text([HEADERS[name]]).encode())
                for start in range(0, len(rows), step):
                    piece = text(rows[start : start + step])
                    entry.writelines(piece.replace(TOWN, f"{town}:").encode() for town in range(towns))


if __name__ == "__main__":
    write_feed(Path(sys.argv[1]), int(sys.argv[2]), *sys.argv[3:])
