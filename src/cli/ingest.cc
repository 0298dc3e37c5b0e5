#include "cli/common.h"
#include "pipeline/gtfs_ingest.h"
#include "report/terminal.h"

namespace gateline::cli {
namespace {

void show(const pipeline::GtfsIngested& ingested, const Arguments& arguments, const std::string& input) {
  const pipeline::Summary& summary = ingested.summary;
  if (summary.error) complain(input + ": " + summary.error->message);
  if (arguments.get("--format") == "json") return print(summary.json(ingested.judgement.notices));
  if (summary.error && !ingested.judgement.unreadable) return;
  const std::string verdict =
      summary.published_blocked ? "published although blocked" : std::string{name_of(summary.status)};
  print(report::summary_text(ingested.judgement, {summary.feed_id, verdict, ingested.remarks, use_colour()}));
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  pipeline::GtfsRequest request{.feed = GL_TRY(feed_config(arguments, config)),
                                .feed_date = GL_TRY(date_option(arguments, "--feed-date"))};
  for (const std::string& input : arguments.all("INPUT")) {
    GL_TRY(require_input(input));
    if (!arguments.has("--kind") && request.feed.kind.empty() && !pipeline::seems_gtfs(input)) {
      return fail(Blame::usage, "{} is not a GTFS zip or folder; say what it is with --kind", input);
    }
  }
  Log log = GL_TRY(Log::open(arguments));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::write));

  int status = 0;
  for (const std::string& input : arguments.all("INPUT")) {
    request.input = input;
    Progress progress;
    std::optional<ProgressBar> bar{std::in_place, request.feed.id, progress};
    const pipeline::GtfsIngested ingested = GL_TRY(pipeline::ingest_gtfs(*store, request, progress));
    bar.reset();
    show(ingested, arguments, input);
    GL_TRY(log.write(ingested.judgement.notices, request.feed.id));
    status = std::max(status, ingested.summary.exit_status());
  }
  return status;
}

}  // namespace

Command ingest_command() {
  return {"ingest",
          "Archive an input, check it, and publish what is sound to the lake",
          {{.names = "INPUT", .value = "PATH", .help = "A GTFS zip or folder", .required = true, .repeats = true},
           {.names = "--feed", .value = "ID", .help = "The feed's name in the lake, such as metro", .required = true},
           {"--kind", "KIND", "What the input is (default: the config's, else GTFS if it looks so)", {"gtfs"}},
           {"--feed-date", "DATE", "The version's partition, and the date to validate for (default: today in UTC)"},
           {"--publish-blocked", "", "Publish the sound part of an input that is blocked"},
           option::kLake,
           option::kFormat,
           option::kEncoding,
           option::kCountry,
           option::kBounds,
           option::kConfig,
           option::kLog,
           option::kThreads},
          run};
}

}  // namespace gateline::cli
