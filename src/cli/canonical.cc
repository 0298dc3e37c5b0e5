#include "report/canonical.h"

#include "cli/validation.h"
#include "report/terminal.h"

namespace gateline::cli {
namespace {

/// The canonical validator's status for a run that could not be made. Findings alone give 0.
constexpr int kCouldNotRun = 255;

Result<> keep(const Input& input, const std::string& folder) {
  GL_TRY(make_folders(folder));
  File copy = GL_TRY(File::create(folder + "/gtfs.zip"));
  const SourcePtr source = GL_TRY(open_file_source(input.path));
  for (Buffer<char> bytes; GL_TRY(source->read_onto(bytes, 1 << 20)) > 0; bytes.clear())
    GL_TRY(copy.write(view(bytes)));
  return {};
}

Result<int> check(const Arguments& arguments) {
  // Only a config that is asked for: a stand-in must not change with the folder that it runs in.
  const auto config =
      arguments.has("--config") ? GL_TRY(pipeline::load_config(arguments.get("--config"))) : pipeline::Config{};
  pipeline::FeedConfig feed = GL_TRY(feed_config(arguments, config));
  if (arguments.has("--country_code"))
    feed.country = pipeline::make_country(arguments.get("--country_code")).value_or("");
  gtfs::Settings settings =
      pipeline::gtfs_settings(feed, GL_TRY(date_option(arguments, "--date")).value_or(Date::local_today()));
  settings.describe = true;

  report::Run run{.pretty = arguments.has("--pretty")};
  if (arguments.has("--output_base")) {
    const report::Run::Files usual;
    run.files = {arguments.get("--output_base"), arguments.get("--validation_report_name", usual.json),
                 arguments.get("--html_report_name", usual.html),
                 arguments.get("--system_errors_report_name", usual.system_errors)};
  }
  const Input input = Input::of(arguments.get("--url", arguments.get("--input")), arguments.has("--url"));
  if (input.presence && arguments.has("--storage_directory")) GL_TRY(keep(input, arguments.get("--storage_directory")));
  const gtfs::Judgement judgement = GL_TRY(validate(input, settings, run));
  GL_TRY(write_reports(judgement, run));
  print(run.files ? report::summary_text(judgement, {.label = run.input, .colour = use_colour()})
                  : report::report_json(judgement, run));
  if (judgement.unreadable) return fail(Blame::data, "{}: {}", run.input, *judgement.unreadable);
  return 0;
}

Result<int> run(const Arguments& arguments) {
  if (arguments.has("--output_base") == arguments.has("--stdout"))
    return fail(Blame::usage, "give exactly one of -o DIR and --stdout");
  const bool has_feed = arguments.has("--input") || arguments.has("--url");
  if (arguments.has("--input") && arguments.has("--url")) return fail(Blame::usage, "give only one of -i and -u");
  if (arguments.has("--storage_directory") && !arguments.has("--url")) return fail(Blame::usage, "-s needs -u URL");
  if (arguments.has("--export_notices_schema")) {
    if (!arguments.has("--output_base")) return fail(Blame::usage, "-n needs -o DIR");
    const std::string folder = arguments.get("--output_base");
    GL_TRY(make_folders(folder));
    GL_TRY(write_file(folder + "/notice_schema.json", report::notice_schema_json(arguments.has("--pretty"))));
    if (!has_feed) return 0;
  }
  if (!has_feed) return fail(Blame::usage, "name the feed with -i or -u");
  const Result<int> status = check(arguments);
  if (!status) complain(status.error().message);
  return status.value_or(kCouldNotRun);
}

}  // namespace

Command canonical_command() {
  return {"",
          "Validate a GTFS feed, with the flags, reports and exit statuses of the canonical validator",
          {{"-i,--input", "PATH", "A GTFS zip or folder"},
           {"-u,--url", "URL", "In place of -i, download a zip"},
           {"-s,--storage_directory", "DIR", "Keep the download here, as gtfs.zip"},
           {"-o,--output_base", "DIR", "Write the reports here"},
           {"--stdout", "", "Print report.json, and write no file"},
           {"-d,--date", "DATE", "The date to validate for, YYYY-MM-DD (default: today)"},
           {"-c,--country_code", "CODE", "Check phone numbers for this country, such as US"},
           {"-v,--validation_report_name", "NAME", "In place of report.json"},
           {"-r,--html_report_name", "NAME", "In place of report.html"},
           {"-e,--system_errors_report_name", "NAME", "In place of system_errors.json"},
           {"-p,--pretty", "", "Indent JSON"},
           {"-n,--export_notices_schema", "", "Also write notice_schema.json"},
           {"--skip_validator_update", "", "Accepted, as is -svu; gateline never looks for updates"},
           {"--config", "FILE", "Tiers, thresholds and waivers"},
           option::kThreads,
           option::kEncoding},
          run};
}

}  // namespace gateline::cli
