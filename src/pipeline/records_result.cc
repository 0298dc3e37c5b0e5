#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "pipeline/records_ingest.h"
#include "report/console.h"

namespace gateline::pipeline {

void RecordsIngested::absorb(RecordsIngested later) {
  summary.absorb(later.summary);
  added += later.added;
  if (!later.folder.empty()) folder = std::move(later.folder);
  for (NotRun& more : later.not_run) {
    if (!std::ranges::contains(not_run, more.rule, &NotRun::rule)) not_run.push_back(std::move(more));
  }
  for (Notice& more : later.notices) {
    const auto same = std::ranges::find_if(
        notices, [&](const Notice& notice) { return notice.rule == more.rule && notice.tier == more.tier; });
    if (same == notices.end()) {
      notices.push_back(std::move(more));
      continue;
    }
    same->total += more.total;
    const std::size_t room = Notice::kMostSamples - std::min(same->samples.size(), Notice::kMostSamples);
    same->samples.append_range(more.samples | std::views::take(room) | std::views::as_rvalue);
  }
}

std::string RecordsIngested::text(bool colour) const {
  using report::Ink;
  const report::Pen pen{colour};
  const std::string_view verdict = summary.published_blocked ? "published although blocked" : name_of(summary.status);
  std::string heading = formatted("{}: {}\n", pen(Ink::bold, summary.feed_id),
                                  pen(summary.exit_status() == 0 ? Ink::green : Ink::red, verdict));
  if (added > 0) heading += formatted("  {} added to {}\n", counted(added, "record"), printable(folder));
  for (const auto& [name, value] : summary.details) {
    if (name == "snapshots") heading += formatted("  Snapshots: {}\n", value);
  }
  if (summary.status == Status::blocked) {
    heading += formatted("  {}{}\n", added > 0 ? "The rest was not published." : "Nothing was published.",
                         summary.tally.valid > added ? " --publish-blocked publishes the sound part." : "");
  }
  for (const auto& [name, count] : summary.counts) {
    if (name == "superseded" && count > 0)
      heading += formatted("  {} of earlier runs superseded, and moved to the ledger.\n", counted(count, "row"));
  }
  if (summary.tables.empty()) return heading;

  std::vector<std::string> reasons;
  for (std::size_t reason = 0; reason < summary.tally.reasons.size(); ++reason) {
    const std::uint64_t count = summary.tally.reasons[reason];
    if (count > 0) reasons.push_back(formatted("{} {}", name_of(static_cast<Reason>(reason)), grouped(count)));
  }
  std::string proofs = report::wrapped("  Reasons: ", join(reasons, ", "));
  for (const MoneySums& sums : summary.sums) {
    if (sums.valid == 0 && sums.quarantined == 0 && sums.duplicate == 0) continue;
    proofs += report::wrapped(
        formatted("  Sum of {}: ", printable(sums.field)),
        formatted("{} = {} valid + {} quarantined + {} duplicate{}", sums.spell(sums.total), sums.spell(sums.valid),
                  sums.spell(sums.quarantined), sums.spell(sums.duplicate),
                  sums.unread == 0 ? "" : formatted(" (none in {})", counted(sums.unread, "bad record"))));
  }
  std::vector<report::NamedTally> tables;
  for (const auto& [name, tally] : summary.tables) tables.push_back({name, tally});
  std::vector blocks{heading, report::tallies_text(tables, pen), proofs, report::findings_text(notices, pen),
                     report::not_run_text(not_run, pen)};
  std::erase(blocks, "");
  return join(blocks, "\n");
}

}  // namespace gateline::pipeline
