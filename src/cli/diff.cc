#include "ops/diff.h"

#include <filesystem>

#include "cli/common.h"

namespace gateline::cli {
namespace {

Result<int> run(const Arguments& arguments) {
  constexpr std::uint64_t kListed = 10;
  if (std::error_code ignored; std::filesystem::is_regular_file(arguments.get("OLD"), ignored))
    return fail(Blame::usage, "diff compares versions in the lake, not files; ingest each with its own --feed-date");
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const std::uint64_t limit = GL_TRY(count_option(arguments, "--limit")).value_or(kListed);
  const std::vector<std::string> feeds = GL_TRY(chosen_feeds(arguments, *store));
  if (feeds.size() != 1) return fail(Blame::usage, "name the timetable with --feed");

  const lake::FeedLog log = GL_TRY(lake::FeedLog::open(*store, feeds[0]));
  const ops::Timetables timetables = GL_TRY(ops::Timetables::of(log));
  const std::vector<ops::Timetable>& all = timetables.all;
  if (!arguments.has("OLD") && all.size() < 2)
    return fail(Blame::usage,
                "the feed {} holds only {}, so there is nothing to compare. A version replaces another of its "
                "feed_date; ingest each with its own --feed-date",
                feeds[0], all[0].label());
  const auto* before = arguments.has("OLD") ? GL_TRY(timetables.named(arguments.get("OLD"))) : &all[all.size() - 2];
  const auto* after = arguments.has("NEW") ? GL_TRY(timetables.named(arguments.get("NEW"))) : &all.back();
  const ops::Diff diff = GL_TRY(ops::diff(log, *before, *after));
  print(arguments.get("--format") == "json" ? diff.json() : diff.text(limit));
  return 0;
}

}  // namespace

Command diff_command() {
  return {"diff",
          "Say what changed between two versions of a timetable",
          {{"OLD", "VERSION", "A feed_date or a version's ID (default: the last but one)"},
           {"NEW", "VERSION", "Another (default: the last)"},
           {"--feed", "ID", "The timetable, unless the lake has only one feed"},
           {"--limit", "N", "As text, list this many of each kind of change, or 0 for all (default: 10)"},
           option::kLake,
           option::kFormat,
           option::kConfig,
           option::kThreads},
          run,
          {"--feed metro", "2026-03-02 2026-04-01 --feed metro"}};
}

}  // namespace gateline::cli
