#include "pipeline/realtime_run.h"

#include <algorithm>

#include "base/text.h"
#include "lake/layout.h"
#include "pipeline/attempt.h"
#include "pipeline/realtime_publisher.h"
#include "pipeline/realtime_sequence.h"

namespace gateline::pipeline {
namespace {

using realtime::Findings;
using realtime::Tick;

constexpr std::array<std::string_view, 4> kTickNames{"fetched", "unchanged", "failed", "missed"};
/// A longer outage has one row for all its earlier ticks.
constexpr std::int64_t kMostMissedRows = 5000;

RealtimeState with_settings(RealtimeState state, const FeedConfig& feed) {
  state.schedule = feed.schedule;
  state.paired_with = feed.realtime.paired_with;
  return state;
}

class RealtimeRun : Attempt {
 public:
  RealtimeRun(lake::FeedLog& log, const RealtimeBatch& batch, RealtimeState state)
      : Attempt(log, batch.input, batch.origin),
        batch_(batch),
        policy_(batch.feed.policy),
        is_polled_(!batch.segment.empty()),
        state_(with_settings(std::move(state), batch.feed)),
        digests_(log),
        sequence_(log, policy_, state_.past, is_polled_),
        companions_(log, state_, batch.peers) {}

  RecordsIngested run() && {
    is_fetched_ = is_polled_;
    const std::string state_before = log_.state().empty() ? state_.json() : log_.state();
    const Result<> attempted = attempt();
    if (!attempted) {
      // The ticks will be offered again, and are to be on record once.
      outcomes_.clear();
      result_ = {};
    }
    conclude(attempted, state_before);
    if (attempted) {
      summary_.raw_path = raw_path_;
      // A file that could not be read is an error for whoever named it, even though the others went in.
      if (!is_polled_) summary_.error = failure_;
    }
    result_.summary = std::move(summary_);
    return std::move(result_);
  }

 private:
  /// The files of the run, which go with its transaction.
  struct Files {
    PackFiles packs;
    RealtimePublisher publisher;
  };

  Result<> attempt() {
    step_ = "parse";
    lake::Transaction transaction{log_};
    Files files{{log_, transaction}, {transaction, run_, policy_, digests_}};
    const Intake intake{log_, run_.id, policy_, batch_.timetables, digests_, is_polled_};
    GL_TRY(intake.run(batch_.next, [&](const Intaken& taken) { return take(taken, files); }));
    const Instant judged = Instant::now();
    step_ = "publish";
    GL_TRY(files.packs.close());
    GL_TRY(files.publisher.close());
    raw_path_ = files.packs.key();
    GL_TRY(sum_up(files.publisher));
    check_breaker(files.publisher.lost_snapshots());
    const std::vector<Notice> by_hour = decide();

    state_.polled.is_stuck |= is_polled_ && summary_.status == Status::blocked;
    if (is_polled_) state_.polled.segment = batch_.segment;
    if (summary_.status == Status::blocked) {
      transaction.discard(lake::kValid);
    } else {
      state_.polled.is_stuck &= !has_last_polled_;
      GL_TRY(digests_.stage(transaction));
      state_.past = GL_TRY(sequence_.finish(transaction));
      result_.added = summary_.tally.valid;
      result_.folder = log_.store().locate(formatted("{}realtime/", lake::kValid));
    }
    if (summary_.status != Status::failed) note_steps(result_.notices, judged, judged);
    return commit(transaction, by_hour, result_.not_run, state_.json());
  }

  Result<> take(const Intaken& taken, Files& files) {
    std::vector<realtime::Packed> entries;
    for (const auto& arrival : taken.arrivals) {
      if (arrival->needs_archiving) entries.push_back(arrival->packed);
    }
    if (!entries.empty()) GL_TRY(files.packs.add(taken.frame, entries));
    Findings& out = hours_[realtime::hour_of(taken.arrivals[0]->packed.at)];
    out.absorb(taken.harvest.findings);
    for (const auto& arrival : taken.arrivals) {
      const std::string raw_path = arrival->needs_archiving ? files.packs.key() : arrival->stored_in;
      note_tick(*arrival, raw_path);
      if (arrival->has_snapshot()) {
        GL_TRY(take_snapshot(*arrival, raw_path, files.publisher, taken.harvest, out));
      } else if (arrival->tick.status == Tick::Status::unchanged) {
        ++(state_.polled.is_stuck ? refused_again_ : sound_);
        const std::string id = arrival->tick.started.compact();
        out.snapshot_id = id;
        if (!state_.polled.is_stuck) sequence_.check_unchanged(arrival->tick.started, out);
      }
      if (is_polled_) note_polled(*arrival);
    }
    files.publisher.write(taken.harvest);
    return {};
  }

