#include <ranges>

#include "base/format.h"
#include "cli/validation.h"
#include "pipeline/gtfs_history.h"
#include "report/canonical.h"
#include "report/lines.h"
#include "report/sarif.h"
#include "report/terminal.h"

namespace gateline::cli {
namespace {

Result<std::optional<gtfs::Baseline>> baseline(const Arguments& arguments, const pipeline::Config& config, Date date) {
  if (!arguments.has("--lake") || !arguments.has("--feed")) return std::nullopt;
  const auto store = GL_TRY(open_lake(arguments, config, lake::Access::read));
  const lake::FeedLog log = GL_TRY(lake::FeedLog::open(*store, GL_TRY(chosen_feeds(arguments, *store)).front()));
  return GL_TRY(pipeline::GtfsHistory::of(log)).baseline(log, date);
}

bool fails(const gtfs::Judgement& judgement, const std::string& fail_on) {
  if (judgement.unreadable) return true;
  const std::array tiers{Tier::p0, Tier::p1, Tier::p2};
  return std::ranges::any_of(tiers, [&](Tier tier) { return name_of(tier) == fail_on && judgement.reaches(tier); });
}

Result<int> run(const Arguments& arguments) {
  const pipeline::Config config = GL_TRY(pipeline::load_config(arguments.get("--config")));
  const pipeline::FeedConfig feed = GL_TRY(feed_config(arguments, config));
  const std::string format = arguments.get("--format", "text");
  if (arguments.has("FEED") == arguments.has("--url"))
    return fail(Blame::usage, "name one FEED: a zip, a folder or a URL");
  if (arguments.has("--feed") && !arguments.has("--lake") && !config.feeds.empty() && !config.feeds.contains(feed.id)) {
    const auto known = config.feeds | std::views::keys | std::ranges::to<std::vector<std::string_view>>();
    complain(formatted("the config has no feed '{}', so no feed's own settings apply.{}", feed.id,
                       did_you_mean(feed.id, known)));
  }
  report::Run run{.pretty = arguments.has("--pretty")};
  if (arguments.has("--output")) run.files = {arguments.get("--output")};
  gtfs::Settings settings =
      pipeline::gtfs_settings(feed, GL_TRY(date_option(arguments, "--date")).value_or(Date::local_today()));
  settings.describe = run.files || format == "json";
  settings.baseline = GL_TRY(baseline(arguments, config, settings.date));
  Log log = GL_TRY(Log::open(arguments));

  const std::string given = arguments.get("FEED", arguments.get("--url"));
  const Input input = Input::of(given, arguments.has("--url") || given.contains("://"));
  GL_TRY(input.presence);
  const gtfs::Judgement judgement = GL_TRY(validate(input, settings, run));
  GL_TRY(write_reports(judgement, run));
  GL_TRY(log.write(judgement.notices, feed.id));
  if (format == "json") print(report::report_json(judgement, run));
  if (format == "ndjson") print(report::findings_ndjson(judgement.notices));
  if (format == "sarif") print(report::report_sarif(judgement, run));
  if (format == "text") {
    report::SummaryOptions options{
        .label = run.input, .lines = {"Validated for " + run.date.iso() + '.'}, .colour = use_colour()};
    if (run.files) options.lines.push_back(formatted("The full report is {}/{}", run.files->folder, run.files->html));
    print(report::summary_text(judgement, options));
  }
  if (judgement.unreadable) complain(run.input + ": " + *judgement.unreadable);
  return fails(judgement, arguments.get("--fail-on", "P0")) ? 1 : 0;
}

}  // namespace

Command validate_command() {
  return {"validate",
          "Check a GTFS feed and say whether it may be promoted",
          {{"FEED", "PATH", "A GTFS zip or folder, or a zip's URL"},
           {"-u,--url", "URL", "The same as a URL for FEED"},
           {"-o,--output", "DIR", "Write report.html, report.json and system_errors.json here"},
           {"-d,--date", "DATE", "The date to validate for, YYYY-MM-DD (default: today)"},
           {"--fail-on", "TIER", "Exit with 1 on a finding this grave (default: P0)", {"P0", "P1", "P2", "never"}},
           {"--format", "FORMAT", "What to print (default: text)", {"text", "json", "ndjson", "sarif"}},
           {"-p,--pretty", "", "Indent JSON"},
           {"--feed", "ID", "Use this feed's settings from the config"},
           {"--lake", "DIR", "With --feed, compare with the version published in this lake"},
           option::kEncoding,
           option::kCountry,
           option::kBounds,
           option::kConfig,
           option::kLog,
           option::kThreads},
          run,
          {"feed.zip -o report", "feed.zip -d 2026-03-02 --fail-on P1"}};
}

}  // namespace gateline::cli
