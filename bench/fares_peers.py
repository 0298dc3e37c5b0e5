"""Alignment and reconciliation in DuckDB, on a lake's own files. Usage: fares_peers.py QUERY LAKE OUT.parquet

Each does less than gateline: one position a tap, no fallback, no service dates; and totals with the IDs that differ.
"""

import sys

import duckdb

LOCATED = """
create macro metres(lat, lon, to_lat, to_lon, east) as
  111195 * sqrt((lat - to_lat) ** 2 + ((lon - to_lon) * east) ** 2);
create view calls as
  select trip_id, stop_id, stop_sequence, stop_lat, stop_lon
  from '{lake}/valid/gtfs/stop_times/**/*.parquet' join '{lake}/valid/gtfs/stops/**/*.parquet' using (stop_id);
create view mounted as
  select transaction_id, tap_timestamp, t.device_id, fare_media_type, amount, currency,
    t.run_id, t.source_line, d.vehicle_id
  from '{lake}/valid/records/fare_taps/**/*.parquet' t
  asof left join '{lake}/valid/records/devices/**/*.parquet' d
    on t.device_id = d.device_id and tap_timestamp >= valid_from;
create view located as
  select t.*, p.* exclude (vehicle_id, since, timestamp), abs(epoch(p.timestamp) - epoch(t.tap_timestamp))::int as gap,
    cos(radians(latitude)) as east
  from mounted t asof left join (
    -- Half an interval early, so that one join finds the nearest.
    select vehicle_id, timestamp, make_timestamptz(epoch_us(timestamp) - 10000000) as since,
      trip_id, latitude, longitude
    from '{lake}/valid/realtime/vehicle_positions/**/*.parquet') p
  on t.vehicle_id = p.vehicle_id and t.tap_timestamp >= p.since;
"""
QUERIES = {
    # The nearest among the stops that a join finds within 50 m.
    "join": LOCATED
    + """
create view result as with taps as materialized (from located), nearest as (
  select transaction_id, arg_min(stop_id, metres(latitude, longitude, stop_lat, stop_lon, east)) as stop_id
  from taps join calls using (trip_id)
  where gap <= 90 and abs(latitude - stop_lat) < 0.00045 and metres(latitude, longitude, stop_lat, stop_lon, east) <= 50
  group by all)
select * exclude (latitude, longitude, east) from taps left join nearest using (transaction_id);
""",
    # The nearest in a list of the trip's stops.
    "list": LOCATED
    + """
create view result as
select * exclude (latitude, longitude, east, stops, places, far),
  if(gap <= 90 and list_min(far) <= 50, stops[list_position(far, list_min(far))], null) as stop_id
from (
  select *, list_transform(places, lambda p: metres(latitude, longitude, p.lat, p.lon, east)) as far
  from located left join (
    select trip_id, list(stop_id) as stops, list({{'lat': stop_lat, 'lon': stop_lon}}) as places from calls group by all
  ) using (trip_id));
""",
    "reconcile": """
set memory_limit = '2GB';
set TimeZone = 'UTC';
create view result as
select coalesce(t.day, s.business_date) as day, coalesce(t.currency, s.currency) as currency,
  if(t.amount is distinct from s.amount, transaction_id, null) as differing,
  sum(t.amount) as ours, sum(s.amount) as theirs
from (select transaction_id, dt as day, currency, if(transaction_type = 'refund', -amount, amount) as amount
      from '{lake}/valid/records/fare_taps/**/*.parquet') t
full join (from '{lake}/valid/records/settlements/**/*.parquet') s using (transaction_id)
group by all;
""",
}

if __name__ == "__main__":
    query, lake, out = sys.argv[1:]
    duckdb.connect(config={"temp_directory": f"{out}.spill", "preserve_insertion_order": False}).execute(
        QUERIES[query].format(lake=lake) + f"copy result to '{out}' (compression zstd, compression_level 1)"
    )
