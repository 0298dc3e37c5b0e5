#pragma once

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
  /// Set whatever becomes of the input.
  lake::Marks marks;
  /// Set only by a commit that is `published` or `unchanged`, as a cursor must be.
  lake::Marks marks_once_published;
};

/// Commits a run that fetched nothing to judge: because it failed, or with no error because nothing is new.
Summary conclude_without_input(lake::FeedLog& log, const Origin& origin, const std::optional<Error>& error);

}  // namespace gateline::pipeline
