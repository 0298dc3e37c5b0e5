#include "pipeline/summary.h"

#include <algorithm>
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

/// The entry with that name, which is added if there is none.
template <class T>
T& named(std::vector<std::pair<std::string, T>>& entries, const std::string& name) {
  const auto found = std::ranges::find(entries, name, &std::pair<std::string, T>::first);
  return (found != entries.end() ? *found : entries.emplace_back(name, T{})).second;
}

}  // namespace

std::string MoneySums::spell(__int128 units) const {
  std::string digits = formatted("{:0{}}", units < 0 ? -units : units, scale + 1);
  int decimals = scale;
  for (; decimals > 2 && digits.ends_with('0'); --decimals) digits.pop_back();
  if (decimals > 0) digits.insert(digits.size() - decimals, ".");
  return units < 0 ? '-' + digits : digits;
}

void Summary::absorb(const Summary& later) {
  if (later.error && (!error || later.error->blame > error->blame)) error = later.error;
  if (status == Status::unchanged || (later.status != Status::unchanged && later.status > status))
    status = later.status;
  published_blocked |= later.published_blocked;
  if (!later.feed_id.empty()) feed_id = later.feed_id;
  if (!later.run_id.empty()) run_id = later.run_id;
  if (!later.raw_path.empty()) raw_path = later.raw_path;
  tally += later.tally;
  for (const auto& [name, table] : later.tables) named(tables, name) += table;
  for (const auto& [name, count] : later.counts) named(counts, name) += count;
  for (const auto& [name, value] : later.details) named(details, name) = value;
  for (const MoneySums& more : later.sums) {
    auto sum = std::ranges::find(sums, more.field, &MoneySums::field);
    if (sum == sums.end()) sum = sums.insert(sum, {more.field, more.scale});
    for (const auto part :
         {&MoneySums::total, &MoneySums::valid, &MoneySums::quarantined, &MoneySums::duplicate, &MoneySums::superseded})
      (*sum).*part += more.*part;
    sum->unread += more.unread;
  }
}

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
    line["sums"][each.field] = {{"total", each.spell(each.total)},
                                {"valid", each.spell(each.valid)},
                                {"quarantined", each.spell(each.quarantined)},
                                {"duplicate", each.spell(each.duplicate)},
                                {"superseded", each.spell(each.superseded)},
                                {"unread_records", each.unread}};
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
