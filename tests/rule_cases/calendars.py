"""calendar.txt, calendar_dates.txt and the service window."""

from feeds import add, cells, feed

from .blocks import table
from .case import Case, cell, vary

# With no weekend off, a service's first and last days are the ones written.
DAILY = {"calendar": cells(2, saturday=1, sunday=1)}
SECOND_SERVICE = {"calendar": add("X,1,1,1,1,1,1,1,20260101,20261231")}
NO_DAYS = {"calendar": add("X,0,0,0,0,0,0,0,20260101,20261231")}


def exceptions(*rows):
    return table("service_id,date,exception_type", *rows)


def with_days_off(count):
    return feed(DAILY, calendar_dates=exceptions(*(f"WK,202607{day:02},2" for day in range(1, count + 1))))


def with_only_dates(last):
    return feed(calendar=None, calendar_dates=exceptions("WK,20260101,1", f"WK,{last},1"))


CASES = [
    Case("missing_calendar_and_calendar_date_files", feed(calendar=None), with_only_dates("20261231")),
    cell("service_has_no_active_day_of_the_week", "calendar.sunday", 0, 1, NO_DAYS, line=3),
    cell("expired_calendar", "calendar.end_date", "20260301", "20260302", SECOND_SERVICE, line=3),
    vary("expired_calendar", with_only_dates, "20260301", "20260302"),
    cell("future_calendar", "calendar.start_date", "20260303", "20260302"),
    vary("big_gap_in_service", with_days_off, 14, 13),
    cell("service_extends_far_in_the_future", "calendar.end_date", "20280302", "20280301", SECOND_SERVICE, line=3),
    cell("service_window_outside_feed_period", "calendar.end_date", "20270101", "20261231"),
    cell("service_window_outside_feed_period", "feed_info.feed_start_date", "20260102", "20260101"),
    cell("feed_valid_beyond_total_service_window", "feed_info.feed_end_date", "20270115", "20270114"),
    cell("feed_valid_beyond_total_service_window", "feed_info.feed_start_date", "20251217", "20251218"),
    cell("trip_coverage_not_active_for_next7_days", "calendar.end_date", "20260308", "20260309", DAILY),
    cell("trip_coverage_not_active_for_next7_days", "calendar.start_date", "20260303", "20260302"),
    vary(
        "duplicate_key", lambda day: feed(calendar_dates=exceptions("WK,20260703,2", f"WK,{day},2")), 20260703, 20260706
    ),
]
