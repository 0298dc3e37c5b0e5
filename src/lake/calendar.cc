#include "lake/calendar.h"

#include "lake/layout.h"

namespace gateline::lake {
namespace {

Date date_of(const ColumnValues& column, std::size_t row) { return {static_cast<std::int32_t>(column.integers[row])}; }

}  // namespace

Result<> StoredTimetable::each_row(std::string_view table, const std::vector<ColumnSpec>& columns,
                                   const std::function<void(std::span<const ColumnValues>, std::size_t)>& visit) const {
  const std::string key = gtfs_key(table, feed_id, feed_date);
  return read_parquet(store, key, columns, [&](const ParquetBatch& batch) {
    for (std::size_t row = 0; row < batch.rows; ++row) visit(batch.columns, row);
    return Result<>{};
  });
}

Result<StoredCalendar> StoredCalendar::read(const StoredTimetable& timetable) {
  std::string zone_name;
  GL_TRY(timetable.each_row("agency", {{"agency_timezone"}}, [&](auto columns, std::size_t row) {
    if (zone_name.empty()) zone_name = columns[0].texts[row];
  }));
  const Result<Zone> zone = Zone::named(zone_name);
  if (!zone) {
    return fail(Blame::data, "the timetable {} of {} has no usable agency_timezone", timetable.feed_id,
                timetable.feed_date.iso());
  }

  StoredCalendar calendar{*zone};
  std::vector<ColumnSpec> weekly{{"service_id"}, {"start_date", Type::date}, {"end_date", Type::date}};
  for (const char* day : {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"})
    weekly.emplace_back(day, Type::int32);
  GL_TRY(timetable.each_row("calendar", weekly, [&](auto columns, std::size_t row) {
    Service& service = calendar.add(columns[0].texts[row]);
    service.first = date_of(columns[1], row);
    service.last = date_of(columns[2], row);
    for (unsigned day = 0; day < 7; ++day) service.weekdays |= columns[3 + day].integers[row] == 1 ? 1U << day : 0;
  }));
  const std::vector<ColumnSpec> dated{{"service_id"}, {"date", Type::date}, {"exception_type", Type::int32}};
  GL_TRY(timetable.each_row("calendar_dates", dated, [&](auto columns, std::size_t row) {
    calendar.add(columns[0].texts[row]).exceptions[date_of(columns[1], row)] = columns[2].integers[row] == 1;
  }));
  return calendar;
}

StoredCalendar::Service& StoredCalendar::add(std::string_view id) {
  const auto [place, is_new] = numbers_.emplace(id, services_.size());
  return is_new ? services_.emplace_back() : services_[place->second];
}

std::int32_t StoredCalendar::service(std::string_view id) const {
  const auto found = numbers_.find(id);
  return found == numbers_.end() ? -1 : found->second;
}

std::vector<std::pair<Date, std::uint64_t>> StoredCalendar::sum_by_date(
    const std::map<std::int32_t, std::uint64_t>& weights) const {
  // From each of these dates on, what is added to the sum of each weekday.
  std::map<Date, std::array<std::uint64_t, 7>> steps;
  const auto add = [&](Date first, Date last, unsigned weekdays, std::uint64_t weight) {
    for (unsigned day = 0; day < 7 && first <= last; ++day) {
      steps[first][day] += weight * (weekdays >> day & 1);
      steps[last + 1][day] -= weight * (weekdays >> day & 1);
    }
  };
  for (const auto& [number, weight] : weights) {
    if (number < 0) continue;
    const Service& dates = services_[number];
    add(dates.first, dates.last, dates.weekdays, weight);
    for (const auto& [date, added] : dates.exceptions) {
      const unsigned weekday = 1U << date.weekday();
      const bool usually = date >= dates.first && date <= dates.last && (dates.weekdays & weekday) != 0;
      if (added != usually) add(date, date, weekday, added ? weight : 0 - weight);
    }
  }
  std::vector<std::pair<Date, std::uint64_t>> sums;
  std::array<std::uint64_t, 7> by_weekday{};
  Date date = steps.empty() ? Date{} : steps.begin()->first;
  for (const auto& [next, step] : steps) {
    for (; date < next; date = date + 1) {
      if (by_weekday[date.weekday()] != 0) sums.emplace_back(date, by_weekday[date.weekday()]);
    }
    for (unsigned day = 0; day < 7; ++day) by_weekday[day] += step[day];
  }
  return sums;
}

bool StoredCalendar::runs(std::int32_t service, Date date) const {
  if (service < 0) return false;
  const Service& dates = services_[service];
  if (const auto exception = dates.exceptions.find(date); exception != dates.exceptions.end()) return exception->second;
  return date >= dates.first && date <= dates.last && (dates.weekdays >> date.weekday() & 1) != 0;
}

}  // namespace gateline::lake
