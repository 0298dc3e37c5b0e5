#pragma once

#include <algorithm>
#include <vector>

#include "quality/notice.h"
#include "quality/policy.h"

namespace gateline::records {

/// Counts a run's findings, which come in the input's order, and keeps the first of each rule in full.
class Notes {
 public:
  explicit Notes(const Policy& policy) : policy_(&policy) {}

  [[nodiscard]] Tier tier(const Rule& rule) const { return policy_->tier(rule, rule.cost.tier); }

  /// `describe()` gives a Sample, whose values are filled in from its line, field and note.
  template <class Describe>
  void add(const Rule& rule, const Describe& describe) {
    auto notice = std::ranges::find(notices_, &rule, &Notice::rule);
    if (notice == notices_.end()) {
      const Policy::Override* changed = policy_->find(rule);
      notice =
          notices_.insert(notice, {&rule, nullptr, tier(rule), changed != nullptr ? changed->waiver : std::nullopt});
    }
    if (++notice->total > Notice::kMostSamples) return;
    Sample& sample = notice->samples.emplace_back(describe());
    sample.values = {sample.line != 0 ? Value{std::int64_t{sample.line}} : Value{},
                     sample.field.empty() ? Value{} : Value{sample.field}, sample.note};
  }

  [[nodiscard]] bool blocks() const { return std::ranges::contains(notices_, Tier::p0, &Notice::tier); }

  /// Gravest first, then by code.
  std::vector<Notice> take() {
    std::ranges::sort(notices_, {}, [](const Notice& notice) { return std::pair{notice.tier, notice.rule->code}; });
    return std::move(notices_);
  }

 private:
  const Policy* policy_;
  std::vector<Notice> notices_;
};

}  // namespace gateline::records
