"""Prints gtfs_kit's trips for each service date, as JSON. Usage: warehouse_gtfs_kit.py FEED"""

import json
import sys

import gtfs_kit  # type: ignore[import-not-found]


def main() -> None:
    feed = gtfs_kit.read_feed(sys.argv[1], dist_units="km")
    if feed.frequencies is not None:
        feed = feed.expand_frequencies()
    json.dump({day: len(feed.get_trips(day)) for day in feed.get_dates()}, sys.stdout)


if __name__ == "__main__":
    main()
