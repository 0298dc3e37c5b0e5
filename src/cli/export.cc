#include <filesystem>

#include "cli/common.h"
#include "ops/export_gtfs.h"
#include "pipeline/jsonl.h"

namespace gateline::cli {
namespace {

Result<> refuse_options(const Arguments& arguments, std::initializer_list<const char*> names, const char* format) {
  for (const char* name : names) {
    if (arguments.has(name)) return fail(Blame::usage, "{} is for --format {}", name, format);
  }
  return {};
}

Result<> check_zip_path(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty() || path == "-" || path.contains("://")) return fail(Blame::usage, "name the zip: -o FILE.zip");
  std::error_code ignored;
  if (path.ends_with('/') || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored)))
    return fail(Blame::usage, "{} is no ordinary file; name the zip: -o FILE.zip", printable(path));
  return make_folders(fs::absolute(path, ignored).parent_path());
}

Result<const ops::Timetable*> choose(const ops::Timetables& timetables, const Arguments& arguments) {
  const std::optional<Date> date = GL_TRY(date_option(arguments, "--date"));
  if (date && arguments.has("--version")) return fail(Blame::usage, "give --date or --version, not both");
  if (arguments.has("--version")) return timetables.named(arguments.get("--version"));
  if (const ops::Timetable* found = GL_TRY(timetables.in_force(date.value_or(Instant::now().date())))) return found;
  const ops::Timetable& latest = timetables.all.back();
  if (date) return fail(Blame::data, "no version of {} has a calendar that covers {}", latest.feed_id, date->iso());
  complain(formatted("no version of {} has a calendar that covers today, so this is the latest", latest.feed_id));
  return &latest;
}

Result<int> export_zip(const Arguments& arguments, const pipeline::Config& config, lake::Store& store) {
  GL_TRY(refuse_options(arguments, {"--table", "--from", "--to"}, "jsonl"));
  const std::vector<std::string> feeds = GL_TRY(chosen_feeds(arguments, store));
  if (feeds.size() != 1) return fail(Blame::usage, "name the timetable with --feed");
  const std::string path = arguments.get("--output");
  GL_TRY(check_zip_path(path));
  const Encoding encoding = GL_TRY(feed_config(arguments, config, feeds[0])).encoding;

  const lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, feeds[0]));
  const ops::Timetables timetables = GL_TRY(ops::Timetables::of(log));
  const ops::Timetable& timetable = *GL_TRY(choose(timetables, arguments));
  const ops::GtfsExported exported = GL_TRY(ops::export_gtfs(log, timetable, encoding, path));
  if (!exported.expiry.empty())
    complain("files and properties that GTFS does not define are left out. " + exported.expiry);
  print(formatted("{}: {} is in {} ({}, {})\n", feeds[0], timetable.label(), printable(path),
                  counted(exported.files, "file"), counted(timetable.version.trips, "trip")));
  return 0;
}

Result<> export_feed(lake::Store& store, const std::string& feed, const std::string& location,
                     const pipeline::JsonlRequest& request) {
  const auto target = GL_TRY(pipeline::open_jsonl_target(store, location));
  const lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, feed));
  const pipeline::JsonlExported exported = GL_TRY(pipeline::export_jsonl(log, *target, request));
  print(formatted("{}: {} in {} written to {} ({} up to date, {} removed)\n", feed, counted(exported.rows, "row"),
                  counted(exported.files, "file"), printable(location), grouped(exported.kept),
                  grouped(exported.removed)));
  return {};
}

Result<int> export_jsonl(const Arguments& arguments, lake::Store& store) {
  GL_TRY(refuse_options(arguments, {"--date", "--version", "--encoding"}, "gtfs"));
  const auto [from, to] = GL_TRY(date_range(arguments));
  pipeline::JsonlRequest request{{}, from, to};
  for (const std::string& names : arguments.all("--table")) {
    for (const std::string_view name : split(names, ',')) request.tables.emplace_back(trim(name));
  }
  GL_TRY(pipeline::check_table_names(store, request.tables));
  if (arguments.get("--output").empty()) return fail(Blame::usage, "name a folder or a bucket: -o DIR");
  int status = 0;
  for (const std::string& feed : GL_TRY(chosen_feeds(arguments, store))) {
    const Result<> exported = export_feed(store, feed, arguments.get("--output"), request);
    if (exported) continue;
    if (exported.error().blame != Blame::data) return std::unexpected(exported.error());
    complain(feed + ": " + exported.error().message);
    status = 1;
  }
  return status;
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  return arguments.get("--format") == "jsonl" ? export_jsonl(arguments, *store) : export_zip(arguments, config, *store);
}

}  // namespace

Command export_command() {
  return {"export",
          "Write a timetable as a GTFS zip, or any table as gzipped JSON Lines",
          {{"--feed", "ID", "The feed (default for jsonl: all)"},
           {"-o,--output", "PATH", "The zip; for jsonl, a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX", {}, true},
           {"--format", "FORMAT", "What to write (default: gtfs)", {"gtfs", "jsonl"}},
           {"-d,--date", "DATE", "For gtfs: the version in force on this date (default: today)"},
           {"--feed-date,--version", "NAME", "For gtfs: the version with this feed_date or ID"},
           {"--encoding", "NAME", "For gtfs: that of the input, if gateline 0.1.0 took it in"},
           {"--table", "NAME", "For jsonl: only this table; it may be repeated", {}, false, true},
           {"--from", "DATE", "For jsonl: only partitions of this date or later"},
           {"--to", "DATE", "For jsonl: only partitions of this date or earlier"},
           option::kLake,
           option::kConfig,
           option::kThreads},
          run,
          {"--feed metro -o metro.zip", "--format jsonl --table stops -o exports"}};
}

}  // namespace gateline::cli
