#pragma once

#include "cli/common.h"
#include "pipeline/gtfs_ingest.h"
#include "pipeline/records_ingest.h"

namespace gateline::cli {

/// Prints and logs the result of each run of a command, and keeps the worst exit status.
class Results {
 public:
  static Result<Results> open(const Arguments& arguments);

  /// Runs it too.
  Result<> add_gtfs(lake::Store& store, const pipeline::GtfsRequest& request);
  Result<> add_records(const pipeline::RecordsIngested& ingested, const std::string& input);

  [[nodiscard]] int status() const { return status_; }
  [[nodiscard]] bool empty() const { return empty_; }

 private:
  Results(Log log, bool json) : log_(std::move(log)), json_(json) {}
  Result<> add(const pipeline::Summary& summary, std::span<const Notice> notices, const std::string& input);

  Log log_;
  bool json_;
  int status_ = 0;
  bool empty_ = true;
};

}  // namespace gateline::cli
