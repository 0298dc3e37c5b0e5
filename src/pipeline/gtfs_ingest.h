#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "gtfs/judgement.h"
#include "lake/parquet_schema.h"
#include "lake/store.h"
#include "pipeline/config.h"
#include "pipeline/origin.h"
#include "pipeline/raw.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

struct GtfsRequest {
  /// A zip or a folder.
  std::string input;
  FeedConfig feed;
  /// By default, today in UTC.
  std::optional<Date> feed_date;
  /// For a replay, where the input is in the lake already.
  std::optional<Raw> archived;
  /// For an input that was fetched.
  const Origin* origin = nullptr;
  /// For a replay, the commits that loaded the input before.
  std::vector<std::uint64_t> earlier_loads;
};

struct GtfsIngested {
  Summary summary;
  /// For an unchanged feed, only the findings that depend on the date.
  gtfs::Judgement judgement;
  /// For people: where the data went, and what that replaced.
  std::vector<std::string> remarks;
};

/// Archives an input, takes it through the gate and commits the result, whatever that is. It fails only if the feed's
/// log cannot be opened; any later failure is in the summary and, if the lake can still be written, in `outcomes`.
Result<GtfsIngested> ingest_gtfs(lake::Store& store, const GtfsRequest& request, Progress& progress);
Result<GtfsIngested> ingest_gtfs(lake::FeedLog& log, const GtfsRequest& request, Progress& progress);

/// Whether an input is taken for GTFS when no kind is named: a zip or folder that holds a GTFS table, or a file
/// named .zip that cannot be opened.
bool seems_gtfs(const std::string& input);

std::span<const lake::ColumnSpec> feed_version_columns();

}  // namespace gateline::pipeline
