#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "base/format.h"
#include "quality/notice.h"
#include "quality/policy.h"
#include "realtime/parts.h"
#include "realtime/rules.h"

namespace gateline::realtime {

/// Counts findings by rule and table, and keeps the first few of each in full. For one thread at a time.
class Findings {
 public:
  static constexpr std::size_t kMostSamples = 5;

  /// The detail is spelt only for a finding that is kept.
  template <class... Args>
  void add(Code code, std::format_string<Args...> detail, Args&&... args) {
    if (wants_sample(code)) [[unlikely]]
      keep(code, detail.get(), std::make_format_args(args...));
    count(code);
  }
  /// For a caller whose detail is costly to prepare.
  [[nodiscard]] bool wants_sample(Code code) const { return totals_[part][code.index] < kMostSamples; }
  void count(Code code) { ++totals_[part][code.index]; }

  /// Takes in later findings, and leaves none in `later`.
  void absorb(Findings& later);
  /// Gravest first.
  [[nodiscard]] std::vector<Notice> notices(const Policy& policy) const;

  /// What the next findings are about.
  Part part = kMessage;
  std::string_view snapshot_id, entity_id;

 private:
  struct Kept {
    Part part;
    std::size_t rule;
    std::string snapshot_id, entity_id, detail;
  };

  void keep(Code code, std::string_view detail, std::format_args args);

  std::array<std::array<std::uint64_t, kRules.size()>, kParts> totals_{};
  std::vector<Kept> kept_;
};

}  // namespace gateline::realtime
