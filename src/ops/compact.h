#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lake/store.h"
#include "pipeline/upkeep_config.h"

namespace gateline::ops {

struct Compacted {
  /// The small files, and those that took their place.
  std::uint64_t merged = 0, written = 0;
  /// The raw files that were past the retention period.
  std::uint64_t expired = 0, expired_bytes = 0;
  /// Why some files were left as they are.
  std::vector<std::string> problems;
};

/// Applies a feed's retention period, and merges the small files within each of its partitions. A dry run only counts.
Result<Compacted> compact(lake::Store& store, const std::string& feed_id, const pipeline::Upkeep& upkeep, bool dry_run);

}  // namespace gateline::ops
