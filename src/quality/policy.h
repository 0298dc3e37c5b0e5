#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "quality/rule.h"

namespace gateline {

/// What a feed's config changes about the gate.
struct Policy {
  struct Override {
    std::optional<Tier> tier;
    std::optional<double> threshold;
    /// The reason for waiving the rule.
    std::optional<std::string> waiver;
  };

  /// By rule code.
  std::map<std::string, Override, std::less<>> rules;
  double max_quarantine_rate = 0.2;

  [[nodiscard]] const Override* find(const Rule& rule) const {
    const auto found = rules.find(rule.code);
    return found == rules.end() ? nullptr : &found->second;
  }

  /// The tier of a finding that the rule itself would put at `declared`.
  [[nodiscard]] Tier tier(const Rule& rule, Tier declared) const {
    const Override* changed = find(rule);
    if (changed == nullptr) return declared;
    return changed->waiver ? Tier::p2 : changed->tier.value_or(declared);
  }

  [[nodiscard]] double threshold(const Rule& rule) const {
    const Override* changed = find(rule);
    return changed != nullptr ? changed->threshold.value_or(rule.threshold) : rule.threshold;
  }

  /// The circuit breaker: whether `bad` of `records` new ones look like a changed format rather than scattered faults.
  [[nodiscard]] bool trips_breaker(std::uint64_t bad, std::uint64_t records) const {
    constexpr std::uint64_t kEnoughToJudge = 100;
    if (bad == 0 || bad == records) return bad != 0;
    return records >= kEnoughToJudge && static_cast<double>(bad) / static_cast<double>(records) > max_quarantine_rate;
  }
};

}  // namespace gateline
