#include <filesystem>

#include "cli/results.h"

namespace gateline::cli {
namespace {

Result<int> ingest_gtfs(const Arguments& arguments, const pipeline::Config& config, pipeline::FeedConfig feed) {
  pipeline::GtfsRequest request{.feed = std::move(feed), .feed_date = GL_TRY(date_option(arguments, "--feed-date"))};
  if (arguments.has("--expect-rows")) return fail(Blame::usage, "--expect-rows is for records; name their --kind");
  for (const std::string& input : arguments.all("INPUT")) {
    if (input == pipeline::kStandardInput) return fail(Blame::usage, "only records can be piped in; name their --kind");
    GL_TRY(require_input(input));
    if (request.feed.kind.empty() && !pipeline::seems_gtfs(input)) {
      return fail(Blame::usage, "{} is not a GTFS zip or folder; say what it is with --kind", input);
    }
  }
  Results results = GL_TRY(Results::open(arguments));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::write));
  for (const std::string& input : arguments.all("INPUT")) {
    request.input = input;
    GL_TRY(results.add_gtfs(*store, request));
  }
  return results.status();
}

Result<int> ingest_records(const Arguments& arguments, const pipeline::Config& config, pipeline::FeedConfig settings) {
  pipeline::RecordsRequest request{.expected_rows = GL_TRY(count_option(arguments, "--expect-rows"))};
  const std::vector<std::string> inputs = arguments.all("INPUT");
  if (request.expected_rows && inputs.size() > 1) return fail(Blame::usage, "--expect-rows is for one input");
  if (arguments.has("--feed-date"))
    return fail(Blame::usage, "--feed-date is for GTFS; a record goes under its event's date");
  for (const std::string& input : inputs) {
    if (input == pipeline::kStandardInput) continue;
    GL_TRY(require_input(input));
    if (std::error_code error; std::filesystem::is_directory(input, error)) {
      return fail(Blame::usage, "{0} is a folder; name its files, as in {0}/*.csv", printable(input));
    }
  }
  const auto setup = GL_TRY(pipeline::RecordsSetup::of(std::move(settings)));
  Results results = GL_TRY(Results::open(arguments));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::write));
  lake::FeedLog log = GL_TRY(lake::FeedLog::open(*store, setup.feed.id));
  auto feed = GL_TRY(pipeline::RecordsFeed::open(log, setup));
  for (const std::string& input : inputs) {
    request.input = input;
    Progress progress;
    std::optional<ProgressBar> bar{std::in_place, setup.feed.id, progress};
    const pipeline::RecordsIngested ingested = GL_TRY(pipeline::ingest_records(feed, request, progress));
    bar.reset();
    GL_TRY(results.add_records(ingested, input));
  }
  return results.status();
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  pipeline::FeedConfig feed = GL_TRY(feed_config(arguments, config));
  const bool is_gtfs = feed.kind.empty() || ascii_lower(feed.kind) == "gtfs";
  return (is_gtfs ? ingest_gtfs : ingest_records)(arguments, config, std::move(feed));
}

}  // namespace

Command ingest_command() {
  return {"ingest",
          "Archive an input, check it, and publish what is sound to the lake",
          {{.names = "INPUT",
            .value = "PATH",
            .help = "A GTFS zip or folder, a file of records, or - for standard input",
            .required = true,
            .repeats = true},
           {.names = "--feed", .value = "ID", .help = "The feed's name in the lake, such as metro", .required = true},
           {"--kind", "KIND",
            "gtfs, telemetry, fare-taps, settlements, devices or a contract's path (default: the config's, else GTFS)"},
           {"--feed-date", "DATE", "The version's partition, and the date to validate for (default: today in UTC)"},
           {"--expect-rows", "N", "Publish nothing unless the input has this many records"},
           option::kPublishBlocked,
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
