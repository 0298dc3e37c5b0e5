version: 2

models:
  - name: fct_observed_trips
    description: >
      Each trip that a realtime feed named, and each scheduled one that was to be under way between a day's first poll
      and its last. Only realtime feeds that are checked against a schedule take part.
    data_tests:
      - holds: {arguments: {condition: "(status = 'not_observed') = (vehicle_positions + trip_updates = 0)"}}
    columns:
      - {name: feed_id, description: The timetable's.}
      - name: status
        description: >
          `observed` if any position or update named it, `canceled` if the last update said so, `not_observed`, or
          `unscheduled` if it was added or matches no scheduled run.
      - {name: vehicle_positions, description: How many named it.}
      - {name: trip_updates, description: How many named it.}

  - name: fct_daily_realtime_completeness
    description: The trips of fct_observed_trips, counted by timetable and service date.
    data_tests:
      - holds: {arguments: {condition: scheduled_trips = observed_trips + canceled_trips + not_observed_trips}}
    columns:
      - {name: vehicle_positions_share, description: "Of scheduled trips, those with a position; null without such a feed."}
      - {name: trip_updates_share, description: The same for trip updates.}

  - name: fct_daily_realtime_freshness
    description: Each realtime feed on each day in UTC on which it was polled. A saved file counts as a poll.
    data_tests:
      - holds: {arguments: {condition: polls = fetched + unchanged + failed + missed}}
    columns:
      - {name: answered_share, description: "Of the polls, those fetched or unchanged."}
      - {name: longest_wait_secs, description: "The longest time, at a poll, since the last new snapshot before it."}
      - {name: header_age_p90_secs, description: "From a header's timestamp to its fetch, over snapshots that gave rows."}
      - {name: entity_age_p90_secs, description: "From a position's or update's timestamp to its fetch, or else to its header's."}
