#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lake/commit.h"
#include "pipeline/run_budget.h"
#include "pipeline/upkeep_config.h"

/// A copy of a lake's tables as gzipped JSON Lines, at TABLE/feed_id=ID/…. Each Parquet file that has rows has one
/// file there, whose name says which content it was made from. So an export writes only what is new, and removes what
/// has been replaced or merged before it adds the successor.
namespace gateline::pipeline {

struct JsonlRequest {
  /// Empty for all.
  std::vector<std::string> tables;
  /// These bound the date of a partition.
  std::optional<Date> from, to;
};

struct JsonlExported {
  /// What was written.
  std::uint64_t files = 0, rows = 0;
  /// The files that were there already, and those that were out of date.
  std::uint64_t kept = 0, removed = 0;
};

/// Refuses a place where the files would mix with a lake's own.
Result<std::unique_ptr<lake::Store>> open_jsonl_target(const lake::Store& lake, const std::string& location);
/// A name that is no table of the lake is a usage error.
Result<> check_table_names(lake::Store& lake, std::span<const std::string> names);

Result<JsonlExported> export_jsonl(const lake::FeedLog& log, lake::Store& target, const JsonlRequest& request);

/// The step of a run, if the feed asks for it: exports the partitions that commits have changed since the last such
/// step. It takes the feed's lock.
Result<> export_new_jsonl(lake::Store& lake, const std::string& feed_id, const Upkeep& upkeep, const Admit& admit);

}  // namespace gateline::pipeline
