#include "pipeline/realtime_sequence.h"

#include <algorithm>

#include "lake/layout.h"

namespace gateline::pipeline {
namespace {

using realtime::Part;

/// Files that are saved from several URLs at once do not quite come in order.
constexpr std::int64_t kLeastBackfill = 600 * kMicrosPerSecond;

std::string positions_key(std::string_view feed_id) { return lake::index_folder(feed_id) + "positions"; }

Part stream_of(realtime::Kinds kinds) {
  for (const Part part : {realtime::kUpdates, realtime::kPositions, realtime::kAlerts}) {
    if (kinds.has(part)) return part;
  }
  return realtime::kMessage;
}

}  // namespace

void Sequence::check(Instant at, const realtime::Snapshot& snapshot, realtime::Kinds kinds, std::int64_t unwatched,
                     realtime::Findings& out) {
  if (!std::exchange(has_begun_, true) && !is_polled_ && at.micros < past_.at.micros - kLeastBackfill) {
    is_backfill_ = true;
    past_ = {};
  }
  past_.at = std::max(past_.at, at);
  const Part stream = is_polled_ ? realtime::kMessage : stream_of(kinds);
  const std::int64_t built = snapshot.stated_time() ? snapshot.header.timestamp->seconds : 0;
  // An empty snapshot could be of any stream.
  const std::int64_t latest = stream == realtime::kMessage && !is_polled_
                                  ? std::ranges::max(past_.built)
                                  : std::max(past_.built[stream], past_.built[realtime::kMessage]);
  const std::int64_t before = std::exchange(past_.built[stream], built);
  if (built == 0 || before == 0) return;

  out.part = realtime::kMessage;
  out.entity_id = {};
  const double most_apart = policy_.threshold(realtime::Code{"W007"}.rule());
  if (built == before) {
    out.add("E017", "both have the timestamp {}", built);
  } else if (built < before) {
    out.add("E018", "the timestamp is {}, after {}", built, before);
  } else if (static_cast<double>(built - latest) > most_apart &&
             static_cast<double>(unwatched) <= most_apart * kMicrosPerSecond) {
    out.add("W007", "it is {} s after the last", built - latest);
  }
}

void Sequence::check_unchanged(Instant at, realtime::Findings& out) const {
  out.part = realtime::kMessage;
  out.entity_id = {};
  if (const std::int64_t built = past_.built[realtime::kMessage]; built != 0)
    realtime::check_age({built}, at, policy_, out);
}

Result<std::vector<bool>> Sequence::find_repeats(std::span<const realtime::Verdict::Position> positions) {
  std::vector<bool> repeats;
  if (positions.empty()) return repeats;
  if (!positions_)
    positions_ = is_backfill_ ? "" : GL_TRY(log_.store().read(positions_key(log_.feed_id()))).value_or("");
  const TagMap known = digests_in(*positions_);
  positions_->clear();
  for (const realtime::Verdict::Position& position : positions) {
    repeats.push_back(known.find(position.digest) != kNone);
    *positions_ += bytes_of(position.digest);
  }
  return repeats;
}

Result<RealtimeState::Past> Sequence::finish(lake::Transaction& transaction) const {
  if (is_backfill_ && past_.at < committed_.at) return committed_;
  if (positions_) {
    lake::Sink& sink = transaction.stage(positions_key(log_.feed_id()));
    sink.write(*positions_);
    GL_TRY(sink.close());
  }
  return past_;
}

}  // namespace gateline::pipeline
