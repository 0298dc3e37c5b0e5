#include "pipeline/health_text.h"

#include <algorithm>

#include "base/text.h"
#include "report/console.h"

namespace gateline::pipeline {
namespace {

using report::Ink;

/// In the one unit that gives it about two digits.
std::string span_text(std::int64_t seconds) {
  constexpr std::int64_t kMinute = 60, kHour = 60 * kMinute, kDay = 24 * kHour;
  if (seconds >= 2 * kDay) return formatted("{} d", seconds / kDay);
  if (seconds >= 2 * kHour || seconds == kHour) return formatted("{} h", seconds / kHour);
  return seconds >= 2 * kMinute ? formatted("{} min", seconds / kMinute) : formatted("{} s", seconds);
}

std::string age_text(Instant time, Instant now) { return span_text(seconds_since(time, now)); }

Ink ink_of(State state) {
  return std::array{Ink::red, Ink::red, Ink::yellow, Ink::yellow, Ink::green, Ink::dim}[std::to_underlying(state)];
}

std::string version_text(const Health& health) {
  if (health.version) return formatted("{} {}", health.version->feed_date.iso(), printable(health.version->id, 16));
  return health.last_new_data ? health.last_new_data->date().iso() : "-";
}

std::string freshness_text(const FeedStatus& feed, Instant now) {
  if (!feed.health.last_success) return "-";
  const std::string age = age_text(feed.fresh_at().value_or(now), now);
  return feed.stale_after ? formatted("{} of {}", age, span_text(feed.stale_after->count())) : age;
}

report::Line line_of(const FeedStatus& feed, Instant now) {
  const Health& health = feed.health;
  const State state = feed.state(now);
  const std::optional<double> rate = feed.recent(now).quarantine_rate();
  return {{feed.id, Ink::bold},
          {feed.kind.empty() ? "-" : feed.kind},
          {spoken(state), ink_of(state)},
          {ago(health.last_success, now)},
          {version_text(health)},
          {freshness_text(feed, now), feed.is_overdue(now) ? Ink::red : Ink::plain},
          {percent(rate), rate.value_or(0) > 0 ? Ink::yellow : Ink::dim},
          {health.failure ? age_text(health.failure->since, now) : "", Ink::red}};
}

/// Leaves out the columns that say least, until the table fits the terminal.
std::string fitted(std::vector<report::Line> lines, report::Pen pen) {
  std::string sides = "<<<><>>>";
  const auto fits = [&] {
    const std::string table = report::aligned(lines, sides, {});
    return report::width_of(table.substr(0, table.find('\n'))) <= report::terminal_width().value_or(SIZE_MAX);
  };
  for (const std::string_view heading : {"Last good version", "Failing for", "Kind"}) {
    if (fits()) break;
    const auto column = std::ranges::find(lines[0], heading, &report::Cell::text) - lines[0].begin();
    for (report::Line& line : lines) line.erase(line.begin() + column);
    sides.erase(column, 1);
  }
  return report::aligned(lines, sides, pen);
}

}  // namespace

std::string spoken(State state) { return state == State::never_run ? "never run" : std::string{name_of(state)}; }

std::string ago(std::optional<Instant> time, Instant now) { return time ? age_text(*time, now) + " ago" : "never"; }

std::string percent(std::optional<double> share) {
  if (!share) return "-";
  if (*share == 0) return "0%";
  return *share < 0.0001 ? "<0.01%" : formatted("{:.2f}%", 100 * *share);
}

std::string headline(std::span<const FeedStatus> feeds, Instant now) {
  if (feeds.empty()) return "The lake has no feeds";
  const auto count = std::ranges::count_if(feeds, [&](const FeedStatus& feed) { return feed.needs_attention(now); });
  if (count == 0) return "No feed is failing or stale";
  return formatted("{} of {} {} attention", grouped(count), counted(feeds.size(), "feed"),
                   count == 1 ? "needs" : "need");
}

std::string trouble_of(const FeedStatus& feed, Instant now) {
  const Health& health = feed.health;
  if (!feed.damage.empty()) return feed.damage + "; see `gateline audit`";
  const State state = feed.state(now);
  if (state == State::failing && health.failure) {
    return formatted("failing for {} ({}): {}", age_text(health.failure->since, now),
                     counted(health.failure->runs, "run"), health.failure->reason);
  }
  if (state == State::stale && feed.stale_after) {
    return formatted("no {} for {}, and the limit is {}; the last run was {}",
                     feed.is_reference() ? "successful run" : "new data", age_text(feed.fresh_at().value_or(now), now),
                     span_text(feed.stale_after->count()), ago(health.last_run, now));
  }
  if (state == State::expired)
    return formatted("its timetable ended on {}", (now.date() + feed.days_left(now).value_or(0)).iso());
  return state == State::never_run ? "the config names it, and no run of it is in the lake" : "";
}

std::string status_text(std::span<const FeedStatus> feeds, Instant now, bool colour) {
  const report::Pen pen{colour};
  std::vector<report::Line> lines(1);
  for (const char* name :
       {"Feed", "Kind", "State", "Last success", "Last good version", "Freshness", "Quarantined", "Failing for"})
    lines[0].push_back({name, Ink::bold});
  for (const FeedStatus& feed : feeds) lines.push_back(line_of(feed, now));
  std::string troubles;
  for (const State state : kStates) {
    for (const FeedStatus& feed : feeds) {
      if (state < State::ok && feed.state(now) == state)
        troubles += formatted("  {}: {}\n", pen(ink_of(state), feed.id), trouble_of(feed, now));
    }
  }
  std::vector<std::string> blocks{feeds.empty() ? "" : fitted(std::move(lines), pen), troubles,
                                  pen(Ink::bold, headline(feeds, now) + '.') + '\n'};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace gateline::pipeline
