"""Additions to the base feed that several subjects share. A block alone raises no notice."""

import json
import math

from feeds import add, cells, drop, row

_METRES_PER_DEGREE = math.radians(6_371_010)


def north(metres, of=40.0):
    """The latitude this far north of S1, or of another latitude."""
    return f"{of + metres / _METRES_PER_DEGREE:.9f}"


def east(metres):
    """The longitude this far east of S1; good to 0.02% along the rest of the line."""
    return f"{-75 + metres / (_METRES_PER_DEGREE * math.cos(math.radians(40))):.9f}"


def table(*lines):
    return add(*lines)("")


def place(stop_id, location_type, metres_east, **values):
    """An edit that adds a location due east of S1."""
    position = {"stop_lat": "40.0000", "stop_lon": east(metres_east)}
    return row(stop_id=stop_id, stop_name=f"Place {stop_id}", location_type=location_type, **position, **values)


# Frees a case to move stops, or change their order, without straying from the shape.
NO_SHAPE = {"shapes": None, "trips": drop("shape_id"), "stop_times": drop("shape_dist_traveled")}

SECOND_AGENCY = {"agency": add("B,Birch Coaches,https://example.org/birch,America/New_York,en")}

SECOND_ROUTE = {"routes": add("R2,A,2,Quarry Line,3,003366,FFFFFF"), "trips": cells(3, route_id="R2")}

# Station ST (line 6) holds S1.
STATION = {"stops": [place("ST", 1, 20), cells(2, parent_station="ST")]}

# Entrance E (line 7) leads through node N (line 8) to S1.
PATHWAYS = {
    "stops": [*STATION["stops"], place("E", 2, 40, parent_station="ST"), place("N", 3, 30, parent_station="ST")],
    "pathways": table(
        "pathway_id,from_stop_id,to_stop_id,pathway_mode,is_bidirectional,length,traversal_time",
        "P1,E,N,1,1,10,10",
        "P2,N,S1,1,1,30,30",
    ),
}

# Goes with PATHWAYS; N is left without a level.
LEVELS = {
    "levels": table("level_id,level_index,level_name", "L0,0,Street", "L1,-1,Lower Hall"),
    "stops": [cells(2, level_id="L1"), cells(7, level_id="L0")],
}

TRANSFER = {"transfers": table("from_stop_id,to_stop_id,transfer_type", "S1,S2,1")}

FREQUENCY = {"frequencies": table("trip_id,start_time,end_time,headway_secs", "T1,10:00:00,12:00:00,1800")}

ATTRIBUTION = {"attributions": table("attribution_id,organization_name,is_producer", "AT1,Alder Mapping Club,1")}

FARE = {"fare_attributes": table("fare_id,price,currency_type,payment_method,transfers,agency_id", "F1,2.50,USD,0,0,A")}

PRODUCT = {"fare_products": table("fare_product_id,fare_product_name,amount,currency", "FP1,Single Ride,2.50,USD")}

TIMEFRAME = {"timeframes": table("timeframe_group_id,start_time,end_time,service_id", "PEAK,07:00:00,09:00:00,WK")}

TRANSLATION = {
    "translations": table("table_name,field_name,language,translation,record_id", "stops,stop_name,fr,Mairie,S3")
}


def square(west=-75.02, south=40.0, side=0.01):
    """A closed anticlockwise ring."""
    corners = [(0, 0), (side, 0), (side, side), (0, side), (0, 0)]
    return [[round(west + x, 6), round(south + y, 6)] for x, y in corners]


def zone(zone_id="Z1", ring=None, **members):
    """A GeoJSON feature; a member given as None is left out."""
    geometry = {"type": "Polygon", "coordinates": [ring or square()]}
    feature = {"type": "Feature", "id": zone_id, "properties": {}, "geometry": geometry} | members
    return {key: value for key, value in feature.items() if value is not None}


def zones(*features, **members):
    return json.dumps({"type": "FeatureCollection", "features": features} | members)


def on_demand(sequence, **values):
    """An edit that adds a stop time of trip TF with a window, by default in zone Z1."""
    window = {"start_pickup_drop_off_window": "10:00:00", "end_pickup_drop_off_window": "12:00:00"}
    defaults = {"location_id": "Z1", **window, "pickup_type": 2, "drop_off_type": 2}
    return row(trip_id="TF", stop_sequence=sequence, **defaults | values)


# Trip TF serves zone Z1 on lines 10 and 11 of stop_times.txt.
FLEX = {
    "locations": zones(zone()),
    "trips": add("R1,WK,TF,West Side,"),
    "stop_times": [on_demand(1), on_demand(2)],
}
