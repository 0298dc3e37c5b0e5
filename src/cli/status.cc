#include <algorithm>
#include <filesystem>

#include "cli/common.h"
#include "pipeline/health_text.h"

namespace gateline::cli {
namespace {

/// Before the first run there is no lake, and the config's feeds have never run.
Result<std::unique_ptr<lake::Store>> open_or_await(const std::string& location, const pipeline::Config& config) {
  auto store = GL_TRY(lake::open_store(location));
  const Result<> checked = lake::check_lake(*store, lake::Access::read);
  if (checked) return store;
  if (config.feeds.empty() || checked.error().blame != Blame::usage || GL_TRY(store->exists(lake::kLakeKey)))
    return std::unexpected(checked.error());
  complain(checked.error().message);
  return store;
}

Result<std::vector<std::string>> feeds_to_show(const Arguments& arguments, lake::Store& store,
                                               const pipeline::Config& config) {
  std::vector<std::string> known = GL_TRY(pipeline::known_feeds(store, config));
  const std::vector<std::string> chosen = arguments.all("--feed");
  for (const std::string& id : chosen) {
    if (std::ranges::contains(known, id)) continue;
    return fail(Blame::usage, "neither the lake nor the config has a feed '{}'.{}", printable(id),
                did_you_mean(id, std::vector<std::string_view>{known.begin(), known.end()}));
  }
  std::erase_if(known, [&](const std::string& id) { return !chosen.empty() && !std::ranges::contains(chosen, id); });
  return known;
}

/// A folder's path is nothing to whoever is sent the page.
std::string name_of(const lake::Store& store, const std::string& location) {
  if (!store.is_local()) return location;
  std::error_code ignored;
  const std::filesystem::path folder = (std::filesystem::absolute(location, ignored) / "").lexically_normal();
  return folder.parent_path().filename().string();
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const std::string location = lake_location(arguments, config);
  const auto store = GL_TRY(open_or_await(location, config));
  const auto feeds = GL_TRY(pipeline::read_statuses(*store, config, GL_TRY(feeds_to_show(arguments, *store, config))));
  const Instant now = Instant::now();
  if (arguments.get("--format") == "json") {
    for (const pipeline::FeedStatus& feed : feeds) print(pipeline::status_json(feed, now));
  } else {
    print(pipeline::status_text(feeds, now, use_colour()));
  }
  if (arguments.has("--html")) {
    Result<File> page = File::create(arguments.get("--html"));
    if (!page) return fail(Blame::usage, "--html: {}", page.error().message);
    GL_TRY(page->write(pipeline::status_html(feeds, now, name_of(*store, location))));
  }
  if (arguments.has("--metrics")) GL_TRY(pipeline::write_metrics(arguments.get("--metrics"), *store, config));
  return std::ranges::any_of(feeds, [&](const auto& feed) { return feed.needs_attention(now); }) ? 1 : 0;
}

}  // namespace

Command status_command() {
  return {
      "status",
      "Show how each feed is doing, and exit 1 if one is stale or failing",
      {{.names = "--feed", .value = "ID", .help = "Only this feed; may be repeated (default: all)", .repeats = true},
       {"--html", "FILE", "Also write the health page"},
       {"--metrics", "FILE", "Also write every feed's Prometheus metrics"},
       option::kLake,
       option::kFormat,
       option::kConfig,
       option::kThreads},
      run,
      {"--html health.html"}};
}

}  // namespace gateline::cli
