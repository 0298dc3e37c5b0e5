#include "pipeline/realtime_spooled.h"

#include <algorithm>
#include <filesystem>

#include "fetch/url.h"
#include "lake/layout.h"
#include "pipeline/realtime_run.h"

namespace gateline::pipeline {
namespace {

using realtime::SegmentReader;
using realtime::Tick;

std::string segment_name(const std::string& segment) { return std::filesystem::path{segment}.filename(); }

}  // namespace

std::string spool_folder(const lake::Store& store, const FeedConfig& feed) {
  if (feed.realtime.spool.empty() && store.is_local()) return store.locate(lake::feed_folder("_spool/", feed.id));
  // Several lakes may share the folder.
  const std::string lake =
      store.is_local() ? std::filesystem::absolute(store.locate("")).lexically_normal().string() : store.locate("");
  const std::string root = feed.realtime.spool.empty() ? "gateline-spool" : feed.realtime.spool;
  return lake::feed_folder(formatted("{}/{:016x}/", root, hash_bytes(lake)), feed.id);
}

std::int64_t SpooledFeed::every() const {
  return std::chrono::microseconds{config.every.value_or(kRealtimeEvery)}.count();
}

Result<> SpooledFeed::open() {
  // First, so that the state is read after the last poller's last commit.
  GL_TRY(spool_.claim());
  const Result<RealtimeState> state = RealtimeState::peek(store_, config.id);
  // Snapshots cannot be fetched later, so a lake that is out of reach does not stop the polling.
  if (!state && state.error().blame != Blame::outside) return std::unexpected(state.error());
  if (state) {
    due_ = state->polled.due;
    digest_ = state->polled.digest;
  }
  Tick tick;
  Buffer<char> body;
  for (const std::string& segment : spool_.seal()) {
    for (SegmentReader reader = GL_TRY(SegmentReader::open(segment)); GL_TRY(reader.next(tick, body));) {
      due_ = std::max(due_, tick.due);
      if (tick.status == Tick::Status::fetched) digest_ = hash_bytes(view(body));
    }
  }
  return {};
}

Result<> SpooledFeed::record(Tick tick, std::string_view body) {
  const std::int64_t missed = due_ == Instant{} ? 0 : (tick.due.micros - due_.micros - 1) / every();
  if (missed > 0) {
    const Instant last{tick.due.micros - every()};
    GL_TRY(spool_.append({.status = Tick::Status::missed,
                          .due = last,
                          .started = last,
                          .ended = last,
                          .count = missed,
                          .every = every(),
                          .error_class = has_recorded_ ? "overrun" : "not_running",
                          .error = has_recorded_ ? "the tick before it was still under way, or the machine had stalled"
                                                 : "gateline was not running"},
                         ""));
    due_ = last;
  }
  const std::uint64_t digest = tick.status == Tick::Status::fetched ? hash_bytes(body) : digest_;
  if (tick.status == Tick::Status::fetched && digest == digest_) tick.status = Tick::Status::unchanged;
  GL_TRY(spool_.append(tick, tick.status == Tick::Status::fetched ? body : ""));
  if (tick.due != Instant{}) due_ = tick.due;
  digest_ = digest;
  has_recorded_ = true;
  return {};
}

struct SpooledFeed::Turn {
  SpooledFeed* feed;
  std::vector<std::string> segments;
  std::uint64_t bytes = 0;
  Timetables* timetables = nullptr;
  Peers peers;
};

void SpooledFeed::commit(std::span<SpooledFeed* const> feeds, const std::vector<std::string>& peers,
                         const RunListener& listener) {
  Timetables timetables{feeds[0]->store_, feeds[0]->config.schedule};
  std::vector<Turn> turns;
  for (SpooledFeed* feed : feeds) {
    Turn turn{feed, feed->spool_.seal(), 0, &timetables, {peers}};
    std::error_code ignored;
    for (const std::string& segment : turn.segments) turn.bytes += std::filesystem::file_size(segment, ignored);
    if (!turn.segments.empty()) turns.push_back(std::move(turn));
  }
  // A later feed reads the snapshots of the earlier ones again, so the small go first.
  std::ranges::stable_sort(turns, {}, &Turn::bytes);
  for (auto turn = turns.begin(); turn != turns.end(); ++turn) {
    for (auto later = turn + 1; later != turns.end(); ++later) turn->peers.following.push_back(later->feed->config.id);
    if (const Result<> done = turn->feed->commit(*turn, listener); !done)
      listener.result({.feed_id = turn->feed->config.id, .error = done.error()}, {});
  }
}

Result<> SpooledFeed::commit(Turn& turn, const RunListener& listener) {
  std::optional<lake::FeedLog> log = GL_TRY(lake::FeedLog::open(store_, config.id));
  // The state names the last segment that went in, so a crash before its removal does not bring its ticks in twice.
  const auto remove_committed = [&]() -> Result<bool> {
    const std::string last = GL_TRY(RealtimeState::of(config.id, log->state())).polled.segment;
    const auto done = std::ranges::find(turn.segments, last, segment_name);
    if (done == turn.segments.end()) return false;
    GL_TRY(spool_.remove(*done));
    turn.segments.erase(done);
    return true;
  };
  GL_TRY(remove_committed());

  std::optional<RecordsIngested> sum;
  for (bool goes_on = true; goes_on && !turn.segments.empty(); goes_on = GL_TRY(remove_committed())) {
    SegmentReader reader = GL_TRY(SegmentReader::open(turn.segments.front()));
    const auto next = [&](Arrival& arrival) {
      arrival.is_fetch_time = true;
      return reader.next(arrival.tick, arrival.snapshot.bytes);
    };
    const Origin origin{.url = fetch::public_url(config.source.place), .started = Instant::now()};
    if (!sum) sum = RecordsIngested{.summary = {.status = Status::unchanged}};
    sum->absorb(GL_TRY(commit_realtime(
        *log, {config, *turn.timetables, next, "", &origin, segment_name(turn.segments.front()), turn.peers})));
  }
  // The listener may want the lock.
  log.reset();
  if (!sum) return {};
  sum->summary.details.emplace_back("snapshots", describe_ticks(sum->summary));
  listener.result(sum->summary, sum->notices);
  return {};
}

}  // namespace gateline::pipeline
