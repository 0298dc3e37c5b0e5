#include <algorithm>
#include <map>

#include "gtfs/rules/common.h"
#include "gtfs/rules/services.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kNoActiveWeekday =
    warning("service_has_no_active_day_of_the_week", Domain::temporal, "csvRowNumber,serviceId",
            "A row of calendar.txt runs on no day of the week.",
            "Set its days, or remove the row and list the service in calendar_dates.txt alone.");
constexpr Rule kExpiredCalendar =
    warning("expired_calendar", Domain::temporal, "csvRowNumber,serviceId", "The last date of a service has passed.",
            "Remove the service and its trips, or extend it if it still runs.")
        .dated();
constexpr Rule kThinCoverage = warning("trip_coverage_not_active_for_next7_days", Domain::temporal,
                                       "currentDate,serviceWindowStartDate,serviceWindowEndDate",
                                       "The period in which most trips run does not cover the coming week.",
                                       "Publish a timetable that covers today and at least the next 7 days.")
                                   .dated()
                                   .tunable(7, "days");
constexpr Rule kBigGap =
    info("big_gap_in_service", Domain::temporal, "serviceId,gapStartDate,gapEndDate,gapDurationDays",
         "A service pauses for two weeks or more.",
         "Check its dates, unless the pause is meant, as for school holidays.")
        .tunable(13, "days");
constexpr Rule kFarFuture =
    info("service_extends_far_in_the_future", Domain::temporal, "serviceId,serviceWindowEndDate",
         "A service runs until more than two years from now.", "End it on the last date for which it is planned.")
        .dated()
        .tunable(730, "days");
constexpr Rule kFutureCalendar =
    info("future_calendar", Domain::temporal, "minServiceStartDate,currentDate", "No trip runs until a later date.",
         "Keep the current timetable in the feed until the new one starts.")
        .dated();
constexpr Rule kServiceOutsideFeed =
    info("service_window_outside_feed_period", Domain::temporal,
         "serviceId,serviceWindowStartDate,serviceWindowEndDate,daysBeforeFeedStart,daysAfterFeedEnd",
         "A service runs before or after the period that feed_info.txt declares.",
         "Widen feed_start_date and feed_end_date, or shorten the service.");
constexpr Rule kFeedBeyondService =
    info("feed_valid_beyond_total_service_window", Domain::temporal,
         "feedStartDate,feedEndDate,serviceWindowStartDate,serviceWindowEndDate",
         "The period that feed_info.txt declares reaches well past the dates on which trips run.",
         "Set feed_start_date and feed_end_date to the dates that the timetable covers.")
        .tunable(14, "days");

void check_rows(const Feed& feed, Findings& out) {
  for (const auto row : feed.rows<kCalendar>()) {
    if (row.has("start_date") && row.has("end_date") && row.date("start_date") > row.date("end_date")) {
      report_out_of_order<kCalendar, date_kind>(row, "start_date", "end_date", row.text("service_id"),
                                                {Tier::p0, Loss::row}, out);
    }
    if (std::ranges::all_of(kWeekdays, [&](auto day) { return row.has(day) && row.integer(day) == 0; })) {
      out.add<kNoActiveWeekday>(row.at(), row.line(), row.text("service_id"));
    }
  }
}

/// A feed without calendar.txt rows often has a service for each date, so there only total expiry is news.
void check_expiry(const Context& context, const Services& services, Findings& out) {
  const auto calendar = context.feed.rows<kCalendar>();
  std::vector<std::int32_t> expired;
  for (std::int32_t service = 0; service < services.size(); ++service) {
    if (services.dates(service).empty()) continue;
    if (services.dates(service).back().last < context.settings.date) {
      expired.push_back(service);
    } else if (calendar.empty()) {
      return;
    }
  }
  const auto report = [&](auto row) { out.add<kExpiredCalendar>(row.at(), row.line(), row.text("service_id")); };
  for (const std::int32_t service : expired) {
    if (calendar.empty()) report(context.feed.rows<kCalendarDates>()[service]);
    if (std::cmp_less(service, calendar.size())) report(calendar[service]);
  }
}

/// The number of trips on a busy date, leaving aside the busiest tenth of the dates, or 30 of them at most.
std::int64_t usual_peak(const std::vector<WeeklyCounts>& periods) {
  std::map<std::int64_t, std::int64_t> dates_with;
  std::int64_t dates = 0;
  for (const WeeklyCounts& period : periods) {
    for (Date date = period.first; date <= std::min(period.last, period.first + 6); ++date.days) {
      if (period.on(date) == 0) continue;
      const std::int64_t weeks = (period.last - date) / 7 + 1;
      dates_with[period.on(date)] += weeks;
      dates += weeks;
    }
  }
  std::int64_t rank = std::max(dates * 9 / 10, dates - 30);
  auto peak = dates_with.begin();
  for (; rank >= peak->second; ++peak) rank -= peak->second;
  return peak->first;
}

