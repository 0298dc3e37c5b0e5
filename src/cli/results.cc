#include "cli/results.h"

#include "report/terminal.h"

namespace gateline::cli {

Result<Results> Results::open(const Arguments& arguments) {
  return Results{GL_TRY(Log::open(arguments)), arguments.get("--format") == "json"};
}

Result<> Results::add(const pipeline::Summary& summary, std::span<const Notice> notices, const std::string& input) {
  if (summary.error) complain(input + ": " + summary.error->message);
  if (json_) print(summary.json(notices));
  status_ = std::max(status_, summary.exit_status());
  empty_ = false;
  return log_.write(summary, notices);
}

Result<> Results::add_gtfs(lake::Store& store, const pipeline::GtfsRequest& request) {
  Progress progress;
  std::optional<ProgressBar> bar{std::in_place, request.feed.id, progress};
  const auto [summary, judgement, remarks] = GL_TRY(pipeline::ingest_gtfs(store, request, progress));
  bar.reset();
  const Result<> logged = add(summary, judgement.notices, request.input);
  if (json_ || (summary.error && !judgement.unreadable)) return logged;
  const std::string verdict =
      summary.published_blocked ? "published although blocked" : std::string{name_of(summary.status)};
  print(report::summary_text(judgement, {summary.feed_id, verdict, remarks, use_colour()}));
  return logged;
}

Result<> Results::add_records(const pipeline::RecordsIngested& ingested, const std::string& input) {
  if (!json_ && !ingested.summary.error) print((empty_ ? "" : "\n") + ingested.text(use_colour()));
  return add(ingested.summary, ingested.notices, input);
}

}  // namespace gateline::cli
