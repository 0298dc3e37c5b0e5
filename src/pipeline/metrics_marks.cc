#include "pipeline/metrics_marks.h"

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <set>

#include "pipeline/health.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

using nlohmann::json;

const std::string kTraffic = "traffic", kMatches = "matches", kVariances = "variances";

/// A mark that is missing or damaged starts again from nothing: it must never stand in the way of a run.
template <class Read>
auto read_or_start(std::string_view mark, const Read& read) -> decltype(read(json{})) {
  if (mark.empty()) return {};
  try {
    return read(json::parse(mark));
  } catch (const json::exception&) {
    return {};
  }
}

Traffic read_traffic(std::string_view mark) {
  return read_or_start(mark, [](const json& read) {
    Traffic traffic{.retries = read.at("retries"), .latency_micros = read.at("latency_micros")};
    read.at("responses").get_to(traffic.responses);
    read.at("latencies").get_to(traffic.latencies);
    return traffic;
  });
}

json spell(const DayMatch& day) { return {day.date.days, day.taps, day.matched}; }
void fill(const json& row, DayMatch& day) { day = {{row.at(0)}, row.at(1), row.at(2)}; }

json spell(const DayVariance& day) {
  return {day.date.days, day.currency, day.tapped, day.settled, day.variance, day.is_within_tolerance};
}
void fill(const json& row, DayVariance& day) {
  day = {{row.at(0)}, row.at(1), row.at(2), row.at(3), row.at(4), row.at(5)};
}

template <class Day>
std::vector<Day> read_days(std::string_view mark) {
  return read_or_start(mark, [](const json& rows) {
    std::vector<Day> days;
    for (const json& row : rows) fill(row, days.emplace_back());
    return days;
  });
}

template <class Day, class IsReplaced>
void store_days(const lake::FeedLog& log, lake::Transaction& transaction, const std::string& name,
                std::span<const Day> given, const IsReplaced& is_replaced) {
  const Date tomorrow = Instant::now().date() + 1;
  std::map<Date, std::vector<json>> dates;
  for (const Day& day : read_days<Day>(log.mark(name))) {
    if (!is_replaced(day.date)) dates[day.date].push_back(spell(day));
  }
  for (const Day& day : given) dates[day.date].push_back(spell(day));
  dates.erase(dates.upper_bound(tomorrow), dates.end());
  while (dates.size() > Health::kDays) dates.erase(dates.begin());
  std::vector<json> rows;
  for (const auto& [date, some] : dates) rows.append_range(some);
  transaction.set_mark(name, report::json_text(json(rows)));
}

}  // namespace

void note_matches(const lake::FeedLog& log, lake::Transaction& transaction, std::span<const DayMatch> days) {
  store_days(log, transaction, kMatches, days,
             [&](Date date) { return std::ranges::contains(days, date, &DayMatch::date); });
}

void note_variances(const lake::FeedLog& log, lake::Transaction& transaction, Date from, Date to,
                    std::span<const DayVariance> days) {
  store_days(log, transaction, kVariances, days, [&](Date date) { return from <= date && date <= to; });
}

Traffic store_traffic(const lake::FeedLog& log, lake::Transaction& transaction) {
  Traffic more = traffic_unstored(log.feed_id());
  if (more.responses.empty() && more.retries == 0) return more;
  Traffic traffic = read_traffic(log.mark(kTraffic));
  traffic.add(more);
  transaction.set_mark(kTraffic, report::json_text(json{{"responses", traffic.responses},
                                                        {"retries", traffic.retries},
                                                        {"latencies", traffic.latencies},
                                                        {"latency_micros", traffic.latency_micros}}));
  return more;
}

double variance_of(const DayVariance& day) {
  double amount = 0;
  std::from_chars(day.variance.data(), day.variance.data() + day.variance.size(), amount);
  return amount;
}

StoredMetrics StoredMetrics::of(const lake::Entry& entry) {
  return {read_traffic(mark_in(entry, kTraffic)), read_days<DayMatch>(mark_in(entry, kMatches)),
          read_days<DayVariance>(mark_in(entry, kVariances))};
}

const DayMatch* StoredMetrics::last_match() const {
  const auto found = std::ranges::find_last_if(matches, [](const DayMatch& day) { return day.taps > 0; });
  return found.empty() ? nullptr : &found.front();
}

std::size_t StoredMetrics::unreconciled_days() const {
  std::set<Date> dates;
  for (const DayVariance& day : variances) {
    if (!day.is_within_tolerance) dates.insert(day.date);
  }
  return dates.size();
}

}  // namespace gateline::pipeline
