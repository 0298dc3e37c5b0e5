#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gtfs/judgement.h"

namespace gateline::report {

struct SummaryOptions {
  /// Which feed this is: its path, or its ID and date.
  std::string label;
  /// Replaces the judgement's own "may be promoted" or "blocked" line.
  std::optional<std::string> verdict;
  /// Shown under the verdict.
  std::vector<std::string> lines;
  bool colour = false;
};

/// What a person needs of a judgement, on about one screen. All texts are made printable here.
std::string summary_text(const gtfs::Judgement& judgement, const SummaryOptions& options);

}  // namespace gateline::report
