"""trips.txt, stop_times.txt and frequencies.txt."""

from feeds import add, cells, feed, swap

from .blocks import FREQUENCY, NO_SHAPE, north
from .case import Case, cell, vary

ONE_BLOCK = {"trips": [cells(2, block_id="B1"), cells(3, block_id="B1")]}
AT_START = {"stop_times": cells(2, shape_dist_traveled=0)}
UNTIMED_S2 = {"stop_times": cells(3, arrival_time="", departure_time="")}
TIMEPOINTS = {"stop_times": [cells(line, timepoint=1) for line in range(2, 10)]}
SECOND_FREQUENCY = {"frequencies": add("T1,12:00:00,14:00:00,1800")}
CALLS = ["08:00:00,08:00:00,S1", "08:02:00,08:02:00,S2", "08:04:00,08:04:00,S3", "08:06:00,08:06:00,S4"]


def with_third_trip(calls):
    rows = (f"T3,{call},{sequence}," for sequence, call in enumerate(calls, 1))
    return feed(trips=add("R1,WK,T3,Town Centre,"), stop_times=add(*rows))


def with_untimed(line):
    return feed(stop_times=cells(line, arrival_time="", departure_time=""))


def with_s4_beyond_s3(metres):
    return feed(NO_SHAPE, stops=cells(5, stop_lat=north(metres, of=40.009)))


def with_t2_starting(time):
    return feed(ONE_BLOCK, stop_times=cells(6, arrival_time=time, departure_time="09:00:00"))


def with_calls_at_noon(count):
    calls = [f"12:00:00,12:00:00,S{2 + n % 2}" for n in range(count)]
    return with_third_trip(["11:58:00,11:58:00,S1", *calls, "12:04:00,12:04:00,S4"])


CASES = [
    vary("unused_trip", with_third_trip, [], ["10:00:00,10:00:00,S1"]),
    vary("unusable_trip", with_third_trip, CALLS[:1], CALLS[:2]),
    vary("duplicate_trips", with_third_trip, CALLS, [*CALLS[:3], "08:06:00,08:06:01,S4"]),
    vary("too_many_consecutive_stop_times_with_same_time", with_calls_at_noon, 6, 5),
    cell("trip_headsign_matches_intermediate_stop", "trips.trip_headsign", "Town HALL", "North Orchard"),
    vary("block_trips_with_overlapping_stop_times", with_t2_starting, "08:05:59", "08:06:00"),
    vary("missing_trip_edge", with_untimed, 5, 4, total=2),
    cell("missing_required_field", "stop_times.stop_id", "", "S2", NO_SHAPE, line=3),
    cell(
        "stop_time_with_only_arrival_or_departure_time", "stop_times.arrival_time", "08:02:00", "", UNTIMED_S2, line=3
    ),
    cell("stop_time_with_arrival_before_previous_departure_time", "stop_times.departure_time", "08:02:01", "08:02:00"),
    cell("start_and_end_range_out_of_order", "stop_times.arrival_time", "08:00:01", "08:00:00"),
    cell("stop_time_timepoint_without_times", "stop_times.timepoint", 1, 0, TIMEPOINTS, UNTIMED_S2, line=3, total=2),
    Case(
        "missing_timepoint_value",
        feed(TIMEPOINTS, stop_times=cells(3, timepoint="")),
        feed(TIMEPOINTS, UNTIMED_S2, stop_times=cells(3, timepoint="")),
    ),
    cell(
        "decreasing_or_equal_stop_time_distance", "stop_times.shape_dist_traveled", 0, 0.1, NO_SHAPE, AT_START, line=3
    ),
    Case(
        "unsorted_stop_times",
        feed(stop_times=[swap("T1,08:06:00,08:06:00,S4,4,1500\n", ""), add("T1,08:06:00,08:06:00,S4,4,1500")]),
        feed(stop_times=cells(5, stop_sequence=40)),
    ),
    # A blank line breaks the run of line numbers only inside a trip.
    vary("unsorted_stop_times", lambda start: feed(stop_times=swap(start, f"\n{start}")), "T1,08:06", "T2,09:00"),
    # Two whole minutes count as three, in which a bus may cover 7.5 km. Both trips are reported.
    vary("fast_travel_between_consecutive_stops", with_s4_beyond_s3, 7510, 7490, total=2),
    vary("fast_travel_between_far_stops", with_s4_beyond_s3, 10010, 9990, total=2),
    cell("overlapping_frequency", "frequencies.end_time", "12:00:01", "12:00:00", FREQUENCY, SECOND_FREQUENCY),
    cell("start_and_end_range_equal", "frequencies.end_time", "10:00:00", "10:00:01", FREQUENCY),
    cell("start_and_end_range_out_of_order", "frequencies.end_time", "09:59:59", "10:00:01", FREQUENCY),
]
