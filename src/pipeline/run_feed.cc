#include "pipeline/run_feed.h"

#include "pipeline/api_pull.h"
#include "pipeline/origin.h"
#include "pipeline/records_feed.h"
#include "pipeline/run_files.h"

namespace gateline::pipeline {
namespace {

Result<FeedResult> run_records(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log) {
  const RecordsSetup setup = GL_TRY(RecordsSetup::of(feed));
  RecordsFeed records = GL_TRY(RecordsFeed::open(log, setup));
  GL_TRY(records.check_shape());
  return feed.source.api ? pull_api(context, records) : run_record_files(context, records);
}

}  // namespace

FeedResult run_feed(const RunContext& context, const FeedConfig& feed) {
  Result<lake::FeedLog> log = lake::FeedLog::open(context.store, feed.id);
  if (!log) return {{.feed_id = feed.id, .error = log.error()}};
  const Instant started = Instant::now();
  Result<FeedResult> result = feed.has_records()    ? run_records(context, feed, *log)
                              : feed.kind == "gtfs" ? run_gtfs_files(context, feed, *log)
                                                    : run_snapshot_files(context, feed, *log);
  if (result) return *std::move(result);
  const Origin origin{.started = started, .error_class = result.error().blame == Blame::usage ? "config_error" : ""};
  return {conclude_without_input(*log, origin, result.error())};
}

}  // namespace gateline::pipeline
