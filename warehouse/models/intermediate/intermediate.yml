version: 2

models:
  - name: int_version_feeds
    description: The feed and partition of each version's ID, replaced versions included.
  - name: int_service_dates
    description: The services that run on each date, by the version in force.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, service_date, service_id]}}
  - name: int_trip_runs
    description: Each trip of a service that runs, and of a frequency-based trip each run.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, feed_date, trip_id, start_secs]}}
  - name: int_route_services
    description: What each service adds to each route on a day when it runs.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, feed_date, service_id, route_id]}}
  - name: int_stop_services
    description: What each service and route adds to each stop on a day when it runs.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, feed_date, service_id, route_id, stop_id]}}
  - name: int_trip_sightings
    description: What each realtime feed said of each trip, under the timetable's feed_id.
  - name: int_runs
    description: Each run and how it ended. A realtime feed's run is all the polls of one commit, and may be `missed`.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, run_id]}}
  - name: int_daily_polls
    description: The polls of each realtime feed, by day in UTC.
  - name: int_daily_checks
    description: >
      The runs whose findings count for a day: a timetable's last, and every one of a feed of records. A run that knew
      its input again takes the findings of the run `judged_in`, less those that depend on the date if it renewed them.