  Result<> take_snapshot(Arrival& arrival, std::string_view raw_path, RealtimePublisher& publisher,
                         realtime::Harvest& harvest, Findings& out) {
    const realtime::Snapshot& snapshot = arrival.snapshot;
    realtime::Verdict& verdict = arrival.verdict;
    const Instant at = arrival.packed.at;
    out.snapshot_id = arrival.id;
    has_last_polled_ |= !is_polled_ && snapshot.fault.empty() && arrival.packed.digest == state_.polled.digest;
    if (snapshot.fault.empty() && (arrival.is_new || is_polled_))
      sequence_.check(at, snapshot, verdict.kinds, is_polled_ ? at.micros - state_.polled.answered.micros : 0, out);
    if (!arrival.is_new) {
      ++(snapshot.fault.empty() ? sound_ : refused_again_);
      publisher.add_known(arrival);
      out.part = realtime::kMessage;
      out.entity_id = {};
      if (arrival.is_new_sighting && snapshot.stated_time())
        realtime::check_age(*snapshot.header.timestamp, at, policy_, out);
      return {};
    }

    ++new_;
    const std::vector<bool> repeats = GL_TRY(sequence_.find_repeats(verdict.positions));
    GL_TRY(publisher.add_new(arrival, repeats, raw_path, harvest));
    if (!snapshot.fault.empty()) {
      ++undecodable_;
      return {};
    }
    if (snapshot.entities.size() == verdict.not_decoded || std::ranges::contains(repeats, true)) ++sound_;
    not_decoded_ += verdict.not_decoded;
    if (verdict.kinds.lone_side() != realtime::kMessage) state_.offers.add(verdict.kinds.lone_side());
    if (verdict.kinds.has(realtime::kAlerts)) state_.offers.add(realtime::kAlerts);
    if (verdict.days.current() == nullptr)
      skip(realtime::kTimetableRules, batch_.timetables.why_none(arrival.snapshot_time));
    if (!arrival.is_fetch_time)
      skip(realtime::kClockRules,
           "the files' names do not say when they were fetched; --use-mtime goes by when they were saved");
    return companions_.check(at, verdict, arrival.snapshot_time, out);
  }

  void note_polled(const Arrival& arrival) {
    RealtimeState::Polled& polled = state_.polled;
    polled.due = arrival.tick.due;
    if (arrival.tick.status <= Tick::Status::unchanged) polled.answered = arrival.tick.started;
    if (!arrival.has_snapshot()) return;
    polled.digest = arrival.packed.digest;
    polled.is_stuck = !arrival.snapshot.fault.empty();
  }

  void note_tick(const Arrival& arrival, const std::string& raw_path) {
    const Tick& tick = arrival.tick;
    const bool is_again = arrival.has_snapshot() && !arrival.is_new && !is_polled_;
    const std::size_t status = std::to_underlying(is_again ? Tick::Status::unchanged : tick.status);
    ticks_[status] += tick.count;
    if (tick.status == Tick::Status::failed)
      failure_ = Error{tick.error_class == "too_large" ? Blame::data : Blame::outside, tick.error};
    lake::Outcome outcome{.step = "fetch",
                          .status = kTickNames[status],
                          .success = tick.status <= Tick::Status::unchanged,
                          .error_class = tick.error_class,
                          .error = tick.error,
                          .started = tick.started,
                          .ended = tick.ended,
                          .http_status = tick.http_status,
                          .raw_path = raw_path,
                          .sha256 = std::string{arrival.has_snapshot() ? arrival.packed.sha() : ""},
                          .source_url = arrival.source};
    if (tick.status == Tick::Status::missed) return note_missed(tick, outcome);
    // What comes from the feed's own archive is on record as fetched already.
    if (is_intake_) outcomes_.push_back(outcome);
    if (!arrival.has_snapshot() || arrival.snapshot.fault.empty()) return;
    outcome.step = "parse";
    outcome.status = "failed";
    outcome.success = false;
    outcome.error_class = "undecodable";
    outcome.error = arrival.snapshot.fault;
    outcomes_.push_back(std::move(outcome));
  }

  void note_missed(const Tick& tick, lake::Outcome& outcome) {
    const auto due = [&](std::int64_t before) { return Instant{tick.due.micros - before * tick.every}; };
    if (tick.count > kMostMissedRows) {
      outcome.started = due(tick.count - 1);
      outcome.ended = due(kMostMissedRows);
      outcomes_.push_back(outcome);
      outcomes_.back().total = tick.count - kMostMissedRows;
    }
    for (std::int64_t before = std::min(tick.count, kMostMissedRows) - 1; before >= 0; --before) {
      outcome.started = outcome.ended = due(before);
      outcomes_.push_back(outcome);
    }
  }