void check_coverage(const Context& context, const Services& services, Findings& out) {
  std::vector<WeeklyCounts> periods = services.trips_per_date(true);
  if (periods.empty()) return;
  const std::int64_t peak = usual_peak(periods);
  const auto busy = [enough = std::min(peak, peak * 3 / 4)](std::int64_t trips) {
    return trips != 0 && trips >= enough;
  };
  std::erase_if(periods, [&](const WeeklyCounts& period) { return std::ranges::none_of(period.by_weekday, busy); });
  Date first = periods.front().first, last = periods.back().last;
  while (!busy(periods.front().on(first))) ++first.days;
  while (!busy(periods.back().on(last))) --last.days;
  const Date today = context.settings.date;
  if (first > today || last - today < out.threshold(kThinCoverage)) out.add<kThinCoverage>({}, today, first, last);
}

struct CumulativeServices : Services {
  explicit CumulativeServices(Context& context) : Services(context.feed, Reading::cumulative) {}
};

void check_spread(const Context& context, const CumulativeServices& services, Findings& out) {
  // A shorter pause is part of a weekly pattern.
  const double longest_gap = std::max(6.0, out.threshold(kBigGap));
  const double horizon = out.threshold(kFarFuture);
  const auto calendar = context.feed.rows<kCalendar>();
  const KeyIndex& by_service = calendar.index("service_id");
  for (const auto row : calendar) {
    const std::span<const DateRun> runs = services.dates(by_service.first(row.index()));
    if (runs.empty()) continue;
    for (std::size_t at = 1; at < runs.size(); ++at) {
      const Date before = runs[at - 1].last, after = runs[at].first;
      const std::int32_t gap = after - before - 1;
      if (gap > longest_gap) out.add<kBigGap>(row.at(), row.text("service_id"), before.iso(), after.iso(), gap);
    }
    if (runs.back().last - context.settings.date > horizon) {
      out.add<kFarFuture>(row.at("end_date"), row.text("service_id"), runs.back().last.iso());
    }
  }
}

void check_start(const Context& context, const CumulativeServices& services, Findings& out) {
  const Date today = context.settings.date;
  if (const auto window = services.window(); window && window->first > today) {
    out.add<kFutureCalendar>({}, window->first.iso(), today.iso());
  }
}

void check_feed_period(const Context& context, const CumulativeServices& services, Findings& out) {
  const auto infos = context.feed.rows<kFeedInfo>();
  if (infos.empty() || !infos.front().has("feed_start_date") || !infos.front().has("feed_end_date")) return;
  const auto window = services.window();
  if (!window) return;
  const auto info = infos.front();
  const Date start = info.date("feed_start_date"), end = info.date("feed_end_date");
  for (const std::int32_t service : services.in_use()) {
    const Date first = services.dates(service).front().first, last = services.dates(service).back().last;
    if (first >= start && last <= end) continue;
    out.add<kServiceOutsideFeed>(info.at(first < start ? Name<kFeedInfo>{"feed_start_date"} : "feed_end_date"),
                                 services.id(service), first.iso(), last.iso(), std::max(0, start - first),
                                 std::max(0, last - end));
  }
  if (std::max(window->first - start, end - window->second) > out.threshold(kFeedBeyondService)) {
    out.add<kFeedBeyondService>(info.at(), start.iso(), end.iso(), window->first.iso(), window->second.iso());
  }
}

}  // namespace

Checks calendar_checks() {
  return {
      {{&kRangeOutOfOrder, &kNoActiveWeekday}, {&kCalendar}, on_tables<check_rows>},
      {{&kExpiredCalendar}, {&kCalendar, &kCalendarDates}, on_model<Services, check_expiry>},
      {{&kThinCoverage}, {&kCalendar, &kCalendarDates, &kTrips, &kFrequencies}, on_model<Services, check_coverage>},
      {{&kBigGap, &kFarFuture}, {&kCalendar, &kCalendarDates}, on_model<CumulativeServices, check_spread>},
      {{&kFutureCalendar}, {&kCalendar, &kCalendarDates, &kTrips}, on_model<CumulativeServices, check_start>},
      {{&kServiceOutsideFeed, &kFeedBeyondService},
       {&kCalendar, &kCalendarDates, &kTrips, &kFeedInfo},
       on_model<CumulativeServices, check_feed_period>},
  };
}

}  // namespace gateline::gtfs
