#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "pipeline/health_text.h"
#include "report/digest.h"
#include "report/page.h"

namespace gateline::pipeline {
namespace {

using nlohmann::json;
using Fate = Counts::Fate;
using Days = std::map<Date, Counts>;
using Feeds = std::span<const FeedStatus* const>;

constexpr std::string_view kTemplate =
#include "report/health.html.inc"
    ;
constexpr std::string_view kStyle =
#include "report/health.css.inc"
    ;

constexpr std::int32_t kExpiryWarningDays = 30;
/// From this share of a day's records in quarantine, its cell is marked.
constexpr double kNotableRate = 0.01;

/// The style sheet's class for a state's colour.
std::string_view tone_of(State state) {
  return std::array{"P0", "P1", "P2", "P2", "good", "idle"}[std::to_underlying(state)];
}

auto days_up_to(Date last) {
  return std::views::iota(1 - Health::kDays, 1) |
         std::views::transform([last](std::int32_t ago) { return last + ago; });
}

json cell_data(Date date, const Counts& day) {
  const std::uint64_t good = day[Status::published] + day[Status::unchanged];
  const std::uint64_t bad = day[Status::blocked] + day[Status::failed];
  const std::optional<double> rate = day.quarantine_rate();
  const char* look = day[Status::published] > 0 ? "new" : "same";
  if (rate.value_or(0) >= kNotableRate) look = "lossy";
  if (bad > 0) look = good > 0 ? "mixed" : "down";
  std::vector<std::string> parts;
  for (const Status status : kStatuses) {
    if (day[status] > 0) parts.push_back(formatted("{} {}", grouped(day[status]), name_of(status)));
  }
  const std::string records =
      rate ? formatted("; {} of {} quarantined", grouped(day[Fate::quarantined]), counted(day.new_records(), "record"))
           : "";
  return json::array({look, formatted("{}: {}{}", date.iso(), join(parts, ", "), records)});
}

json row_data(const FeedStatus& feed, Instant now) {
  json cells = json::array();
  Counts month;
  for (const Date date : days_up_to(now.date())) {
    const auto day = feed.health.days.find(date);
    cells.push_back(day == feed.health.days.end() ? json{} : cell_data(date, day->second));
    if (day != feed.health.days.end()) month += day->second;
  }
  json row{{"id", feed.id},
           {"kind", feed.kind},
           {"state", spoken(feed.state(now))},
           {"tone", tone_of(feed.state(now))},
           {"needs_attention", feed.needs_attention(now)},
           {"trouble", trouble_of(feed, now)},
           {"success", ago(feed.health.last_success, now)},
           {"rate", percent(month.quarantine_rate())},
           {"is_lossy", month.quarantine_rate().value_or(0) >= kNotableRate}};
  row["cells"] = std::move(cells);
  return row;
}

struct Bar {
  Date date;
  double value;
  std::string text;
  bool is_notable = true;
};

/// A small chart of the days up to `last`, 100 high and on a scale of its own. A day without a bar has no data, and a
/// value of 0 is a sliver.
json trend_data(std::string_view name, std::string_view tone, std::span<const Bar> bars, Date last) {
  constexpr double kSliver = 3;
  const auto peak = std::ranges::max_element(bars, {}, [](const Bar& bar) { return std::abs(bar.value); });
  const double zero = std::ranges::any_of(bars, [](const Bar& bar) { return bar.value < 0; }) ? 50 : 100;
  const double scale = bars.empty() || peak->value == 0 ? 0 : zero / std::abs(peak->value);
  json drawn = json::array();
  for (const Bar& bar : bars) {
    const double height = std::max(kSliver, std::abs(bar.value) * scale);
    drawn.push_back({{"x", 10 * (Health::kDays - 1 - (last - bar.date))},
                     {"y", std::lround(bar.value < 0 ? zero : zero - height)},
                     {"height", std::lround(height)},
                     {"is_notable", bar.is_notable && bar.value != 0},
                     {"title", formatted("{}: {}", bar.date.iso(), bar.text)}});
  }
  return {{"name", name}, {"tone", tone}, {"peak", bars.empty() ? "-" : peak->text}, {"bars", std::move(drawn)}};
}

void add_days(Days& sum, const FeedStatus& feed, Date today) {
  for (const auto& [date, counts] : feed.health.days) {
    if (date > today + -Health::kDays && date <= today) sum[date] += counts;
  }
}

/// A line for each kind of data, or the rows of the largest would hide the rest.
json quarantine_trends(Feeds feeds, Date today) {
  std::map<std::string, Days> kinds;
  for (const FeedStatus* feed : feeds) add_days(kinds[feed->kind], *feed, today);
  json trends = json::array();
  for (const auto& [kind, days] : kinds) {
    std::vector<Bar> bars;
    for (const auto& [date, counts] : days) {
      if (const auto rate = counts.quarantine_rate()) bars.push_back({date, *rate, percent(rate)});
    }
    if (!bars.empty()) trends.push_back(trend_data(kind, "P1", bars, today));
  }
  return trends;
}

json finding_trends(Feeds feeds, Date today) {
  Days days;
  for (const FeedStatus* feed : feeds) add_days(days, *feed, today);
  json trends = json::array();
  for (const Tier tier : report::kTiers) {
    std::vector<Bar> bars;
    for (const auto& [date, counts] : days) {
      const std::uint64_t found = counts.findings(tier);
      if (found + counts.new_records() > 0) bars.push_back({date, static_cast<double>(found), grouped(found)});
    }
    trends.push_back(trend_data(name_of(tier), name_of(tier), bars, today));
  }
  return trends;
}

/// Those still running come first, the soonest at the top, and then those that ended last.
json expiry_data(Feeds feeds, Instant now) {
  std::multimap<std::pair<bool, std::int32_t>, json> rows;
  for (const FeedStatus* feed : feeds) {
    const std::optional<std::int32_t> left = feed->days_left(now);
    if (!left || *left > kExpiryWarningDays || feed->is_retired) continue;
    const std::string days = counted(std::abs(*left), "day");
    rows.emplace(std::pair{*left < 0, std::abs(*left)}, json{{"id", feed->id},
                                                             {"end", (now.date() + *left).iso()},
                                                             {"tone", *left <= 7 ? "P0" : "P1"},
                                                             {"when", *left < 0    ? "ended " + days + " ago"
                                                                      : *left == 0 ? "ends today"
                                                                                   : "ends in " + days}});
  }
  return rows | std::views::values | std::ranges::to<std::vector>();
}

json account_data(const FeedStatus& feed, std::span<const DayVariance* const> days) {
  const DayVariance& last = *days.back();
  std::vector<Bar> bars;
  json out = json::array();
  for (const DayVariance* day : days | std::views::reverse) {
    if (last.date - day->date < Health::kDays)
      bars.push_back({day->date, variance_of(*day), day->variance, !day->is_within_tolerance});
    if (!day->is_within_tolerance) out.push_back({day->date.iso(), day->tapped, day->settled, day->variance});
  }
  const DayMatch* match = feed.metrics.last_match();
  return {{"id", feed.id},
          {"currency", printable(last.currency, 12)},
          {"last", last.date.iso()},
          {"days", days.size()},
          {"match", match != nullptr ? percent(match_rate(*match)) : "-"},
          {"trend", trend_data("Variance", "P0", bars, last.date)},
          {"out", std::move(out)}};
}

/// For each feed of taps and each of its currencies, which are never added up.
json revenue_data(Feeds feeds) {
  std::multimap<bool, json> accounts;
  for (const FeedStatus* feed : feeds) {
    std::map<std::string, std::vector<const DayVariance*>> currencies;
    for (const DayVariance& day : feed->metrics.variances) currencies[day.currency].push_back(&day);
    for (const auto& days : currencies | std::views::values)
      accounts.emplace(std::ranges::all_of(days, &DayVariance::is_within_tolerance), account_data(*feed, days));
  }
  return accounts | std::views::values | std::ranges::to<std::vector>();
}

}  // namespace

std::string status_html(std::span<const FeedStatus> statuses, Instant now, std::string_view lake) {
  json states = json::array(), rows = json::array(), dates = json::array();
  std::vector<const FeedStatus*> feeds;
  for (const State state : kStates) {
    const std::size_t before = feeds.size();
    for (const FeedStatus& feed : statuses) {
      if (feed.state(now) == state) feeds.push_back(&feed);
    }
    if (feeds.size() > before)
      states.push_back({{"name", spoken(state)}, {"tone", tone_of(state)}, {"count", feeds.size() - before}});
  }
  Counts recent;
  for (const FeedStatus* feed : feeds) {
    rows.push_back(row_data(*feed, now));
    if (!feed->is_retired) recent += feed->recent(now);
  }
  const Date today = now.date();
  for (const Date date : days_up_to(today))
    dates.push_back({{"iso", date.iso()}, {"day", date.iso().substr(8)}, {"is_weekend", date.weekday() >= 5}});

  json data{
      {"lake", printable(lake, 100)},
      {"now", formatted("{} {} UTC", today.iso(), now.iso().substr(11, 5))},
      {"headline", headline(statuses, now)},
      {"is_well", std::ranges::none_of(statuses, [&](const FeedStatus& feed) { return feed.needs_attention(now); })},
      {"first", dates.front()["iso"]},
      {"today", today.iso()},
      {"matrix", report::matrix_data([&](Tier tier, Domain domain) { return recent[tier, domain]; })},
      {"expiry_days", kExpiryWarningDays}};
  data["states"] = std::move(states);
  data["dates"] = std::move(dates);
  data["feeds"] = std::move(rows);
  data["quarantine"] = quarantine_trends(feeds, today);
  data["findings"] = finding_trends(feeds, today);
  data["expiring"] = expiry_data(feeds, now);
  data["accounts"] = revenue_data(feeds);
  return report::render_page(formatted("{}: lake health", printable(lake, 100)), kTemplate, std::move(data), kStyle);
}

}  // namespace gateline::pipeline
