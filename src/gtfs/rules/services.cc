#include "gtfs/rules/services.h"

#include <algorithm>
#include <unordered_map>

#include "gtfs/rules/common.h"

namespace gateline::gtfs {
namespace {

constexpr int kWeek = 7;
constexpr int kAdded = 1;

/// Narrows a run to its first and last active date, if it has any.
std::optional<DateRun> trimmed(DateRun run) {
  const auto idle = [&](Date date) { return (run.weekdays >> date.weekday() & 1) == 0; };
  if (run.weekdays == 0) return std::nullopt;
  while (idle(run.first)) ++run.first.days;
  while (idle(run.last)) --run.last.days;
  return run.first <= run.last ? std::optional{run} : std::nullopt;
}

/// Adds up runs that may overlap, without visiting their dates.
class WeeklySum {
 public:
  void add(const DateRun& run, std::int64_t count) {
    auto& opening = changes_[run.first.days];
    auto& closing = changes_[run.last.days + 1];
    for (int day = 0; day < kWeek; ++day) {
      if ((run.weekdays >> day & 1) == 0) continue;
      opening[day] += count;
      closing[day] -= count;
    }
  }

  [[nodiscard]] std::vector<WeeklyCounts> sum() const {
    std::vector<std::pair<std::int32_t, Week>> changes{changes_.begin(), changes_.end()};
    std::ranges::sort(changes);
    std::vector<WeeklyCounts> sums;
    Week level{};
    for (std::size_t at = 0; at + 1 < changes.size(); ++at) {
      std::ranges::transform(level, changes[at].second, level.begin(), std::plus{});
      WeeklyCounts counts{Date{changes[at].first}, Date{changes[at + 1].first - 1}, {}};
      for (Date date = counts.first; date <= std::min(counts.last, counts.first + (kWeek - 1)); ++date.days) {
        counts.by_weekday[date.weekday()] = level[date.weekday()];
      }
      if (counts.by_weekday != Week{}) sums.push_back(counts);
    }
    return sums;
  }

