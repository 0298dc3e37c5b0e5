#include "ops/replay.h"

#include "cli/results.h"
#include "pipeline/health.h"
#include "realtime/schema.h"

namespace gateline::cli {
namespace {

Result<> replay_feed(lake::Store& store, pipeline::FeedConfig config, const Arguments& arguments, Results& results,
                     ops::Expired& expired) {
  const auto [from, to] = GL_TRY(date_range(arguments));
  const ops::ReplayRange range{from, to, arguments.has("--encoding")};
  std::optional<lake::FeedLog> log = GL_TRY(lake::FeedLog::open(store, config.id));
  if (pipeline::RecordsHistory::describes(log->state())) {
    const auto history = GL_TRY(pipeline::RecordsHistory::of(*log, log->state()));
    if (config.kind.empty()) config.kind = history.contract;
    const auto setup = GL_TRY(pipeline::RecordsSetup::of(std::move(config)));
    auto feed = GL_TRY(pipeline::RecordsFeed::open(*log, setup));
    Progress progress;
    return ops::replay_records(feed, range, arguments.has("--rebuild"), progress, expired, [&](const auto& ingested) {
      return results.add_records(ingested, ingested.summary.raw_path);
    });
  }
  if (pipeline::kind_in(log->state()) == realtime::kKind) {
    if (!arguments.has("--feed")) return {};
    return fail(Blame::usage,
                "snapshots are not replayed. `gateline ingest PACK --feed {} --kind gtfs-rt` takes in those of a "
                "blocked run again, from its pack in {}",
                config.id, store.locate(lake::feed_folder(lake::kRaw, config.id)));
  }
  if (!range.is_given() && arguments.has("--feed")) {
    return fail(Blame::usage,
                "a timetable is replayed whole; name the days on which its inputs came with --from and --to");
  }
  if (!range.is_given()) return {};
  const auto requests = GL_TRY(ops::gtfs_replays(*log, config, range, expired));
  log.reset();
  for (const pipeline::GtfsRequest& request : requests) GL_TRY(results.add_gtfs(store, request));
  return {};
}

Result<int> run(const Arguments& arguments) {
  for (const char* option : {"--kind", "--encoding", "--rebuild"}) {
    if (arguments.has(option) && !arguments.has("--feed")) return fail(Blame::usage, "{} needs --feed", option);
  }
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  Results results = GL_TRY(Results::open(arguments));
  int status = 0;
  for (const std::string& feed : GL_TRY(chosen_feeds(arguments, *store))) {
    ops::Expired expired;
    if (const Result<> replayed =
            replay_feed(*store, GL_TRY(feed_config(arguments, config, feed)), arguments, results, expired);
        !replayed) {
      complain(feed + ": " + replayed.error().message);
      status = std::max<int>(status, std::to_underlying(replayed.error().blame));
    }
    if (expired.inputs > 0)
      complain(formatted("{}: {} could not be replayed. {}", feed, counted(expired.inputs, "input"), expired.last));
  }
  if (results.empty() && status == 0) complain("there is nothing to replay");
  return std::max(status, results.status());
}

}  // namespace

Command replay_command() {
  return {"replay",
          "Run quarantined records or archived inputs through today's rules, and publish what passes",
          {option::kOnlyFeed,
           {"--from", "DATE", "Replay the inputs that were archived on or after this day, in UTC"},
           {"--to", "DATE", "Replay the inputs that were archived on or before this day"},
           {"--kind", "KIND", "The contract (default: the config's, else the one last used)"},
           {"--rebuild", "", "Replace all of a record feed's rows, by reading every input anew"},
           option::kPublishBlocked,
           option::kLake,
           option::kFormat,
           option::kEncoding,
           option::kConfig,
           option::kLog,
           option::kThreads},
          run,
          {"--feed taps", "--feed metro --from 2026-03-01 --to 2026-03-07"}};
}

}  // namespace gateline::cli