  void skip(std::span<const realtime::Code> codes, const std::string& reason) {
    if (reason.empty() || std::ranges::contains(result_.not_run, &codes.front().rule(), &NotRun::rule)) return;
    for (const realtime::Code code : codes) result_.not_run.push_back({&code.rule(), reason});
  }

  Result<> sum_up(const RealtimePublisher& publisher) {
    for (std::size_t part = 0; const Tally& tally : publisher.tallies()) {
      const std::string_view name = realtime::table_of(part++).name;
      if (!tally.balances())
        return fail(Blame::data, "the entities of {} do not add up, which is a bug in gateline", name);
      if (tally.total + tally.cells > 0) summary_.tables.emplace_back(name, tally);
      summary_.tally += tally;
    }
    for (std::size_t status = 0; status < ticks_.size(); ++status)
      summary_.counts.emplace_back(kTickNames[status], ticks_[status]);
    summary_.counts.emplace_back("undecodable", undecodable_);
    summary_.counts.emplace_back("not_decoded", not_decoded_);
    skip(realtime::kPairRules, companions_.why_unpaired());
    return {};
  }

  [[nodiscard]] bool has_sound() const { return summary_.tally.valid > 0 || sound_ > 0; }

  /// The rate is of entities: the snapshots around one that was cut short are none the worse for it.
  void check_breaker(std::uint64_t lost_snapshots) {
    const Tally& tally = summary_.tally;
    const std::uint64_t bad = tally.quarantined - lost_snapshots;
    // An empty or unchanged snapshot has no new entities, and yet shows that the feed is sound.
    const bool is_rate_high =
        policy_.trips_breaker(bad, bad + std::max<std::uint64_t>(tally.valid, has_sound() ? 1 : 0));
    if (!is_rate_high && (has_sound() || refused_again_ + undecodable_ == 0)) return;
    Findings& out = hours_.rbegin()->second;
    out.part = realtime::kMessage;
    out.snapshot_id = out.entity_id = {};
    out.add("realtime_circuit_breaker", "{}",
            is_rate_high       ? formatted("{} of {} new entities are bad", grouped(bad), grouped(bad + tally.valid))
            : undecodable_ > 0 ? "no snapshot can be decoded"
                               : "it still has what was refused before");
  }

  /// Sets the status, and returns the notices of each hour.
  std::vector<Notice> decide() {
    std::vector<Notice> by_hour;
    Findings all;
    for (auto& [hour, findings] : hours_) {
      by_hour.append_range(findings.notices(policy_));
      notice_times_.resize(by_hour.size(), hour);
      all.absorb(findings);
    }
    result_.notices = all.notices(policy_);

    const bool is_blocked = std::ranges::contains(by_hour, Tier::p0, &Notice::tier);
    summary_.published_blocked = is_blocked && batch_.feed.publish_blocked && has_sound();
    if (is_blocked && !summary_.published_blocked) {
      summary_.status = Status::blocked;
    } else if (new_ == 0 && sound_ + refused_again_ == 0 && failure_) {
      summary_.error = failure_;
    } else {
      summary_.status = new_ > 0 ? Status::published : Status::unchanged;
      // Ticks that were only missed say nothing of the source.
      is_intake_ &= new_ + sound_ + refused_again_ > 0;
    }
    return by_hour;
  }

  const RealtimeBatch& batch_;
  const Policy& policy_;
  bool is_polled_;
  /// Whether the saved files include the poller's last snapshot, which is no longer refused once they are published.
  bool has_last_polled_ = false;
  RealtimeState state_;
  Digests digests_;
  Sequence sequence_;
  Companions companions_;
  std::map<Instant, Findings> hours_;
  RecordsIngested result_;
  std::string raw_path_;
  /// The last tick that failed.
  std::optional<Error> failure_;
  std::array<std::uint64_t, kTickNames.size()> ticks_{};
  /// Snapshots that are new, those of them that are undecodable, sightings that are sound without adding a row, and
  /// sightings of what was refused before.
  std::uint64_t new_ = 0, undecodable_ = 0, sound_ = 0, refused_again_ = 0;
  std::uint64_t not_decoded_ = 0;
};

}  // namespace

Result<RecordsIngested> commit_realtime(lake::FeedLog& log, const RealtimeBatch& batch) {
  return RealtimeRun{log, batch, GL_TRY(RealtimeState::of(log.feed_id(), log.state()))}.run();
}

std::string describe_ticks(const Summary& summary) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : summary.counts) {
    if (count > 0 && (std::ranges::contains(kTickNames, name) || name == "undecodable"))
      parts.push_back(formatted("{} {}", grouped(count), name));
  }
  return join(parts, ", ");
}

}  // namespace gateline::pipeline
