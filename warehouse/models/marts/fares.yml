version: 2

models:
  - name: fct_hourly_ridership
    description: >
      The taps that `gateline align` has written, by service date, hour, route, stop and currency. Taps without a route
      or stop are kept, with null there.
    data_tests:
      - unique_key: {arguments: {columns: [feed_id, service_date, hour_start, local_hour, route_id, stop_id, currency]}}
    columns:
      - {name: feed_id, description: The taps'.}
      - {name: hour_start, description: The instant at which the local hour began. The hour that autumn repeats has two.}
      - {name: local_hour, description: From 0 to 23 on the agency's clock.}
      - {name: boardings, description: Taps that are not refunds.}
      - {name: ambiguous_boardings, description: Those among them that had equal candidates.}
      - {name: revenue, description: "Fares less refunds, exactly."}
