"""agency.txt and feed_info.txt."""

from feeds import add, cells, drop, feed

from .blocks import FARE, SECOND_AGENCY
from .case import Case, cell, vary

NO_START = {"feed_info": cells(2, feed_start_date="")}
SECOND_FEED_INFO = "Birch Coaches,https://example.org/birch,en,20260101,20261231,2026.2,birch@example.org"


def with_feed_dates(dates):
    return feed(feed_info=cells(2, feed_start_date=dates[0], feed_end_date=dates[1]))


CASES = [
    cell("inconsistent_agency_lang", "agency.agency_lang", "en-US", "", SECOND_AGENCY, line=3),
    cell("inconsistent_agency_timezone", "agency.agency_timezone", "US/Eastern", "America/New_York", SECOND_AGENCY),
    cell("missing_required_agency_id", "agency.agency_id", "", "B", SECOND_AGENCY, line=3),
    Case(
        "missing_required_agency_id",
        feed(SECOND_AGENCY, routes=drop("agency_id")),
        feed(routes=drop("agency_id")),
    ),
    cell("missing_required_agency_id", "fare_attributes.agency_id", "", "B", SECOND_AGENCY, FARE),
    Case("missing_recommended_field", feed(agency=drop("agency_id"), routes=drop("agency_id")), feed(), total=2),
    cell("missing_recommended_field", "routes.agency_id", "", "A"),
    cell("missing_recommended_field", "fare_attributes.agency_id", "", "A", FARE),
    cell("missing_recommended_field", "feed_info.feed_version", "", "0"),
    vary("missing_recommended_field", with_feed_dates, ("", ""), ("20260101", "20261231"), total=2),
    cell("missing_feed_info_date", "feed_info.feed_end_date", "20261231", "", NO_START),
    cell("feed_expiration_date7_days", "feed_info.feed_end_date", "20260308", "20260309"),
    cell("feed_expiration_date30_days", "feed_info.feed_end_date", "20260331", "20260401"),
    cell("feed_expiration_date30_days", "feed_info.feed_end_date", "20260309", "20260308"),
    cell("future_feed", "feed_info.feed_start_date", "20260303", "20260302"),
    vary("start_and_end_range_out_of_order", with_feed_dates, ("20261231", "20261230"), ("20261231", "20261231")),
    cell("feed_info_lang_and_agency_lang_mismatch", "feed_info.feed_lang", "en-US", "mul"),
    cell(
        "missing_feed_contact_email_and_url",
        "feed_info.feed_contact_url",
        "",
        "https://example.org/contact",
        {"feed_info": drop("feed_contact_email")},
    ),
    Case("more_than_one_entity", feed(feed_info=add(SECOND_FEED_INFO)), feed(SECOND_AGENCY)),
]
