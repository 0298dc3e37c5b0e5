#include "gtfs/rules/common.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kNoContact = warning("missing_feed_contact_email_and_url", Domain::format, "csvRowNumber",
                                    "The feed does not say whom to tell about faults in its data.",
                                    "Fill in feed_contact_email or feed_contact_url.");
constexpr Rule kOneDateOnly =
    warning("missing_feed_info_date", Domain::temporal, "csvRowNumber,fieldName",
            "Only one end of the feed's period is given.", "Fill in both feed_start_date and feed_end_date.");

constexpr Rule expiry(std::string_view code, double days, std::string_view summary) {
  return warning(code, Domain::temporal, "csvRowNumber,currentDate,feedEndDate,suggestedExpirationDate", summary,
                 "Publish the next timetable, ideally 30 days or more before this one ends.")
      .dated()
      .tunable(days, "days");
}

constexpr Rule kEndsInAWeek = expiry("feed_expiration_date7_days", 7, "The feed has ended, or ends within a week.");
constexpr Rule kEndsInAMonth = expiry("feed_expiration_date30_days", 30, "The feed ends within 30 days.");
constexpr Rule kFutureFeed =
    info("future_feed", Domain::temporal, "feedStartDate,currentDate", "The feed's period has not yet begun.",
         "Keep the current timetable in the feed until the new one starts.")
        .dated();

void check_rows(const Feed& feed, Findings& out) {
  for (const auto info : feed.rows<kFeedInfo>()) {
    if (info.blank("feed_contact_email") && info.blank("feed_contact_url")) out.add<kNoContact>(info.at(), info.line());
    if (const auto missing = missing_half(info, "feed_start_date", "feed_end_date")) {
      out.add<kOneDateOnly>(info.at(*missing), info.line(), missing->text());
    }
    if (info.has("feed_start_date") && info.has("feed_end_date") &&
        info.date("feed_start_date") > info.date("feed_end_date")) {
      report_out_of_order<kFeedInfo, date_kind>(info, "feed_start_date", "feed_end_date", std::nullopt,
                                                {Tier::p1, Loss::cell}, out);
    }
  }
}

void check_expiry(Row<kFeedInfo> info, Date today, Findings& out) {
  constexpr double kLongerThanAnyCalendar = 4e6;
  const Date end = info.date("feed_end_date");
  for (const Rule* rule : {&kEndsInAWeek, &kEndsInAMonth}) {
    const Date wanted =
        today + static_cast<std::int32_t>(std::clamp(out.threshold(*rule), 0.0, kLongerThanAnyCalendar));
    if (end >= wanted) continue;
    out.add(*rule, info.at("feed_end_date"), info.line(), today, end, wanted);
    return;
  }
}

void check_dates(const Feed& feed, const Settings& settings, Findings& out) {
  std::optional<Row<kFeedInfo>> earliest;
  for (const auto info : feed.rows<kFeedInfo>()) {
    if (info.has("feed_end_date")) check_expiry(info, settings.date, out);
    if (!info.has("feed_start_date")) continue;
    if (!earliest || info.date("feed_start_date") < earliest->date("feed_start_date")) earliest = info;
  }
  if (earliest && earliest->date("feed_start_date") > settings.date) {
    out.add<kFutureFeed>(earliest->at("feed_start_date"), earliest->date("feed_start_date"), settings.date);
  }
}

}  // namespace

Checks feed_info_checks() {
  return {
      {{&kNoContact, &kOneDateOnly, &kRangeOutOfOrder}, {&kFeedInfo}, on_tables<check_rows>},
      {{&kEndsInAWeek, &kEndsInAMonth, &kFutureFeed}, {&kFeedInfo}, on_tables<check_dates>},
  };
}

}  // namespace gateline::gtfs
