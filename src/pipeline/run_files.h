#pragma once

#include "pipeline/records_feed.h"
#include "pipeline/run_feed.h"

/// A turn of a feed that comes as files. These fail only before they have committed anything.
namespace gateline::pipeline {

/// Takes the new files, oldest first, so that the newest ends as the feed's version. The result is the newest's.
Result<FeedResult> run_gtfs_files(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log);

/// Takes each new file, oldest first. The result is their sum, with the worst status.
Result<FeedResult> run_record_files(const RunContext& context, RecordsFeed& records);

/// Takes the new snapshots of a local `path`, together.
Result<FeedResult> run_snapshot_files(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log);

}  // namespace gateline::pipeline
