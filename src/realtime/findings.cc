#include "realtime/findings.h"

#include <algorithm>

#include "base/text.h"

namespace gateline::realtime {

void Findings::keep(Code code, std::string_view detail, std::format_args args) {
  kept_.push_back(
      {part, code.index, std::string{snapshot_id}, printable(entity_id), printable(format_arguments(detail, args))});
}

void Findings::absorb(Findings& later) {
  for (Kept& sample : later.kept_) {
    std::uint64_t& total = totals_[sample.part][sample.rule];
    if (total >= kMostSamples) continue;
    ++total;
    --later.totals_[sample.part][sample.rule];
    kept_.push_back(std::move(sample));
  }
  for (std::size_t table = 0; table < kParts; ++table) {
    for (std::size_t rule = 0; rule < kRules.size(); ++rule) totals_[table][rule] += later.totals_[table][rule];
  }
  later.totals_ = {};
  later.kept_.clear();
}

std::vector<Notice> Findings::notices(const Policy& policy) const {
  std::vector<Notice> all;
  for (std::size_t index = 0; index < kRules.size(); ++index) {
    const Rule& rule = kRules[index];
    for (std::size_t table = 0; table < kParts; ++table) {
      if (totals_[table][index] == 0) continue;
      const Policy::Override* const changed = policy.find(rule);
      Notice& notice = all.emplace_back(&rule, &table_of(table), policy.tier(rule, rule.cost.tier),
                                        changed != nullptr ? changed->waiver : std::nullopt, totals_[table][index]);
      for (const Kept& kept : kept_) {
        if (kept.part != table || kept.rule != index) continue;
        notice.samples.push_back(
            {.values = {kept.snapshot_id, kept.entity_id.empty() ? Value{} : Value{kept.entity_id}, kept.detail}});
      }
    }
  }
  std::ranges::stable_sort(all, {}, &Notice::tier);
  return all;
}

}  // namespace gateline::realtime