 private:
  using Week = std::array<std::int64_t, kWeek>;
  std::unordered_map<std::int32_t, Week> changes_;
};

/// A row that could not be read has no weekdays. As in the canonical validator, an unlisted number means "runs".
DateRun pattern_of(Row<kCalendar> row) {
  DateRun run{row.date("start_date"), row.date("end_date"), 0};
  if (!row.has("start_date") || !row.has("end_date")) return run;
  for (int day = 0; day < kWeek; ++day) run.weekdays |= (row.integer(kWeekdays[day]) != 0 ? 1 : 0) << day;
  return run;
}

/// The dates that calendar.txt gives a service, from its first row on.
std::vector<DateRun> regular_dates(const View<kCalendar>& calendar, std::int32_t first, Services::Reading reading) {
  if (first == kNone) return {};
  const KeyIndex& by_service = calendar.index("service_id");
  if (reading == Services::Reading::strict) {
    std::int32_t last = first;
    while (by_service.next(last) != kNone) last = by_service.next(last);
    DateRun run = pattern_of(calendar[last]);
    run.last = std::max(run.first, run.last);
    return {run};
  }
  WeeklySum rows;
  for (std::int32_t row = first; row != kNone; row = by_service.next(row)) {
    if (const auto run = trimmed(pattern_of(calendar[row]))) rows.add(*run, 1);
  }
  std::vector<DateRun> runs;
  for (const WeeklyCounts& counts : rows.sum()) {
    DateRun& run = runs.emplace_back(counts.first, counts.last, 0);
    for (int day = 0; day < kWeek; ++day) run.weekdays |= (counts.by_weekday[day] > 0 ? 1 : 0) << day;
  }
  return runs;
}

struct Exception {
  Date date;
  bool added;
};

/// The exceptions that stand, one for each date, in order.
std::vector<Exception> exceptions(const View<kCalendarDates>& rows, std::int32_t first, Services::Reading reading) {
  const bool strict = reading == Services::Reading::strict;
  const KeyIndex& by_service = rows.index("service_id");
  std::vector<Exception> listed;
  for (std::int32_t at = first; at != kNone; at = by_service.next(at)) {
    const auto row = rows[at];
    const int type = choice(row, "exception_type");
    if (!row.has("date") || !row.has("exception_type") || (type == kUnlisted && !strict)) continue;
    listed.push_back({row.date("date"), type == kAdded});
  }
  if (!std::ranges::is_sorted(listed, {}, &Exception::date)) std::ranges::stable_sort(listed, {}, &Exception::date);
  std::size_t kept = 0;
  for (const Exception exception : listed) {
    if (kept == 0 || listed[kept - 1].date != exception.date) {
      listed[kept++] = exception;
    } else if (!strict || !exception.added) {
      listed[kept - 1] = exception;
    }
  }
  listed.resize(kept);
  return listed;
}

/// Cuts the regular dates at each exception, and makes each added date a run of its own.
void combine(std::vector<DateRun> regular, const std::vector<Exception>& changes, std::vector<DateRun>& into) {
  const auto keep = [&](DateRun run) {
    if (const auto active = trimmed(run)) into.push_back(*active);
  };
  auto run = regular.begin();
  for (const auto [date, added] : changes) {
    for (; run != regular.end() && run->last < date; ++run) keep(*run);
    if (run != regular.end() && run->first <= date) {
      keep({run->first, date + -1, run->weekdays});
      run->first = date + 1;
    }
    if (added) into.push_back({date, date, static_cast<std::uint8_t>(1 << date.weekday())});
  }
  std::for_each(run, regular.end(), keep);
}

std::int64_t departures(Row<kFrequencies> row) {
  const std::int32_t headway = row.integer("headway_secs");
  const std::int32_t seconds = row.time("end_time").seconds - row.time("start_time").seconds;
  return headway > 0 ? 1 + (seconds - 1) / headway : 1;
}

}  // namespace

Services::Services(const Feed& feed, Reading reading) : feed_(&feed) {
  const auto calendar = feed.rows<kCalendar>();
  const auto dates = feed.rows<kCalendarDates>();
  const KeyIndex& regular = calendar.index("service_id");
  const KeyIndex& exceptional = dates.index("service_id");
  const auto add = [&](std::string_view id) {
    combine(regular_dates(calendar, regular.find(id), reading), exceptions(dates, exceptional.find(id), reading),
            runs_);
  };
  starts_.reserve(calendar.size() + dates.size() + 1);
  for (const auto row : calendar) {
    starts_.push_back(runs_.size());
    if (regular.first(row.index()) == row.index()) add(row.text("service_id"));
  }
  for (const auto row : dates) {
    starts_.push_back(runs_.size());
    if (exceptional.first(row.index()) == row.index() && regular.find(row.text("service_id")) == kNone) {
      add(row.text("service_id"));
    }
  }
  starts_.push_back(runs_.size());
}

std::string_view Services::id(std::int32_t service) const {
  const auto calendar = feed_->rows<kCalendar>();
  return std::cmp_less(service, calendar.size())
             ? calendar[service].text("service_id")
             : feed_->rows<kCalendarDates>()[service - calendar.size()].text("service_id");
}

std::optional<Date> Services::first_shared_date(std::int32_t one, std::int32_t other) const {
  for (auto left = dates(one), right = dates(other); !left.empty() && !right.empty();) {
    const DateRun &a = left.front(), &b = right.front();
    const auto weekdays = static_cast<std::uint8_t>(a.weekdays & b.weekdays);
    if (const auto shared = trimmed({std::max(a.first, b.first), std::min(a.last, b.last), weekdays})) {
      return shared->first;
    }
    auto& spent = a.last < b.last ? left : right;
    spent = spent.subspan(1);
    // One service may have far more runs than the other.
    if (const Date from = std::max(a.first, b.first); !spent.empty() && spent.front().last < from)
      spent = {std::ranges::lower_bound(spent, from, {}, &DateRun::last), spent.end()};
  }
  return std::nullopt;
}

std::vector<std::int32_t> Services::in_use() const {
  std::vector<std::uint8_t> has_trips(size() + 1);
  for (const auto trip : feed_->rows<kTrips>()) has_trips[of(trip) + 1] = 1;
  std::vector<std::int32_t> used;
  for (std::int32_t service = 0; service < size(); ++service) {
    if (has_trips[service + 1] != 0 && !dates(service).empty()) used.push_back(service);
  }
  return used;
}

std::optional<std::pair<Date, Date>> Services::window() const {
  std::optional<std::pair<Date, Date>> window;
  for (const std::int32_t service : in_use()) {
    const Date first = dates(service).front().first, last = dates(service).back().last;
    window =
        window ? std::pair{std::min(window->first, first), std::max(window->second, last)} : std::pair{first, last};
  }
  return window;
}

std::vector<WeeklyCounts> Services::trips_per_date(bool as_canonical) const {
  const auto trips = feed_->rows<kTrips>();
  const KeyIndex& by_id = trips.index("trip_id");
  const auto frequencies = feed_->rows<kFrequencies>();
  std::vector<std::optional<std::int64_t>> by_trip(frequencies.empty() ? 0 : trips.size());
  for (const auto row : frequencies) {
    if (row.parent("trip_id") == kNone) continue;
    auto& count = by_trip[row.parent("trip_id")];
    count = count.value_or(0) + (as_canonical ? departures(row) : std::max<std::int64_t>(0, departures(row)));
  }
  // Counting from kNone.
  std::vector<std::int64_t> by_service(size() + 1);
  for (const auto trip : trips) {
    const std::int32_t first = by_trip.empty() ? kNone : by_id.first(trip.index());
    by_service[of(trip) + 1] += first == kNone ? 1 : by_trip[first].value_or(1);
  }
  WeeklySum total;
  for (std::int32_t service = 0; service < size(); ++service) {
    for (const DateRun& run : dates(service)) total.add(run, by_service[service + 1]);
  }
  return total.sum();
}

}  // namespace gateline::gtfs
