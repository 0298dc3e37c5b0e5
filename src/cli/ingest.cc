#include <filesystem>

#include "cli/results.h"
#include "pipeline/realtime_ingest.h"
#include "pipeline/versions.h"
#include "realtime/schema.h"

namespace gateline::cli {
namespace {

Result<int> ingest_gtfs(const Arguments& arguments, const pipeline::Config& config, pipeline::FeedConfig feed) {
  pipeline::GtfsRequest request{.feed = std::move(feed), .feed_date = GL_TRY(date_option(arguments, "--feed-date"))};
  if (arguments.has("--expect-rows")) return fail(Blame::usage, "--expect-rows is for records; name their --kind");
  for (const std::string& input : arguments.all("INPUT")) {
    if (input == pipeline::kStandardInput) return fail(Blame::usage, "only records can be piped in; name their --kind");
    GL_TRY(require_input(input));
    if (request.feed.kind.empty() && !pipeline::seems_gtfs(input)) {
      return fail(Blame::usage,
                  "{} is not a GTFS zip or folder; say what it is with --kind: gtfs-rt, telemetry, fare-taps, "
                  "settlements, devices or a contract's path",
                  input);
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

Result<int> ingest_realtime(const Arguments& arguments, const pipeline::Config& config, pipeline::FeedConfig feed) {
  for (const std::string_view option : {"--feed-date", "--expect-rows", "--encoding"}) {
    if (arguments.has(option)) return fail(Blame::usage, "{} is not for gtfs-rt", option);
  }
  const pipeline::RealtimeRequest request{feed, arguments.all("INPUT"), arguments.has("--use-mtime")};
  for (const std::string& input : request.inputs) {
    if (input == pipeline::kStandardInput)
      return fail(Blame::usage, "only records can be piped in; save the snapshot to a file");
    if (!input.starts_with(lake::feed_folder(lake::kRaw, feed.id))) GL_TRY(require_input(input));
  }
  Results results = GL_TRY(Results::open(arguments));
  const bool names_schedule = arguments.has("--schedule");
  const auto store = GL_TRY(open_lake(arguments, config, names_schedule ? lake::Access::read : lake::Access::write));
  if (names_schedule) {
    feed.schedule = arguments.get("--schedule");
    GL_TRY(lake::check_feed_id(feed.schedule));
    if (GL_TRY(pipeline::list_versions(*store, feed.schedule)).empty())
      return fail(Blame::usage, "--schedule: the lake has no timetable '{}'; ingest it first", feed.schedule);
  }
  lake::FeedLog log = GL_TRY(lake::FeedLog::open(*store, feed.id));
  Progress progress;
  std::optional<ProgressBar> bar{std::in_place, feed.id, progress};
  const pipeline::RecordsIngested ingested = GL_TRY(pipeline::ingest_realtime(log, request, progress));
  bar.reset();
  GL_TRY(results.add_records(ingested, feed.id));
  return results.status();
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  pipeline::FeedConfig feed = GL_TRY(feed_config(arguments, config));
  if (ascii_lower(feed.kind) == realtime::kKind) return ingest_realtime(arguments, config, std::move(feed));
  for (const std::string_view option : {"--schedule", "--use-mtime"}) {
    if (arguments.has(option)) return fail(Blame::usage, "{} is for --kind gtfs-rt", option);
  }
  const bool is_gtfs = feed.kind.empty() || ascii_lower(feed.kind) == "gtfs";
  return (is_gtfs ? ingest_gtfs : ingest_records)(arguments, config, std::move(feed));
}

}  // namespace

Command ingest_command() {
  return {
      "ingest",
      "Archive an input, check it, and publish what is sound to the lake",
      {{.names = "INPUT",
        .value = "PATH",
        .help =
            "A GTFS zip or folder, realtime snapshots or folders of them, a file of records, or - for standard input",
        .required = true,
        .repeats = true},
       {.names = "--feed", .value = "ID", .help = "The feed's name in the lake, such as metro", .required = true},
       {"--kind", "KIND",
        "gtfs, gtfs-rt, telemetry, fare-taps, settlements, devices or a contract's path (default: the config's, else "
        "GTFS)"},
       {"--feed-date", "DATE", "The version's partition, and the date to validate for (default: today in UTC)"},
       {"--schedule", "ID", "The GTFS feed in the lake that realtime snapshots are checked against"},
       {"--use-mtime", "", "Take a snapshot to have been fetched when its file was saved, if its name has no time"},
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
      run,
      {"feed.zip --feed metro", "taps.csv --feed taps --kind fare-taps",
       "snapshots/ --feed buses --kind gtfs-rt --schedule metro"}};
}

}  // namespace gateline::cli
