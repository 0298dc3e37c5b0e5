version: 2

models:
  - name: dim_feed_versions
    description: The version that each feed_date of a timetable holds.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, feed_date]}}
    columns:
      - {name: service_start, description: The first date on which a trip runs.}
      - {name: service_end, description: The last.}
      - {name: published_blocked, description: "It was blocked, and its sound part was published all the same."}

  - name: fct_daily_feed_versions
    description: >
      The version in force on each date: that with the greatest feed_date on or before the date whose calendar covers
      it, or failing that the earliest whose calendar does. Failed and blocked runs change nothing. A date that no
      version covers has no row. Dates go from `days_back` before the first feed_date (or the calendar's end, if that is
      earlier) to `days_ahead` after the latest of today, the last feed_date and the last calendar's start.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, service_date]}}
    columns:
      - name: service_day_start
        description: Local noon less 12 hours, from which GTFS counts times. When clocks change it is not midnight.
        data_tests: [not_null]

  - name: fct_scheduled_trips
    description: Each run of each trip on each service date. It is a view, so filter it by feed_id and service_date.
    columns:
      - {name: start_secs, description: "Its first departure in seconds of the service day. With trip_id, it names a run."}
      - {name: headway_secs, description: Null unless the trip is frequency-based.}
      - {name: is_flexible, description: "It has a window for pick-up and drop-off, and its times span the windows."}
      - {name: stop_calls, description: Its number of stop times.}
      - {name: departs_at, description: The instant of its first departure.}
      - {name: arrives_at, description: The instant of its last arrival.}

  - name: fct_daily_route_service
    description: Each route on each service date on which it runs. A view.
    columns:
      - {name: trips, description: Each run of a frequency-based trip counts.}
      - {name: service_hours, description: "From first departure to last arrival, summed over trips that are not flexible."}
      - {name: flexible_hours, description: The same for flexible trips.}

  - name: fct_daily_stop_service
    description: Each stop on each service date on which a trip calls there. A view.
    columns:
      - {name: stop_calls, description: A trip that calls twice counts twice.}
      - {name: routes, description: How many different routes call.}
      - {name: first_departure_at, description: Null if no call there has a time.}

  - name: fct_daily_service
    description: Each feed on each date that has a version in force, with zeros where nothing runs. A view.
