#include "pipeline/run_all.h"

#include <map>
#include <ranges>
#include <thread>

#include "base/parallel.h"
#include "base/stop.h"
#include "base/text.h"
#include "lake/commit.h"
#include "pipeline/api_source.h"
#include "pipeline/fares_steps.h"
#include "pipeline/jsonl.h"
#include "pipeline/metrics.h"
#include "pipeline/realtime_poll.h"
#include "pipeline/run_feed.h"
#include "pipeline/run_jobs.h"

namespace gateline::pipeline {
namespace {

using namespace std::chrono_literals;

std::chrono::milliseconds interval_of(const FeedConfig& feed) {
  return feed.every.value_or(feed.kind == "gtfs" ? 1h : 15min);
}

/// The part of the memory that is set apart for APIs' pages: what they could all hold at once, up to half.
std::uint64_t memory_for_pages(const Config& config, std::span<const FeedConfig> feeds) {
  std::uint64_t bytes = 0;
  for (const FeedConfig& feed : feeds) bytes += feed.source.api ? feed.source.api->held_bytes() : 0;
  return std::min(bytes, config.memory / 2);
}

/// The jobs of a run, and which must go before which.
class Plan {
 public:
  Plan(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
       const RunListener& listener)
      : config_(config),
        request_(request),
        listener_(listener),
        // More feeds than cores, since each also waits for the disk.
        judging_{config.memory - memory_for_pages(config, request.feeds), 2 * thread_count()},
        pulling_{memory_for_pages(config, request.feeds), request.feeds.size()},
        context_{store, judging_, pulling_, stop, request.from, request.to} {
    // Timetables first, for the realtime feeds to follow.
    for (const FeedConfig& feed : request.feeds) {
      if (feed.kind == "gtfs") add_turn(feed);
    }
    for (const FeedConfig& feed : request.feeds) {
      if (is_polled(feed)) {
        polled_.push_back(feed);
      } else if (feed.kind != "gtfs") {
        add_turn(feed);
      }
    }
    if (!request.watch && !polled_.empty()) add_one_poll();
    for (const FeedConfig& feed : request.feeds) {
      if (request.steps && feed.fares.any()) add_fare_steps(feed);
    }
  }

  /// False if it was stopped with a job still waiting.
  bool run() {
    // A tick waits for nothing.
    const std::jthread poller = request_.watch ? std::jthread{[this] { poll(); }} : std::jthread{};
    return run_jobs(jobs_, request_.watch, context_.stop);
  }

 private:
  [[nodiscard]] std::vector<std::size_t> jobs_of(std::span<const std::string> ids) const {
    std::vector<std::size_t> found;
    for (const std::string& id : ids) {
      if (const auto job = job_of_.find(id); job != job_of_.end()) found.push_back(job->second);
    }
    return found;
  }

  void add_turn(const FeedConfig& feed) {
    const auto turn = [this, &feed] {
      const FeedResult result = run_feed(context_, feed);
      conclude(result.summary, result.notices);
    };
    jobs_.push_back({turn, interval_of(feed), jobs_of({&feed.schedule, 1})});
    job_of_[feed.id] = jobs_.size() - 1;
  }

  void add_one_poll() {
    std::vector<std::string> schedules;
    for (const FeedConfig& feed : polled_) schedules.push_back(feed.schedule);
    jobs_.push_back({.run = [this] { poll(); }, .after = jobs_of(schedules)});
    for (const FeedConfig& feed : polled_) job_of_[feed.id] = jobs_.size() - 1;
  }

  void add_fare_steps(const FeedConfig& taps) {
    std::vector<std::string> inputs{taps.id};
    if (const auto& align = taps.fares.align)
      inputs.insert(inputs.end(), {align->schedule, align->positions, align->devices});
    if (taps.fares.reconcile) inputs.push_back(taps.fares.reconcile->settlements);
    const auto steps = [this, &taps] {
      for (const Summary& step : run_fare_steps(context_.store, config_, taps, request_.from, request_.to, admit_))
        listener_.result(step, {});
      export_new(taps.id);
    };
    jobs_.push_back({steps, interval_of(taps), jobs_of(inputs)});
  }

  void poll() {
    RunListener exporting = listener_;
    exporting.result = [this](const Summary& summary, std::span<const Notice> notices) { conclude(summary, notices); };
    poll_realtime(context_.store, polled_, request_.watch, context_.stop, exporting);
  }

  /// Reports a feed's commit, and exports what it added.
  void conclude(const Summary& summary, std::span<const Notice> notices) {
    listener_.result(summary, notices);
    if (!summary.run_id.empty()) export_new(summary.feed_id);
  }

  /// What a stop leaves undone is done by the next run, and is no failure of a watch.
  void export_new(const std::string& feed_id) {
    const Result<> done = export_new_jsonl(context_.store, feed_id, config_.feeds.at(feed_id).upkeep, admit_);
    if (!done && !(request_.watch && context_.stop.stop_requested())) listener_.failure(done.error());
  }

  const Config& config_;
  const RunRequest& request_;
  const RunListener& listener_;
  Budget judging_, pulling_;
  RunContext context_;
  const Admit admit_ = [this] { return judging_.take(kStoredWorkMemory, context_.stop); };
  std::vector<FeedConfig> polled_;
  std::vector<Job> jobs_;
  std::map<std::string, std::size_t> job_of_;
};

/// A misspelt schedule would leave snapshots unchecked. A lake that is out of reach must not stop the polling.
Result<> check_schedule(lake::Store& store, const Config& config, const FeedConfig& feed) {
  if (feed.schedule.empty() || config.feeds.contains(feed.schedule)) return {};
  if (const auto last = lake::peek_last_entry(store, feed.schedule); !last || *last) return {};
  return fail(
      Blame::usage, "the feed {} has schedule = \"{}\", which is in neither the config nor the lake.{}", feed.id,
      feed.schedule,
      did_you_mean(feed.schedule, std::vector<std::string_view>{std::from_range, config.feeds | std::views::keys}));
}

/// A lake in a bucket has no place for the file, so there it is written only where the config says.
Result<> write_metrics_file(lake::Store& store, const Config& config) {
  if (!config.metrics_file.empty()) return write_metrics(config.metrics_file, store, config);
  return store.is_local() ? write_metrics(store.locate("gateline.prom"), store, config) : Result<>{};
}

}  // namespace

Result<> run_all(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
                 const RunListener& listener) {
  for (const FeedConfig& feed : request.feeds) GL_TRY(check_schedule(store, config, feed));
  Plan plan{store, config, request, stop, listener};
  if (request.watch) {
    const std::string_view address = config.metrics_listen.empty() ? kMetricsAddress : config.metrics_listen;
    const std::unique_ptr<MetricsServer> server = GL_TRY(MetricsServer::start(address, store, config));
    listener.remark("serving metrics at " + server->url());
    plan.run();
    return {};
  }
  if (!plan.run()) listener.failure(stopped().error());
  if (const Result<> written = write_metrics_file(store, config); !written) listener.failure(written.error());
  return {};
}

}  // namespace gateline::pipeline
