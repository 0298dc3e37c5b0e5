"""Writes what the official bindings read in some snapshots, as Parquet files under gateline's column names.

It runs in the environment that has them: realtime_bindings.py OUT_FOLDER SNAPSHOT...
"""

import hashlib
import json
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from google.transit.gtfs_realtime_pb2 import FeedMessage

# The fields whose column is not named by the last part of their path.
SHARED = {
    "vehicle.id": "vehicle_id",
    "vehicle.label": "vehicle_label",
    "trip.modified_trip.start_time": "modified_start_time",
    "trip.modified_trip.start_date": "modified_start_date",
}
EVENT, TRIP = ("delay", "time", "uncertainty", "scheduled_time"), ("start_time", "start_date")
OF_UPDATE = {"timestamp": "trip_timestamp", "delay": "trip_delay"} | SHARED
OF_UPDATE |= {f"trip_properties.{name}": f"new_{name}" for name in ("trip_id", *TRIP)}
OF_STOP = {f"{event}.{name}": f"{event}_{name}" for event in ("arrival", "departure") for name in EVENT}
OF_STOP["schedule_relationship"] = "stop_schedule_relationship"
OF_SELECTOR = {f"trip.{name}": f"trip_{name}" for name in ("route_id", "direction_id", "schedule_relationship", *TRIP)}
OF_SELECTOR |= SHARED


def plain(message):
    """The fields that were sent, with enums by name."""
    fields = {}
    for field, value in message.ListFields():
        if field.message_type:
            value = [plain(each) for each in value] if field.is_repeated else plain(value)
        elif field.enum_type:
            value = field.enum_type.values_by_number[value].name
        fields[field.name] = value
    return fields


def flat(fields, names, prefix=""):
    row = {}
    for name, value in fields.items():
        if isinstance(value, dict) and name != "translations":
            row |= flat(value, names, f"{prefix}{name}.")
        else:
            is_list = isinstance(value, list | dict)
            row[names.get(prefix + name, name)] = json.dumps(value, sort_keys=True) if is_list else value
    return row


def columns_of_alert(alert):
    for name, value in list(alert.items()):
        if name.endswith("_period"):
            alert[f"{name}s"] = alert.pop(name)
        elif name == "image":
            alert["images"] = alert.pop(name)["localized_image"]
        elif isinstance(value, dict) and alert.pop(name):
            alert.setdefault("translations", {})[name] = value["translation"]
            alert[name] = value["translation"][0]["text"]
    return alert | {f"active_period_{end}": time for end, time in alert.get("active_periods", [{}])[0].items()}


def rows_of(content):
    message = plain(FeedMessage.FromString(content))
    header = flat(message["header"], {"timestamp": "feed_timestamp"}) | {
        "sha": hashlib.sha256(content).hexdigest()[:16]
    }
    del header["gtfs_realtime_version"]
    for index, entity in enumerate(message.get("entity", [])):
        head = header | {"entity_index": index, "entity_id": entity["id"], "is_deleted": entity.get("is_deleted")}
        if "vehicle" in entity:
            yield "vehicle_positions", head | flat(entity["vehicle"], SHARED) | {"row_index": 0}
        if "trip_update" in entity:
            stops = entity["trip_update"].pop("stop_time_update", [{}])
            trip = head | flat(entity["trip_update"], OF_UPDATE)
            yield from (("trip_updates", trip | flat(stop, OF_STOP) | {"row_index": n}) for n, stop in enumerate(stops))
        if "alert" in entity:
            informed = entity["alert"].pop("informed_entity", [{}])
            alert = head | flat(columns_of_alert(entity["alert"]), {})
            for n, each in enumerate(informed):
                yield "service_alerts", alert | flat(each, OF_SELECTOR) | {"row_index": n}


if __name__ == "__main__":
    tables = {}
    for path in sys.argv[2:]:
        for table, row in rows_of(Path(path).read_bytes()):
            tables.setdefault(table, []).append(row)
    for table, rows in tables.items():
        pq.write_table(pa.Table.from_struct_array(pa.array(rows)), Path(sys.argv[1], f"{table}.parquet"))
