#include "pipeline/summary.h"

#include <nlohmann/json.hpp>

#include "report/digest.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

void add_counts(report::Json& to, const Tally& tally) {
  to["total"] = tally.total;
  to["valid"] = tally.valid;
  to["quarantined"] = tally.quarantined;
  to["duplicate"] = tally.duplicate;
  to["cells_set_aside"] = tally.cells;
}

}  // namespace

std::string_view name_of(Status status) {
  return std::array{"published", "unchanged", "blocked", "failed"}[std::to_underlying(status)];
}

int Summary::exit_status() const {
  if (error) return std::to_underlying(error->blame);
  return status == Status::blocked ? std::to_underlying(Blame::data) : 0;
}

std::string Summary::json(std::span<const Notice> notices) const {
  report::Json line{{"feed_id", feed_id}, {"status", name_of(status)}};
  add_counts(line, tally);
  line["reason_codes"] = report::Json::object();
  for (std::size_t reason = 0; reason < tally.reasons.size(); ++reason) {
    if (tally.reasons[reason] > 0) line["reason_codes"][name_of(static_cast<Reason>(reason))] = tally.reasons[reason];
  }
  for (const Tier tier : report::kTiers) line["findings"][name_of(tier)] = report::count_findings(notices, tier);
  line["rules"] = report::Json::object();
  for (const report::Entry& entry : report::by_code(notices)) line["rules"][entry.rule->code] = entry.total;
  line["tables"] = report::Json::object();
  for (const auto& [name, table] : tables) add_counts(line["tables"][name], table);
  for (const MoneySums& each : sums) {
    line["sums"][each.field] = {
        {"total", each.total},         {"valid", each.valid},           {"quarantined", each.quarantined},
        {"duplicate", each.duplicate}, {"superseded", each.superseded}, {"unread_records", each.unread}};
  }
  for (const auto& [name, count] : counts) line[name] = count;
  line["published_blocked"] = published_blocked;
  if (!run_id.empty()) line["run_id"] = run_id;
  if (!raw_path.empty()) line["raw_path"] = raw_path;
  for (const auto& [name, value] : details) line[name] = value;
  if (error) line["error"] = error->message;
  return report::json_text(line);
}

}  // namespace gateline::pipeline
