#include "pipeline/run_all.h"

#include "base/parallel.h"
#include "pipeline/fares_steps.h"
#include "pipeline/jsonl.h"
#include "pipeline/metrics.h"
#include "pipeline/run_feed.h"
#include "pipeline/run_jobs.h"

namespace gateline::pipeline {
namespace {

/// A lake in a bucket has no place for the file, so there it is written only where the config says.
Result<> write_metrics_file(lake::Store& store, const Config& config) {
  if (!config.metrics_file.empty()) return write_metrics(config.metrics_file, store, config);
  return store.is_local() ? write_metrics(store.locate("gateline.prom"), store, config) : Result<>{};
}

}  // namespace

Result<> run_all(lake::Store& store, const Config& config, const RunRequest& request, const std::stop_token& stop,
                 const RunListener& listener) {
  using namespace std::chrono_literals;
  std::unique_ptr<MetricsServer> server;
  if (request.watch) {
    const std::string_view address = config.metrics_listen.empty() ? kMetricsAddress : config.metrics_listen;
    server = GL_TRY(MetricsServer::start(address, store, config));
    listener.remark("serving metrics at " + server->url());
  }

  // More feeds than cores, since each also waits for the disk.
  Budget judging{config.memory, 2 * thread_count()}, pulling{config.memory, request.feeds.size()};
  const RunContext context{store, judging, pulling, stop, request.from, request.to};
  std::vector<Job> jobs;
  for (const FeedConfig& feed : request.feeds) {
    const auto turn = [&] {
      const FeedResult result = run_feed(context, feed);
      listener.result(result.summary, result.notices);
      if (const Result<> done = export_new_jsonl(store, feed.id, feed.upkeep); !done) listener.failure(done.error());
    };
    jobs.push_back({turn, feed.every.value_or(feed.kind == "gtfs" ? 1h : 15min)});
    const auto steps = [&] {
      for (const Summary& step : run_fare_steps(store, config, feed, request.from, request.to))
        listener.result(step, {});
    };
    if (request.steps && feed.fares.any()) jobs.push_back({steps, jobs.back().every, {jobs.size() - 1}});
  }
  if (!run_jobs(jobs, request.watch, stop) && !request.watch) listener.failure(stopped().error());
  if (request.watch) return {};
  if (const Result<> written = write_metrics_file(store, config); !written) listener.failure(written.error());
  return {};
}

}  // namespace gateline::pipeline
