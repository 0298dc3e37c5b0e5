#include "pipeline/health_status.h"

#include <filesystem>
#include <ranges>
#include <set>

#include "base/text.h"
#include "lake/layout.h"
#include "lake/side_by_side.h"
#include "pipeline/realtime_poll.h"

namespace gateline::pipeline {
namespace {

using namespace std::chrono_literals;
using std::chrono::days;
using std::chrono::seconds;

constexpr int kMissedFetches = 3;

std::optional<seconds> stale_limit(const FeedStatus& status, const FeedConfig& feed) {
  const bool is_fetched = status.health.is_fetched || feed.source.exists();
  const bool is_live = feed.source.exists() ? is_polled(feed) : is_fetched && status.kind == "gtfs-rt";
  // Ticks wait this long for their commit.
  const seconds spooled = is_live ? std::chrono::ceil<seconds>(feed.realtime.commit_every) : 0s;
  if (feed.stale_after) return std::chrono::ceil<seconds>(*feed.stale_after) + spooled;
  // Nothing is waiting to load a timetable again that was loaded by hand.
  if (status.is_reference() && !is_fetched) return std::nullopt;
  // Long enough for a weekend without service, and for a bank's long weekend.
  const seconds usual = is_live ? 45min : status.kind == "settlements" ? days{5} : days{3};
  return std::max(usual, kMissedFetches * std::chrono::ceil<seconds>(feed.every.value_or(0ms))) + spooled;
}

Result<> read_stored(lake::Store& store, FeedStatus& status) {
  const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store, status.id));
  if (!last) return {};
  status.health = GL_TRY(Health::of(store, status.id, *last));
  status.metrics = StoredMetrics::of(*last);
  return {};
}

Result<> read_status(lake::Store& store, const Config& config, FeedStatus& status) {
  if (Result<> read = read_stored(store, status); !read) {
    if (read.error().blame != Blame::data) return read;
    status.damage = printable(read.error().message);
  }
  const FeedConfig feed = config.feed(status.id);
  const std::string& kind = status.health.kind.empty() ? feed.kind : status.health.kind;
  status.kind = printable(std::filesystem::path{kind}.stem().string(), 40);
  status.is_retired = status.health.is_fetched && !config.feeds.empty() && !config.feeds.contains(status.id);
  status.is_awaited = feed.source.exists() || feed.stale_after;
  status.stale_after = stale_limit(status, feed);
  return {};
}

}  // namespace

std::string_view name_of(State state) {
  return std::array{"failing", "stale", "never_run", "expired", "ok", "retired"}[std::to_underlying(state)];
}

std::optional<Instant> FeedStatus::fresh_at() const {
  return (is_reference() ? health.last_success : health.last_new_data).or_else([&] { return health.first_run; });
}

std::optional<std::int32_t> FeedStatus::days_left(Instant now) const {
  if (!health.version || !health.version->service_end) return std::nullopt;
  return *health.version->service_end - now.date();
}

bool FeedStatus::is_overdue(Instant now) const {
  const std::optional<Instant> since = fresh_at();
  return since && stale_after && std::chrono::milliseconds{now.millis_since(*since)} > *stale_after;
}

State FeedStatus::state(Instant now) const {
  if (is_retired) return State::retired;
  if (health.failure || !damage.empty()) return State::failing;
  if (!health.last_run) return State::never_run;
  if (is_overdue(now)) return State::stale;
  return days_left(now).value_or(0) < 0 ? State::expired : State::ok;
}

bool FeedStatus::needs_attention(Instant now) const {
  const State found = state(now);
  return found == State::failing || found == State::stale || (found == State::never_run && is_awaited);
}

Counts FeedStatus::recent(Instant now) const {
  Counts sum;
  for (auto day = health.days.lower_bound(now.date() + -1); day != health.days.end(); ++day) sum += day->second;
  return kind != "gtfs" && sum.new_records() > 0 ? sum : health.last_blocked.value_or(health.last_published);
}

Result<std::vector<std::string>> known_feeds(lake::Store& store, const Config& config) {
  auto feeds = GL_TRY(lake::list_feeds(store)) | std::ranges::to<std::set>();
  for (const std::string& id : config.feeds | std::views::keys) feeds.insert(id);
  return std::vector<std::string>{feeds.begin(), feeds.end()};
}

Result<std::vector<FeedStatus>> read_statuses(lake::Store& store, const Config& config,
                                              std::span<const std::string> feed_ids) {
  std::vector<FeedStatus> statuses(feed_ids.size());
  GL_TRY(lake::side_by_side(statuses.size(), lake::kMostAtOnce, [&](std::size_t at) {
    statuses[at].id = feed_ids[at];
    return read_status(store, config, statuses[at]);
  }));
  return statuses;
}

}  // namespace gateline::pipeline
