#pragma once

#include <string>
#include <vector>

#include "base/progress.h"
#include "pipeline/config.h"
#include "pipeline/origin.h"
#include "pipeline/records_ingest.h"

namespace gateline::pipeline {

struct RealtimeRequest {
  const FeedConfig& feed;
  /// Local snapshots, folders of them and packs; or the keys of packs in the lake.
  std::vector<std::string> inputs;
  /// Take a file's time of modification for that of its fetch, where its name has none.
  bool use_mtime = false;
  /// For files that `run` found. Its marks go in the last commit, unless a file could not be read.
  const Origin* origin = nullptr;
};

/// Takes in saved snapshots in order of time, with a commit for each day of them, and returns the sum of those runs.
/// It fails only before the first has begun, and stops at one that fails.
Result<RecordsIngested> ingest_realtime(lake::FeedLog& log, const RealtimeRequest& request, Progress& progress);

}  // namespace gateline::pipeline
