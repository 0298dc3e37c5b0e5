"""Writes GTFS-Realtime snapshots from dicts that have the spec's field names, with no protobuf library.

snapshot(1772438400, position("bus-1", 47.6, -122.3, trip_id="T1", timestamp=1772438395))
"""

import struct

ENUMS = {
    "Incrementality": "FULL_DATASET DIFFERENTIAL",
    "TripRelationship": "SCHEDULED ADDED UNSCHEDULED CANCELED - REPLACEMENT DUPLICATED DELETED NEW",
    "StopRelationship": "SCHEDULED SKIPPED NO_DATA UNSCHEDULED",
    "Boarding": "REGULAR NONE PHONE_AGENCY COORDINATE_WITH_DRIVER",
    "Status": "INCOMING_AT STOPPED_AT IN_TRANSIT_TO",
    "Congestion": "UNKNOWN_CONGESTION_LEVEL RUNNING_SMOOTHLY STOP_AND_GO CONGESTION SEVERE_CONGESTION",
    "Occupancy": "EMPTY MANY_SEATS_AVAILABLE FEW_SEATS_AVAILABLE STANDING_ROOM_ONLY CRUSHED_STANDING_ROOM_ONLY FULL "
    "NOT_ACCEPTING_PASSENGERS NO_DATA_AVAILABLE NOT_BOARDABLE",
    "Wheelchair": "NO_VALUE UNKNOWN WHEELCHAIR_ACCESSIBLE WHEELCHAIR_INACCESSIBLE",
    "Cause": "- UNKNOWN_CAUSE OTHER_CAUSE TECHNICAL_PROBLEM STRIKE DEMONSTRATION ACCIDENT HOLIDAY WEATHER MAINTENANCE "
    "CONSTRUCTION POLICE_ACTIVITY MEDICAL_EMERGENCY SPECIAL_EVENT",
    "Effect": "- NO_SERVICE REDUCED_SERVICE SIGNIFICANT_DELAYS DETOUR ADDITIONAL_SERVICE MODIFIED_SERVICE OTHER_EFFECT "
    "UNKNOWN_EFFECT STOP_MOVED NO_EFFECT ACCESSIBILITY_ISSUE",
    "Severity": "- UNKNOWN_SEVERITY INFO WARNING SEVERE",
}
# In order of field number. A field without a type is a text or an integer.
MESSAGES = {
    "FeedMessage": "header:Header entity:Entity",
    "Header": "gtfs_realtime_version incrementality:Incrementality timestamp feed_version",
    "Entity": "id is_deleted trip_update:TripUpdate vehicle:VehiclePosition alert:Alert shape:Shape stop:Stop "
    "trip_modifications",
    "TripUpdate": "trip:Trip stop_time_update:StopTimeUpdate vehicle:Vehicle timestamp delay "
    "trip_properties:TripProperties",
    "TripProperties": "trip_id start_date start_time shape_id trip_headsign trip_short_name",
    "StopTimeUpdate": "stop_sequence arrival:Event departure:Event stop_id schedule_relationship:StopRelationship "
    "stop_time_properties:StopTimeProperties departure_occupancy_status:Occupancy",
    "StopTimeProperties": "assigned_stop_id stop_headsign pickup_type:Boarding drop_off_type:Boarding",
    "Event": "delay time uncertainty scheduled_time",
    "VehiclePosition": "trip:Trip position:Position current_stop_sequence current_status:Status timestamp "
    "congestion_level:Congestion stop_id vehicle:Vehicle occupancy_status:Occupancy occupancy_percentage "
    "multi_carriage_details:Carriage",
    "Carriage": "id label occupancy_status:Occupancy occupancy_percentage carriage_sequence",
    "Position": "latitude:f longitude:f bearing:f odometer:d speed:f",
    "Trip": "trip_id start_time start_date schedule_relationship:TripRelationship route_id direction_id "
    "modified_trip:ModifiedTrip",
    "ModifiedTrip": "modifications_id affected_trip_id start_time start_date",
    "Vehicle": "id label license_plate wheelchair_accessible:Wheelchair",
    "Alert": "active_period:Range communication_period:Range impact_period:Range - informed_entity:Selector "
    "cause:Cause effect:Effect url:Text - header_text:Text description_text:Text tts_header_text:Text "
    "tts_description_text:Text severity_level:Severity image:Image image_alternative_text:Text cause_detail:Text "
    "effect_detail:Text",
    "Range": "start end",
    "Selector": "agency_id route_id route_type trip:Trip stop_id direction_id",
    "Text": "translation:Translation",
    "Translation": "text language",
    "Image": "localized_image:LocalizedImage",
    "LocalizedImage": "url media_type language",
    "Shape": "shape_id encoded_polyline",
    "Stop": "stop_id",
}
FIELDS = {
    message: {field.partition(":")[0]: (at, field.partition(":")[2]) for at, field in enumerate(fields.split(), 1)}
    for message, fields in MESSAGES.items()
}


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def encode(fields, message="FeedMessage"):
    """A list repeats its field, None leaves it out, bytes go in as they are, and a number may stand for a name."""
    out = []
    for name, values in fields.items():
        number, kind = (name, "") if isinstance(name, int) else FIELDS[message][name]
        for value in values if isinstance(values, list) else [values]:
            if value is None:
                continue
            if kind in ("f", "d"):
                out += varint(number << 3 | (5 if kind == "f" else 1)), struct.pack("<" + kind, value)
                continue
            if isinstance(value, str):
                value = ENUMS[kind].split().index(value) if kind else value.encode()
            elif isinstance(value, dict):
                value = encode(value, kind)
            if isinstance(value, bytes):
                out += varint(number << 3 | 2), varint(len(value)), value
            else:
                out += varint(number << 3), varint(value)
    return b"".join(out)


def snapshot(timestamp, *entities, **header):
    usual = {"gtfs_realtime_version": "2.0", "incrementality": "FULL_DATASET", "timestamp": timestamp}
    return encode({"header": usual | header, "entity": list(entities)})


def trip(trip_id, **fields):
    return {"trip_id": trip_id, "schedule_relationship": "SCHEDULED"} | fields


def position(vehicle_id, latitude, longitude, trip_id=None, **fields):
    """An entity. `fields` are those of a VehiclePosition."""
    place = {"latitude": latitude, "longitude": longitude}
    usual = {"trip": trip_id and trip(trip_id), "position": place, "vehicle": {"id": vehicle_id}}
    return {"id": f"position-{vehicle_id}", "vehicle": usual | fields}


def stop(sequence, stop_id, time, **fields):
    """A StopTimeUpdate that arrives and departs at `time`."""
    usual = {"stop_sequence": sequence, "stop_id": stop_id, "arrival": {"time": time}, "departure": {"time": time}}
    return usual | {"schedule_relationship": "SCHEDULED"} | fields


def update(trip_id, *stops, vehicle_id=None, **fields):
    """An entity. `fields` are those of a TripUpdate."""
    usual = {"trip": trip(trip_id), "stop_time_update": list(stops), "vehicle": vehicle_id and {"id": vehicle_id}}
    return {"id": f"update-{trip_id}", "trip_update": usual | fields}


def alert(*informed, text="Works", **fields):
    """An entity. `fields` are those of an Alert."""
    usual = {"informed_entity": list(informed), "header_text": {"translation": {"text": text}}}
    return {"id": f"alert-{text}", "alert": usual | fields}
