#include "pipeline/run_all.h"

#include <map>
#include <thread>

#include "base/parallel.h"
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

/// The jobs of a run, and which must go before which.
class Plan {
 public:
  Plan(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
       const RunListener& listener)
      : config_(config),
        request_(request),
        listener_(listener),
        // More feeds than cores, since each also waits for the disk.
        judging_{config.memory, 2 * thread_count()},
        pulling_{config.memory, request.feeds.size()},
        following_{config.memory, 2 * thread_count()},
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
      within_budget([&]() -> Result<> {
        for (const Summary& step : run_fare_steps(context_.store, config_, taps, request_.from, request_.to))
          listener_.result(step, {});
        return export_new_jsonl(context_.store, taps.id, taps.upkeep);
      });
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
    const Upkeep& upkeep = config_.feeds.at(summary.feed_id).upkeep;
    if (upkeep.export_jsonl.empty() || summary.run_id.empty()) return;
    within_budget([&] { return export_new_jsonl(context_.store, summary.feed_id, upkeep); });
  }

  /// Work that a stop leaves undone is done by the next run.
  void within_budget(const std::function<Result<>()>& work) {
    const Result<Budget::Share> place = following_.take(kStoredWorkMemory, context_.stop);
    const Result<Budget::Share> share = judging_.take(kStoredWorkMemory, context_.stop, /*may_wait=*/true);
    if (!share && request_.watch) return;
    if (const Result<> done = share ? work() : stopped(); !done) listener_.failure(done.error());
  }

  const Config& config_;
  const RunRequest& request_;
  const RunListener& listener_;
  Budget judging_, pulling_;
  /// Steps and exports lock feeds, so `judging_` counts their memory but cannot limit their number. This does.
  Budget following_;
  RunContext context_;
  std::vector<FeedConfig> polled_;
  std::vector<Job> jobs_;
  std::map<std::string, std::size_t> job_of_;
};

/// A lake in a bucket has no place for the file, so there it is written only where the config says.
Result<> write_metrics_file(lake::Store& store, const Config& config) {
  if (!config.metrics_file.empty()) return write_metrics(config.metrics_file, store, config);
  return store.is_local() ? write_metrics(store.locate("gateline.prom"), store, config) : Result<>{};
}

}  // namespace

Result<> run_all(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
                 const RunListener& listener) {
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
