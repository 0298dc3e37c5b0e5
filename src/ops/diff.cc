#include "ops/diff.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/parallel.h"
#include "gtfs/schema.h"
#include "lake/layout.h"
#include "lake/parts.h"
#include "ops/diff_rows.h"

namespace gateline::ops {
namespace {

/// By tier, rule and table.
using Totals = std::map<std::array<std::string, 3>, std::uint64_t>;

/// All that is compared of one version.
struct Side {
  std::optional<KeyedRows> routes, stops, trips;
  std::vector<std::pair<Date, std::uint64_t>> days;
  Totals findings;
  std::set<std::string> not_run;
  std::array<Digest, gtfs::kTables.size()> tables;

  Result<> read_trips(const Timetable& timetable, Tasks& tasks) {
    trips = GL_TRY(KeyedRows::read(timetable, gtfs::kTrips, {"route_id", "trip_headsign"}));
    GL_TRY(trips->add_children(timetable, gtfs::kStopTimes, tasks));
    GL_TRY(trips->add_children(timetable, gtfs::kFrequencies, tasks));
    const lake::StoredCalendar calendar = GL_TRY(lake::StoredCalendar::read(timetable));
    constexpr int kService = gtfs::kTrips.slot("service_id");
    std::map<std::int32_t, std::uint64_t> by_service;
    for (std::int32_t first = 0, end = 0; first < trips->size(); first = end) {
      const std::string_view service = trips->value(first, kService);
      while (end < trips->size() && trips->value(end, kService) == service) ++end;
      by_service[calendar.service(service)] += end - first;
    }
    days = calendar.sum_by_date(by_service);
    return {};
  }

  Result<> read_rest(const lake::FeedLog& log, const Timetable& timetable, Tasks& tasks) {
    routes = GL_TRY(KeyedRows::read(timetable, gtfs::kRoutes, {"route_short_name", "route_long_name"}));
    stops = GL_TRY(KeyedRows::read(timetable, gtfs::kStops, {"stop_name"}));
    constexpr std::array kShown{&gtfs::kRoutes, &gtfs::kStops, &gtfs::kTrips, &gtfs::kStopTimes, &gtfs::kFrequencies};
    for (std::size_t at = 0; at < tables.size(); ++at) {
      if (!std::ranges::contains(kShown, gtfs::kTables[at]))
        GL_TRY(digest_table(timetable, *gtfs::kTables[at], tables[at], tasks));
    }
    const std::vector<lake::ColumnSpec> columns{
        {"severity_tier"}, {"rule_id"}, {"table_name"}, {"total", lake::Type::int64}};
    const lake::Entry commit = GL_TRY(log.entry(timetable.version.sequence));
    return lake::read_committed(log.store(), commit, lake::kNotices, columns, [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const auto text = [&](int column) { return std::string{batch.columns[column].texts[row]}; };
        if (batch.columns[3].defined[row] == 0) {
          not_run.insert(text(1));
        } else {
          findings[{text(0), text(1), text(2)}] += batch.columns[3].integers[row];
        }
      }
      return Result<>{};
    });
  }

  [[nodiscard]] std::optional<std::uint64_t> total(const Totals::key_type& key) const {
    if (const auto found = findings.find(key); found != findings.end()) return found->second;
    return not_run.contains(key[1]) ? std::nullopt : std::optional<std::uint64_t>{0};
  }
};

std::vector<DayChange> compare_days(const Side& before, const Side& after) {
  std::vector<DayChange> changes;
  auto was = before.days.begin(), is = after.days.begin();
  while (was != before.days.end() || is != after.days.end()) {
    const bool old_is_next = is == after.days.end() || (was != before.days.end() && was->first < is->first);
    DayChange day{old_is_next ? was->first : is->first};
    if (was != before.days.end() && was->first == day.date) day.before = (was++)->second;
    if (is != after.days.end() && is->first == day.date) day.after = (is++)->second;
    if (day.before != day.after) changes.push_back(day);
  }
  return changes;
}

std::vector<FindingChange> compare_findings(const Side& before, const Side& after) {
  Totals all = before.findings;
  all.insert(after.findings.begin(), after.findings.end());
  std::vector<FindingChange> changes;
  for (const auto& [key, total] : all) {
    if (before.total(key) != after.total(key))
      changes.emplace_back(key[0], key[1], key[2], before.total(key), after.total(key));
  }
  return changes;
}

}  // namespace

Result<Diff> diff(const lake::FeedLog& log, const Timetable& before, const Timetable& after) {
  Side was, is;
  std::array<Tasks, 4> planned;
  GL_TRY(in_parallel(planned.size(), [&](std::size_t at) {
    Side& side = at % 2 == 0 ? was : is;
    const Timetable& timetable = at % 2 == 0 ? before : after;
    return at < 2 ? side.read_trips(timetable, planned[at]) : side.read_rest(log, timetable, planned[at]);
  }));
  Tasks tasks;
  for (const Tasks& some : planned) tasks.append_range(some);
  GL_TRY(in_parallel(tasks.size(), [&](std::size_t at) { return tasks[at](); }));
  Diff found{.before = before,
             .after = after,
             .routes = is.routes->changes_since(*was.routes, false),
             .stops = is.stops->changes_since(*was.stops, false),
             .trips = is.trips->changes_since(*was.trips, true),
             .days_before = was.days.size(),
             .days_after = is.days.size(),
             .days = compare_days(was, is),
             .findings = compare_findings(was, is)};
  for (std::size_t at = 0; at < gtfs::kTables.size(); ++at) {
    if (was.tables[at] != is.tables[at])
      found.tables.emplace_back(gtfs::kTables[at]->name, was.tables[at].rows, is.tables[at].rows);
  }
  return found;
}

}  // namespace gateline::ops
