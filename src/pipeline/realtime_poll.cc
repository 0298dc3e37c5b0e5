#include "pipeline/realtime_poll.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <map>
#include <thread>

#include "base/stop.h"
#include "fetch/client.h"
#include "fetch/echo.h"
#include "lake/side_by_side.h"
#include "pipeline/fetch_outcome.h"
#include "pipeline/realtime_spooled.h"
#include "realtime/schema.h"

namespace gateline::pipeline {
namespace {

using namespace std::chrono_literals;
using realtime::Tick;

/// Both wait mostly for the disk. Each committer holds a timetable in memory.
constexpr std::size_t kRecorders = 8, kCommitters = 4;

Instant floor_to(Instant instant, std::int64_t micros) { return {instant.micros / micros * micros}; }

/// Never long, so that a clock that is set is soon noticed.
fetch::Duration time_until(Instant instant) {
  return std::clamp<fetch::Duration>(fetch::Duration{instant.millis_since(Instant::now()) + 1}, 0ms, 1s);
}

struct Polled {
  Polled(lake::Store& store, const FeedConfig& config) : spooled(store, config) {}

  Result<> open() {
    GL_TRY(spooled.open());
    tick = spooled.last_due();
    is_open = true;
    return {};
  }

  SpooledFeed spooled;
  /// Until this is set, only the thread that tries to open the feed touches the rest.
  std::atomic<bool> is_open = false;
  /// The last tick that was begun or passed over, and the last commit that was due.
  Instant tick, commit;
  bool has_begun_committing = false;
  /// From the start of a request until its tick is on the disk. Only the recorder touches the rest meanwhile.
  std::atomic<bool> is_busy = false;
  std::string etag;
  /// The server asked for no request before this.
  Instant not_before;
};

/// Puts ticks on the disk, on threads of its own, so that a slow sync delays no request.
class Recorder {
 public:
  struct Job {
    Polled* feed;
    Tick tick;
    std::string body, etag;
  };

  Recorder(std::size_t threads, const RunListener& listener) : listener_(listener) {
    while (threads_.size() < threads) threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }

  void add(Job job) {
    const std::scoped_lock lock{mutex_};
    jobs_.push_back(std::move(job));
    wake_.notify_one();
  }

 private:
  /// It goes on after a stop, while there are jobs.
  void work(const std::stop_token& stop) {
    for (std::unique_lock lock{mutex_}; wake_.wait(lock, stop, [&] { return !jobs_.empty(); }); lock.lock()) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      const bool has_body = job.tick.status == Tick::Status::fetched;
      if (const Result<> recorded = job.feed->spooled.record(std::move(job.tick), job.body); !recorded) {
        listener_.result({.feed_id = job.feed->spooled.config.id, .error = recorded.error()}, {});
      } else if (has_body) {
        job.feed->etag = std::move(job.etag);
      }
      job.feed->is_busy = false;
    }
  }

  const RunListener& listener_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<Job> jobs_;
  std::vector<std::jthread> threads_;
};

Tick tick_of(const fetch::Response& response, Instant due, Instant started) {
  Tick tick{.status = response.unchanged ? Tick::Status::unchanged : Tick::Status::fetched,
            .due = due,
            .started = started,
            .ended = Instant::now(),
            .http_status = response.http_status};
  if (!response.error) return tick;
  tick.status = response.error_class == "stopped" ? Tick::Status::missed : Tick::Status::failed;
  tick.error_class = response.error_class;
  tick.error = response.error->message;
  return tick;
}

class Poller {
 public:
  Poller(lake::Store& store, std::span<const FeedConfig> configs, const RunListener& listener) : listener_(listener) {
    for (const FeedConfig& config : configs) feeds_.push_back(std::make_unique<Polled>(store, config));
    std::ignore = lake::side_by_side(feeds_.size(), lake::kMostAtOnce, [&](std::size_t at) {
      if (const Result<> opened = feeds_[at]->open(); !opened)
        listener.result({.feed_id = configs[at].id, .error = opened.error()}, {});
      return Result<>{};
    });
  }

  void run(bool watch, const std::stop_token& stop) {
    {
      Recorder recorder{std::min(kRecorders, feeds_.size()), listener_};
      fetch::Client client;
      const std::stop_callback wake{stop, [&] { client.wake(); }};
      if (watch) {
        const std::jthread committer{[this](const std::stop_token& done) { keep_committing(done); }};
        for (Instant next; !stop.stop_requested(); client.poll(time_until(next))) next = begin_due(client, recorder);
        client.cancel();
      } else {
        for (const auto& feed : feeds_) {
          if (feed->is_open) begin(*feed, {}, client, recorder);
        }
      }
      while (client.pending() > 0) {
        if (stop.stop_requested()) client.cancel();
        client.poll(100ms);
      }
    }
    commit([](Polled& /*feed*/) { return true; });
  }

