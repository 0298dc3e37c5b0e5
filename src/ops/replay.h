#pragma once

#include <functional>
#include <optional>

#include "pipeline/gtfs_ingest.h"
#include "pipeline/records_ingest.h"

namespace gateline::ops {

/// The days, in UTC, on which the inputs to replay were archived.
struct ReplayRange {
  std::optional<Date> from, to;
  /// Whether they are read as UTF-8, whatever they were read as before, if the feed names no other encoding.
  bool forgets_encodings = false;

  [[nodiscard]] bool is_given() const { return from || to; }
  [[nodiscard]] bool holds(const pipeline::Raw& raw) const;
};

/// The inputs that a replay has to leave out, since the feed's retention period has removed them.
struct Expired {
  std::uint64_t inputs = 0;
  /// What became of the last.
  std::string last;

  /// Counts an input if it is one.
  Result<bool> takes(const lake::FeedLog& log, const pipeline::Raw& raw);
};

/// Replays a feed's archived inputs in order of arrival, each as a run of its own, and shows the result of each.
///
/// Of an input that was published, only the records that are still quarantined are judged again; one that was
/// blocked is judged whole. Given a range, so is one that could not be read. To `rebuild` is to replace all the stored
/// rows, after a trial has shown that every published input still passes. A changed contract is rebuilt unasked if
/// the range holds every input.
Result<> replay_records(pipeline::RecordsFeed& feed, const ReplayRange& range, bool rebuild, Progress& progress,
                        Expired& expired, const std::function<Result<>(const pipeline::RecordsIngested&)>& show);

/// What loads a GTFS feed's inputs in a range again, each for its feed_date. An input that a later one has replaced
/// is left out. The `input` of each is where it is archived, which may be a URL.
Result<std::vector<pipeline::GtfsRequest>> gtfs_replays(const lake::FeedLog& log, const pipeline::FeedConfig& feed,
                                                        const ReplayRange& range, Expired& expired);

}  // namespace gateline::ops
