"""`gateline dbt`. The expected values are worked out from the lake that marts.py describes."""

import fcntl
import os
from collections import Counter
from datetime import UTC, date, datetime, timedelta

import pytest

import marts
from engines import rows
from feeds import BASE, DATE
from lakes import Lake


@pytest.fixture
def ask(gateline, tmp_path_factory):
    """Queries the marts, which are built once however many workers there are."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "marts"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "lake").exists():
            marts.fill(Lake(gateline, folder / "lake"))
            gateline("dbt", cwd=folder)
    return lambda query: rows(gateline, query, cwd=folder)


@pytest.mark.parametrize(
    ("feed", "day", "start", "trips"),
    [
        # New York goes from -5 to -4 at 07:00 UTC on March 8. Noon is then 16:00, and the day counts from 04:00.
        ("metro", "03-07", "03-07 05:00", ["03-07 05:30", "03-07 08:30", "03-07 13:00", "03-08 06:30", "03-08 08:30"]),
        ("metro", "03-08", "03-08 04:00", ["03-08 04:30", "03-08 07:30", "03-08 12:00", "03-09 05:30", "03-09 07:30"]),
        # It goes back at 06:00 UTC on November 1. Noon is then 17:00, and the day counts from 05:00.
        ("metro", "10-31", "10-31 04:00", ["10-31 04:30", "10-31 07:30", "10-31 12:00", "11-01 05:30", "11-01 07:30"]),
        ("metro", "11-01", "11-01 05:00", ["11-01 05:30", "11-01 08:30", "11-01 13:00", "11-02 06:30", "11-02 08:30"]),
        # Lord Howe goes from +11 to +10:30 on April 5, when noon is 01:30, and back on October 4, when it is 01:00.
        ("island", "04-05", "04-04 13:30", ["04-04 14:00", "04-04 17:00", "04-04 21:30", "04-05 15:00", "04-05 17:00"]),
        ("island", "10-04", "10-03 13:00", ["10-03 13:30", "10-03 16:30", "10-03 21:00", "10-04 14:30", "10-04 16:30"]),
    ],
)
def test_instants_around_clock_changes(ask, feed, day, start, trips):
    """EARLY runs from 00:30 to 03:30, T1 leaves at 08:00, and OWL runs from 25:30 to 27:30."""
    early, first, owl = ask(
        f"""select service_day_start, departs_at, arrives_at
        from fct_scheduled_trips join fct_daily_feed_versions using (feed_id, service_date)
        where feed_id = '{feed}' and service_date = '2026-{day}' and trip_id in ('EARLY', 'T1', 'OWL') order by 2"""
    )
    assert [*early, first[1], *owl[1:]] == [f"2026-{instant}:00+00" for instant in (start, *trips)]


def test_frequencies_are_expanded_and_counted(ask):
    monday = f"where feed_id = 'metro' and service_date = '{DATE}'"
    runs = ask(
        f"select strftime(departs_at, '%H:%M'), duration_secs from fct_scheduled_trips {monday} and trip_id = 'F'"
    )
    assert sorted(runs) == [(clock, 600) for clock in ("15:00", "15:20", "15:40", "16:00", "16:30")]
    minutes = 180 + 120 + 2 * 6 + 5 * 10
    assert ask(
        f"""select route_long_name, trips, round(service_hours * 60), first_departure_at, last_arrival_at
        from fct_daily_route_service {monday}"""
    ) == [("Orchard Line", 9, minutes, "2026-03-02 05:30:00+00", "2026-03-03 08:30:00+00")]
    assert ask(
        f"""select stop_name, stop_calls, routes, strftime(last_departure_at, '%d %H:%M')
        from fct_daily_stop_service {monday} order by stop_id"""
    ) == [
        ("Mill Pond", 9, 1, "03 06:30"),
        ("Quarry Road", 2, 1, "02 14:02"),
        ("Town Hall", 2, 1, "02 14:04"),
        ("North Orchard", 9, 1, "03 08:30"),
    ]


def test_flexible_hours_are_kept_apart_and_a_day_without_service_is_zero(ask):
    assert ask(
        """select trips, routes, service_hours, flexible_hours from fct_daily_service
        where feed_id = 'flex' and service_date between '2026-03-01' and '2026-03-02' order by service_date"""
    ) == [(0, 0, 0, 0), (1, 1, 0, 4)]


def test_the_version_in_force_and_its_trips_follow_random_calendars(ask):
    versions = {feed_date: services for feed_date, (services, _) in sorted(marts.random_versions().items())}
    expected, cases = [], Counter()
    for day in (marts.FIRST + timedelta(offset) for offset in range(-30, 200)):
        dates = {feed_date: set().union(*services.values()) for feed_date, services in versions.items()}
        covering = [feed_date for feed_date, running in dates.items() if min(running) <= day <= max(running)]
        if not covering:
            continue
        chosen = max((feed_date for feed_date in covering if feed_date <= day), default=covering[0])
        cases[chosen <= day, len(covering) > 1] += 1
        trips = sum((2 if name == "WK" else 1) for name, running in versions[chosen].items() if day in running)
        expected.append((day.isoformat(), chosen.isoformat(), trips))
    assert len(cases) == 4
    assert expected == ask(
        """select service_date, feed_date, trips
        from fct_daily_feed_versions join fct_daily_service using (feed_id, service_date)
        where feed_id = 'random' order by 1"""
    )


def test_a_version_holds_through_an_outage_until_it_is_replaced(ask):
    assert ask(
        """select feed_id, version_id = (select arg_max(version_id, published_at) from feed_versions v
        where v.feed_id = f.feed_id), count(*)
        from fct_daily_feed_versions f where feed_id in ('mended', 'rocky') group by all order by all"""
    ) == [(name, True, 201) for name in ("mended", "rocky")]


def test_an_endless_calendar_is_bounded(ask):
    ((first, last),) = ask(
        "select min(service_date), max(service_date) from fct_daily_service where feed_id = 'forever'"
    )
    assert date.fromisoformat(first) == date.fromisoformat(DATE) - timedelta(3660)
    assert (date.fromisoformat(last) - datetime.now(UTC).date()).days in (730, 731)


def test_observed_against_scheduled_trips(ask):
    assert ask(
        """select feed_id, trip_id, strftime(departs_at, '%H:%M'), route_id, status, vehicle_positions, trip_updates
        from fct_observed_trips order by departs_at"""
    ) == [
        ("metro", "T1", "13:00", "R1", "observed", 2, 1),
        ("metro", "T2", "14:00", "R1", "canceled", 0, 2),
        ("metro", "F", "15:00", "R1", "not_observed", 0, 0),
        ("metro", "F", "15:20", "R1", "observed", 1, 0),
        ("metro", "F", "15:40", "R1", "not_observed", 0, 0),
        ("metro", "F", "16:00", "R1", "observed", 1, 0),
        ("metro", "X", None, "R1", "unscheduled", 1, 0),
    ]
    assert ask("from fct_daily_realtime_completeness") == [("metro", DATE, 6, 3, 1, 2, 1, 3, 2, 3 / 6, 2 / 6)]


def test_realtime_freshness(ask):
    assert ask(
        """select dt, polls, fetched, answered_share, longest_wait_secs,
        header_age_p90_secs, entity_age_p50_secs, entity_age_p90_secs
        from fct_daily_realtime_freshness where feed_id = 'places'"""
    ) == [(DATE, 5, 5, 1, 2 * 3600 + 19 * 60 + 40, 2, 15, 60)]
    assert ask(
        """select fetched, unchanged, failed, undecodable, answered_share, round(longest_wait_secs / 86400)
        from fct_daily_realtime_freshness where feed_id = 'polled' order by dt"""
    ) == [(1, 0, 0, 0, 1, None), (0, 1, 0, 0, 1, 1), (0, 0, 1, 0, 0, 2), (1, 0, 0, 1, 1, 3), (0, 1, 0, 0, 1, 1)]


def test_ridership_and_revenue(ask):
    assert ask(
        """select hour_start, local_hour, route_short_name, stop_name, boardings, refunds, revenue
        from fct_hourly_ridership order by all"""
    ) == [
        ("2026-03-02 13:00:00+00", 8, "1", "Quarry Road", 2, 1, "1.8500"),
        ("2026-03-02 13:00:00+00", 8, None, None, 1, 0, "2.7500"),
        ("2026-11-01 05:00:00+00", 1, None, "Town Hall", 1, 0, "2.7500"),
        ("2026-11-01 06:00:00+00", 1, None, "Town Hall", 1, 0, "2.7500"),
    ]


def quality(ask, feed, tier, domain):
    cell = f"feed_id = '{feed}' and severity_tier = '{tier}' and domain = '{domain}'"
    return [findings for (findings,) in ask(f"select findings from fct_daily_data_quality where {cell} order by dt")]


def test_zero_is_clean_and_null_is_not_checked(ask):
    # An unchanged feed keeps its findings, and an unreadable one has only the finding that says so.
    assert quality(ask, "rocky", "P1", "format") == [1, None, 1, None, None, 0, None]
    assert quality(ask, "rocky", "P0", "referential") == [0, None, 0, None, None, 1, None]
    assert quality(ask, "rocky", "P0", "format") == [0, None, 0, None, None, 0, 1]
    # Without stop_times.txt the spatial rules cannot run. Of a day's timetables, the last counts.
    assert quality(ask, "mended", "P2", "spatial") == [None, 0]
    assert quality(ask, "mended", "P1", "format")[1] == 0
    # That a feed ends within 30 days is found anew each day, and counts once.
    others, _, near_its_end, *_ = quality(ask, "rocky", "P2", "temporal")
    assert near_its_end == others + 1
    assert quality(ask, "steady", "P2", "temporal") == [near_its_end] * 2


def test_findings_of_records_and_realtime_add_up(ask):
    assert ask("select sum(findings), count(findings) from fct_daily_data_quality where feed_id = 'bins'") == [(3, 12)]
    checked = "select dt, sum(findings) from fct_daily_data_quality where feed_id = 'updates' and findings >= 0"
    assert ask(f"{checked} group by dt") == ask(f"select '{DATE}', sum(total) from notices where feed_id = 'updates'")


def test_how_long_feeds_have_been_failing(ask):
    assert ask(
        "select feed_id, round(hours), failed_runs, ended_at is null, error_class from fct_feed_outages order by all"
    ) == [
        ("api", 0, 1, True, "http_error"),
        ("mended", 24, 2, False, "blocked"),
        ("old", 72, 1, True, "blocked"),
        ("polled", 48, 3, True, "blocked"),
        ("rocky", 24, 2, True, "unreadable_input"),
    ]
    health = ask("select feed_id, round(failing_hours) from fct_feed_health where is_failing or feed_id = 'mended'")
    assert sorted(health) == [("api", 0), ("mended", 0), ("old", 72), ("polled", 48), ("rocky", 24)]


def test_a_folder_of_ones_own_models(lake, gateline, tmp_path):
    """Also that the marts build over empty tables, in folders with odd names, and survive a build that fails."""
    lake.ingest(BASE)
    place = ("--lake", lake.path.rename(tmp_path / 'it\'s {{ 1 }} "5%s" [é]'), "--dir", tmp_path / "my marts")
    gateline("dbt", *place)
    spelt_otherwise = ("--lake", f"./{place[1].name}", *place[2:])
    assert rows(gateline, "select count(*) from fct_hourly_ridership", *spelt_otherwise) == [(0,)]

    (tmp_path / "my marts/models/marts/dim_feed_versions.sql").unlink()
    (tmp_path / "my marts/models/mine.sql").write_text("select missing from {{ ref('dim_feed_versions') }}")
    assert "missing" in gateline("dbt", *place, "--", "run", "--select", "mine", status=1).stdout
    assert rows(gateline, f"select trips from fct_daily_service where service_date = '{DATE}'", *place) == [(2,)]

    lake.ingest(BASE)
    assert "the marts of the lake" in gateline("dbt", *place[2:], status=2).stderr
    assert "did not write" in gateline("dbt", "--dir", tmp_path, status=2).stderr
