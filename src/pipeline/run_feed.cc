#include "pipeline/run_feed.h"

#include "base/file.h"
#include "base/version.h"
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

std::string gate_settings(const FeedConfig& feed) {
  std::string all =
      formatted("{} {} {} {} {} {} {} {}", kVersion, feed.kind, feed.contract, feed.card_data, feed.encoding.name(),
                feed.country, feed.publish_blocked, feed.policy.max_quarantine_rate);
  if (feed.bounds) all += bytes_of(*feed.bounds);
  for (const auto& [code, changed] : feed.policy.rules) {
    all += formatted(" {} {} {} {}", code, changed.tier ? name_of(*changed.tier) : "", changed.threshold.value_or(-1),
                     changed.waiver.value_or(""));
  }
  // A contract that cannot be read fails the run elsewhere.
  if (feed.has_records() && !records::is_built_in(feed.kind)) all += read_file(feed.kind).value_or("");
  return all;
}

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
