#include <algorithm>
#include <cstdio>
#include <ranges>

#include "cli/run_report.h"
#include "cli/signals.h"
#include "pipeline/run_all.h"

namespace gateline::cli {
namespace {

Result<std::vector<pipeline::FeedConfig>> feeds_to_run(const Arguments& arguments, const pipeline::Config& config) {
  if (config.feeds.empty()) {
    return fail(Blame::usage, "there is no feed to run. `gateline init` writes a gateline.toml to start from");
  }
  std::vector<std::string> ids = arguments.all("ID");
  ids.append_range(arguments.all("--feed"));
  const auto known = config.feeds | std::views::keys | std::ranges::to<std::vector<std::string_view>>();
  for (const std::string& id : ids) {
    if (!config.feeds.contains(id))
      return fail(Blame::usage, "the config has no feed '{}'.{}", printable(id), did_you_mean(id, known));
    if (!config.feed(id).source.exists())
      return fail(Blame::usage, "the feed {} has no url or path to fetch it from", id);
  }
  std::vector<pipeline::FeedConfig> feeds;
  for (const auto& [id, feed] : config.feeds) {
    if (!feed.source.exists() || (!ids.empty() && !std::ranges::contains(ids, id))) continue;
    feeds.push_back(GL_TRY(feed_config(arguments, config, id)));
  }
  if (feeds.empty()) return fail(Blame::usage, "no feed of the config has a url or a path to fetch it from");
  return feeds;
}

Result<int> run(const Arguments& arguments) {
  const std::stop_token stop = stop_on_signal();
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto [from, to] = GL_TRY(date_range(arguments));
  const pipeline::RunRequest request{.feeds = GL_TRY(feeds_to_run(arguments, config)),
                                     .watch = arguments.has("--watch"),
                                     .steps = !arguments.has("--no-steps"),
                                     .from = from,
                                     .to = to};
  if (request.watch && (request.from || request.to))
    return fail(Blame::usage, "--from and --to are for one run, not --watch");
  std::size_t width = 0;
  for (const pipeline::FeedConfig& feed : request.feeds)
    width = std::max(width, feed.id.size() + (feed.fares.any() ? std::string_view{":reconcile"}.size() : 0));
  RunReport report{arguments, GL_TRY(Log::open(arguments)), width};
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::write));
  GL_TRY(pipeline::run_all(*store, config, request, stop,
                           {.result = [&](const auto& summary, auto notices) { report.add(summary, notices); },
                            .failure = [&](const Error& error) { report.add(error); },
                            .remark = complain}));
  return report.finish();
}

}  // namespace

Command run_command() {
  return {"run",
          "Fetch the config's feeds, and bring the lake up to date",
          {{.names = "ID",
            .value = "ID",
            .help = "Only these feeds (default: all that have a url or path)",
            .repeats = true},
           {"--watch", "", "Keep fetching each feed at its own interval, and serve metrics, until SIGTERM"},
           {"--no-steps", "", "Only fetch: leave alignment and reconciliation to a scheduler"},
           {"--from", "DATE", "Backfill APIs, alignment and reconciliation from this day"},
           {"--to", "DATE", "And up to this day, inclusive"},
           {"--feed", "ID", "The same as an ID"},
           option::kPublishBlocked,
           option::kLake,
           option::kFormat,
           option::kEncoding,
           option::kConfig,
           option::kLog,
           option::kThreads},
          run,
          {"metro", "--watch"}};
}

}  // namespace gateline::cli
