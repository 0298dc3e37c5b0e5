"""Decodes a folder of snapshots with the official bindings, and writes one Parquet file with pyarrow.

It archives and checks nothing, and reads only the commonest fields. Usage: realtime_peer.py FOLDER OUT.parquet
"""

import gc
import sys
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from google.transit.gtfs_realtime_pb2 import FeedMessage  # type: ignore[import-not-found,import-untyped,unused-ignore]

TEXT, INT, LONG, REAL = pa.string(), pa.int32(), pa.int64(), pa.float32()
TRIP = {"entity_id": TEXT, "trip_id": TEXT, "route_id": TEXT, "direction_id": INT, "start_time": TEXT}
TRIP |= {"start_date": TEXT, "schedule_relationship": INT, "vehicle_id": TEXT, "timestamp": LONG}
STOP = {"trip": INT, "stop_sequence": INT, "stop_id": TEXT, "arrival_time": LONG, "arrival_delay": INT}
STOP |= {"departure_time": LONG, "departure_delay": INT, "stop_schedule_relationship": INT}
PLACE = {"latitude": REAL, "longitude": REAL, "bearing": REAL, "speed": REAL, "stop_id": TEXT, "current_status": INT}


def table_of(rows: list[tuple[Any, ...]], columns: dict[str, Any]) -> Any:
    arrays = [pa.array(values, kind) for values, kind in zip(zip(*rows, strict=True), columns.values(), strict=True)]
    return pa.table(arrays, names=list(columns))


def trip_of(entity: Any, content: Any) -> tuple[Any, ...]:
    trip = content.trip
    return (
        entity.id,
        trip.trip_id or None,
        trip.route_id or None,
        trip.direction_id if trip.HasField("direction_id") else None,
        trip.start_time or None,
        trip.start_date or None,
        trip.schedule_relationship,
        content.vehicle.id or None,
        content.timestamp or None,
    )


def trip_updates(message: Any) -> Any:
    """A trip's fields are read once, and Arrow repeats them for its stops."""
    trips, stops = [], []
    for number, entity in enumerate(message.entity):
        update = entity.trip_update
        trips.append(trip_of(entity, update))
        for stop in update.stop_time_update:
            arrival, departure = stop.arrival, stop.departure
            stops.append(
                (
                    number,
                    stop.stop_sequence if stop.HasField("stop_sequence") else None,
                    stop.stop_id or None,
                    arrival.time or None,
                    arrival.delay if arrival.HasField("delay") else None,
                    departure.time or None,
                    departure.delay if departure.HasField("delay") else None,
                    stop.schedule_relationship,
                )
            )
    by_stop = table_of(stops, STOP)
    table = table_of(trips, TRIP).take(by_stop["trip"])
    for name in by_stop.column_names[1:]:
        table = table.append_column(name, by_stop[name])
    return table


def vehicle_positions(message: Any) -> Any:
    rows = []
    for entity in message.entity:
        vehicle = entity.vehicle
        place = vehicle.position
        bearing = place.bearing if place.HasField("bearing") else None
        speed = place.speed if place.HasField("speed") else None
        rest = place.latitude, place.longitude, bearing, speed, vehicle.stop_id or None, vehicle.current_status
        rows.append(trip_of(entity, vehicle) + rest)
    return table_of(rows, TRIP | PLACE)


def main(folder: str, out: str) -> None:
    writer = None
    for path in sorted(Path(folder).iterdir()):
        message = FeedMessage.FromString(path.read_bytes())
        table = vehicle_positions(message) if message.entity[0].HasField("vehicle") else trip_updates(message)
        table = table.append_column("feed_timestamp", pa.repeat(message.header.timestamp, len(table)))
        writer = writer or pq.ParquetWriter(out, table.schema, compression="zstd")
        writer.write_table(table)
    if writer:
        writer.close()


if __name__ == "__main__":
    # The rows hold no cycles, and looking for them would be much of the time.
    gc.disable()
    main(*sys.argv[1:])
