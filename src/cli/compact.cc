#include "ops/compact.h"

#include "cli/common.h"
#include "lake/json_rows.h"

namespace gateline::cli {
namespace {

std::string text_of(const std::string& feed, const ops::Compacted& done, bool dry_run) {
  std::vector<std::string> deeds;
  if (done.merged > 0) {
    deeds.push_back(formatted("{} {}merged into {}", counted(done.merged, "file"), dry_run ? "would be " : "",
                              grouped(done.written)));
  }
  if (done.expired > 0) {
    deeds.push_back(formatted("{} {} ({})", counted(done.expired, "raw file"), dry_run ? "would expire" : "expired",
                              counted(done.expired_bytes, "byte")));
  }
  std::string text = formatted("{}: {}\n", feed, deeds.empty() ? "nothing was changed" : join(deeds, ", "));
  for (const std::string& problem : done.problems) text += "  not merged: " + printable(problem) + '\n';
  return text;
}

std::string json_of(const std::string& feed, const ops::Compacted& done, bool dry_run) {
  std::vector<std::string> problems;
  problems.reserve(done.problems.size());
  for (const std::string& problem : done.problems) problems.push_back(lake::json_string(to_utf8(problem)));
  return formatted(R"({{"feed_id":"{}","dry_run":{},"merged":{},"written":{},"expired":{},"expired_bytes":{},)"
                   "\"problems\":[{}]}}\n",
                   feed, dry_run, done.merged, done.written, done.expired, done.expired_bytes, join(problems, ","));
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const bool dry_run = arguments.has("--dry-run");
  const auto spell = arguments.get("--format") == "json" ? json_of : text_of;
  int status = 0;
  for (const std::string& feed : GL_TRY(chosen_feeds(arguments, *store))) {
    // A feed that the config lacks may be another config's, so none of its raw files expire.
    const pipeline::Upkeep upkeep = config.feeds.contains(feed) ? config.feed(feed).upkeep : pipeline::Upkeep{};
    const Result<ops::Compacted> done = ops::compact(*store, feed, upkeep, dry_run);
    if (done) {
      print(spell(feed, *done, dry_run));
      status = std::max(status, done->problems.empty() ? 0 : 1);
    } else {
      complain(feed + ": " + done.error().message);
      status = std::max<int>(status, std::to_underlying(done.error().blame));
    }
  }
  return status;
}

}  // namespace

Command compact_command() {
  return {"compact",
          "Merge small files, and remove the raw files that are past their feed's raw_retention",
          {option::kOnlyFeed,
           {"--dry-run", "", "Only say what would be done"},
           option::kLake,
           option::kFormat,
           option::kConfig,
           option::kThreads},
          run};
}

}  // namespace gateline::cli
