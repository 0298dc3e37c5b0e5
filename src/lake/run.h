#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "lake/commit.h"

namespace gateline::lake {

/// One attempt to take an input into a feed. It ends in one commit, whatever its result.
struct Run {
  explicit Run(const FeedLog& log);

  std::string feed_id;
  /// The number of its commit.
  std::uint64_t sequence;
  Instant started;
  /// Sorts by time, and is unique across feeds and machines.
  std::string id;
  /// These are empty until they are known.
  std::string version_id, source_url, raw_path, sha256;

  /// The key of this run's file in a table partitioned by day.
  [[nodiscard]] std::string part_in(std::string_view root) const;
};

}  // namespace gateline::lake
