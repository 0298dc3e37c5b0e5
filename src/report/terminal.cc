#include "report/terminal.h"

#include "base/format.h"
#include "base/text.h"
#include "gtfs/schema.h"
#include "report/console.h"
#include "report/verdict.h"

namespace gateline::report {
namespace {

/// "Alder Valley Transit, 2 trips, 2026-01-01 to 2026-12-31"
std::string identity(const gtfs::Judgement& judgement) {
  const gtfs::Overview& overview = judgement.overview;
  std::vector<std::string> parts;
  if (!overview.agencies.empty() && !overview.agencies.front().name.empty()) {
    parts.push_back(printable(overview.agencies.front().name, 60));
    if (overview.agencies.size() > 1) parts.back() += formatted(" and {} more", overview.agencies.size() - 1);
  }
  if (const std::uint64_t trips = judgement.tally(gtfs::kTrips).total) parts.push_back(counted(trips, "trip"));
  if (const auto& window = overview.service_window) {
    parts.push_back(formatted("{} to {}", window->first.iso(), window->second.iso()));
  }
  return join(parts, ", ");
}

std::string heading(const gtfs::Judgement& judgement, const SummaryOptions& options, Pen pen) {
  const Verdict own = verdict_of(judgement);
  const std::string verdict = options.verdict.value_or(formatted("{} ({})", own.headline, own.grounds));
  std::string text = formatted("{}: {}\n", pen(Ink::bold, printable(options.label)),
                               pen(judgement.blocked() ? Ink::red : Ink::green, printable(verdict)));
  text += wrapped("  ", identity(judgement));
  for (const std::string& line : options.lines) text += formatted("  {}\n", printable(line));
  return text;
}

}  // namespace

std::string summary_text(const gtfs::Judgement& judgement, const SummaryOptions& options) {
  const Pen pen{options.colour};
  std::vector<NamedTally> tables;
  tables.reserve(judgement.tables.size());
  for (const auto& [table, tally] : judgement.tables) tables.push_back({std::string{table->file}, tally});
  // Where no table was judged, a matrix of zeros would read as a clean result.
  std::vector blocks{heading(judgement, options, pen), tables.empty() ? "" : matrix_text(judgement.notices, pen),
                     tallies_text(tables, pen), findings_text(judgement.notices, pen),
                     not_run_text(judgement.not_run, pen)};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace gateline::report
