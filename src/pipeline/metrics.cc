#include <algorithm>
#include <mutex>

#include "pipeline/metrics_marks.h"

namespace gateline::pipeline {
namespace {

struct Registry {
  struct Feed {
    Traffic all, unstored;
    bool has_committed = false;
  };

  std::mutex mutex;
  std::map<std::string, Feed> feeds;
};

Registry& registry() {
  static Registry only;
  return only;
}

template <class Use>
auto with_feed(std::string_view feed_id, const Use& use) {
  const std::scoped_lock lock{registry().mutex};
  return use(registry().feeds[std::string{feed_id}]);
}

void note(std::string_view feed_id, const Traffic& more) {
  with_feed(feed_id, [&](Registry::Feed& feed) {
    feed.all.add(more);
    feed.unstored.add(more);
  });
}

}  // namespace

void Traffic::add(const Traffic& other, std::int64_t times) {
  for (const auto& [status, count] : other.responses) responses[status] += times * count;
  retries += times * other.retries;
  for (std::size_t at = 0; at < latencies.size(); ++at) latencies[at] += times * other.latencies[at];
  latency_micros += times * other.latency_micros;
}

void note_response(std::string_view feed_id, std::string_view status, std::chrono::microseconds latency) {
  latency = std::max(latency, std::chrono::microseconds{0});
  Traffic one{.responses = {{std::string{status}, 1}}, .latency_micros = static_cast<std::uint64_t>(latency.count())};
  const double seconds = std::chrono::duration<double>{latency}.count();
  ++one.latencies[std::ranges::lower_bound(Traffic::kBucketSeconds, seconds) - Traffic::kBucketSeconds.begin()];
  note(feed_id, one);
}

void note_retry(std::string_view feed_id) { note(feed_id, {.retries = 1}); }

Traffic traffic_noted(std::string_view feed_id) {
  return with_feed(feed_id, [](const Registry::Feed& feed) { return feed.all; });
}

Traffic traffic_unstored(std::string_view feed_id) {
  return with_feed(feed_id, [](const Registry::Feed& feed) { return feed.unstored; });
}

void note_commit(std::string_view feed_id, const Traffic& stored) {
  with_feed(feed_id, [&](Registry::Feed& feed) {
    feed.unstored.add(stored, -1);
    feed.has_committed = true;
  });
}

std::vector<std::string> take_committed_feeds() {
  const std::scoped_lock lock{registry().mutex};
  std::vector<std::string> ids;
  for (auto& [id, feed] : registry().feeds) {
    if (std::exchange(feed.has_committed, false)) ids.push_back(id);
  }
  return ids;
}

}  // namespace gateline::pipeline
