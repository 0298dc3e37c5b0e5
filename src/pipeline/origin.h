#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "lake/journal.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

/// Where a fetched input came from, and what its commit is to remember.
struct Origin {
  /// With no secret in it.
  std::string url;
  std::optional<int> http_status;
  /// When the request that brought it began.
  Instant started;
  /// The `fetch` outcomes of the attempts that failed before.
  std::vector<lake::Outcome> failed_attempts;
  /// For the outcome of a fetch that failed for good.
  std::string error_class;
  /// The marks of the commit, given how the run ends. A cursor may advance only if that is published or unchanged.
  std::function<lake::Marks(const Summary&)> marks;
};

/// Commits a run that fetched nothing to judge: because it failed, or with no error because nothing is new.
Summary conclude_without_input(lake::FeedLog& log, const Origin& origin, const std::optional<Error>& error);
/// Commits a run whose source still offers an input that was blocked.
Summary conclude_still_blocked(lake::FeedLog& log, const Origin& origin);

}  // namespace gateline::pipeline