 private:
  /// Ticks are multiples of a feed's interval on the clock, so feeds that belong together are polled together.
  /// Returns when the next is due.
  Instant begin_due(fetch::Client& client, Recorder& recorder) {
    const Instant now = Instant::now();
    Instant next{std::numeric_limits<std::int64_t>::max() / 2};
    for (const auto& feed : feeds_) {
      const Instant due = floor_to(now, feed->spooled.every());
      next = std::min(next, Instant{due.micros + feed->spooled.every()});
      // The next tick to be recorded accounts for one that is passed over here.
      if (feed->is_open && std::exchange(feed->tick, due) != due && !feed->is_busy) begin(*feed, due, client, recorder);
    }
    return next;
  }

  static void begin(Polled& feed, Instant due, fetch::Client& client, Recorder& recorder) {
    const Instant now = Instant::now();
    feed.is_busy = true;
    if (now < feed.not_before) {
      return recorder.add({&feed,
                           {.status = Tick::Status::missed,
                            .due = due,
                            .started = due,
                            .ended = due,
                            .error_class = "throttled",
                            .error = "the server asked for no request before " + feed.not_before.iso()}});
    }
    const FeedConfig& config = feed.spooled.config;
    // Last-Modified is not asked about: it counts whole seconds, and some servers never change it.
    client.start({.endpoint = &*config.source.endpoint,
                  .known = {.etag = feed.etag},
                  .on_attempt = [&config](const fetch::Response& attempt) { note_attempt(config.id, attempt); }},
                 [&feed, &recorder, due, now](fetch::Response response) {
                   feed.not_before = response.retry_at.value_or(Instant{});
                   fetch::blot_answer(response.body, response.credentials, feed.spooled.config.source.place);
                   recorder.add({&feed, tick_of(response, due, now), std::move(response.body),
                                 std::move(response.validators.etag)});
                 });
  }

  /// The first round takes what an earlier process left.
  void keep_committing(const std::stop_token& stop) {
    for (Instant next; sleep_for(time_until(next), stop);) {
      const Instant now = Instant::now();
      // What kept a feed from opening, such as the process that this one takes over from, may be gone by its next tick.
      for (const auto& feed : feeds_) {
        const Instant due = floor_to(now, feed->spooled.every());
        if (!feed->is_open && std::exchange(feed->tick, due) != due) std::ignore = feed->open();
      }
      next = {std::numeric_limits<std::int64_t>::max() / 2};
      commit([&](Polled& feed) {
        const std::int64_t every = std::chrono::microseconds{feed.spooled.config.realtime.commit_every}.count();
        const Instant due = floor_to(now, every);
        next = std::min(next, Instant{due.micros + every});
        // The first tick goes in at once, so that `status` knows that the feed is being polled.
        const bool is_first = feed.spooled.has_recorded() && !std::exchange(feed.has_begun_committing, true);
        return std::exchange(feed.commit, due) != due || is_first;
      });
    }
  }

  /// The feeds of a schedule go one after another, and read it once.
  void commit(const std::function<bool(Polled&)>& is_due) {
    struct Group {
      std::vector<SpooledFeed*> due;
      std::vector<std::string> ids;
    };
    std::map<std::string_view, Group> by_schedule;
    for (const auto& feed : feeds_) {
      const FeedConfig& config = feed->spooled.config;
      Group& group = by_schedule[config.schedule.empty() ? config.id : config.schedule];
      group.ids.push_back(config.id);
      if (feed->is_open && is_due(*feed)) group.due.push_back(&feed->spooled);
    }
    std::vector<const Group*> groups;
    for (const auto& [schedule, group] : by_schedule) {
      if (!group.due.empty()) groups.push_back(&group);
    }
    if (groups.empty()) return;
    std::ignore = lake::side_by_side(groups.size(), kCommitters, [&](std::size_t at) {
      SpooledFeed::commit(groups[at]->due, groups[at]->ids, listener_);
      return Result<>{};
    });
  }

  const RunListener& listener_;
  std::vector<std::unique_ptr<Polled>> feeds_;
};

}  // namespace

bool is_polled(const FeedConfig& feed) {
  return feed.kind == realtime::kKind && feed.source.endpoint && feed.source.pattern.empty();
}

void poll_realtime(lake::Store& store, std::span<const FeedConfig> feeds, bool watch, const std::stop_token& stop,
                   const RunListener& listener) {
  if (!feeds.empty()) Poller{store, feeds, listener}.run(watch, stop);
}

}  // namespace gateline::pipeline
