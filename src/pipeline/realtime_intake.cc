#include "pipeline/realtime_intake.h"

#include "base/parallel.h"
#include "pipeline/config.h"

namespace gateline::pipeline {
namespace {

constexpr std::size_t kBatchBytes = 1 << 20;
constexpr std::size_t kBatchArrivals = 256;

struct Batch {
  std::vector<std::unique_ptr<Arrival>> arrivals;
  realtime::Frame frame;
  Buffer<char> compressed;
  realtime::Harvest harvest;
};

class Batcher {
 public:
  Batcher(const Intake& intake, const NextArrival& next)
      : intake_(intake), next_(next), stored_(intake.log.store(), intake.log.feed_id()) {}

  Result<bool> fill(Batch& batch) {
    // The arrivals that were here before lend their memory to the next.
    std::size_t count = 0;
    std::optional<Date> partition;
    for (std::size_t bytes = 0; bytes < most_bytes_ && count < kBatchArrivals; has_waiting_ = false) {
      if (!has_waiting_ && !GL_TRY(read())) break;
      if (count > 0 && realtime::hour_of(waiting_->packed.at) != realtime::hour_of(batch.arrivals[0]->packed.at)) break;
      if (waiting_->is_new && partition.value_or(waiting_->snapshot_time.date()) != waiting_->snapshot_time.date())
        break;
      if (waiting_->is_new) partition = waiting_->snapshot_time.date();
      if (waiting_->has_snapshot()) bytes += waiting_->snapshot.size();
      if (count == batch.arrivals.size()) batch.arrivals.push_back(std::make_unique<Arrival>());
      std::swap(batch.arrivals[count++], waiting_);
    }
    batch.arrivals.resize(count);
    return count > 0;
  }

 private:
  Result<bool> read() {
    Arrival& arrival = *waiting_;
    arrival.snapshot.bytes.clear();
    if (has_ended_ || !GL_TRY(next_(arrival))) {
      has_ended_ = true;
      return false;
    }
    has_waiting_ = true;
    arrival.packed = {.at = arrival.tick.started, .is_fetch_time = arrival.is_fetch_time};
    arrival.is_new = arrival.is_new_sighting = arrival.needs_archiving = false;
    arrival.stored_in.clear();
    if (arrival.has_snapshot()) GL_TRY(identify(arrival));
    return true;
  }

  Result<> identify(Arrival& arrival) {
    realtime::Packed& packed = arrival.packed;
    packed.digest = hash_bytes(view(arrival.snapshot.bytes));
    arrival.snapshot.split();
    std::optional<Instant> stated = arrival.snapshot.stated_time();
    // A clock that is wrong must not open a partition in the future.
    if (stated && stated->micros > (arrival.is_fetch_time ? packed.at : Instant::now()).micros + realtime::kHourMicros)
      stated.reset();
    arrival.snapshot_time = stated.value_or(packed.at);
    arrival.day = stated || arrival.is_fetch_time ? std::optional{arrival.snapshot_time.date()} : std::nullopt;

    const std::uint64_t sighting = mix(packed.digest + packed.at.micros);
    if (arrival.is_fetch_time) arrival.is_new_sighting = GL_TRY(intake_.digests.insert(arrival.day, sighting));
    // Without a time of its own, the same content at another time is another observation.
    const bool is_dated_by_fetch = !stated && arrival.is_fetch_time;
    arrival.is_new =
        is_dated_by_fetch ? arrival.is_new_sighting : GL_TRY(intake_.digests.insert(arrival.day, packed.digest));

    const auto is_same = [&](const realtime::Packed& entry) { return entry.digest == packed.digest; };
    if (arrival.is_new && !intake_.is_polled) {
      if (const auto found = GL_TRY(stored_.nearest(packed.at, packed.at, packed.at, is_same)))
        arrival.stored_in = found->pack->key();
    }
    arrival.needs_archiving = intake_.is_polled || (arrival.is_new && arrival.stored_in.empty());
    return {};
  }

  const Intake& intake_;
  const NextArrival& next_;
  StoredPacks stored_;
  std::size_t most_bytes_ = block_bytes(kBatchBytes);
  std::unique_ptr<Arrival> waiting_ = std::make_unique<Arrival>();
  bool has_waiting_ = false, has_ended_ = false;
};

Result<> transform(const Intake& intake, Batch& batch) {
  for (realtime::Rows& rows : batch.harvest.rows) rows.clear();
  batch.harvest.texts.clear();
  const realtime::DaysAround days = [&](Instant instant, realtime::Schedule::Needs needs) {
    return intake.timetables.around(instant, needs);
  };
  for (const std::unique_ptr<Arrival>& arrival : batch.arrivals) {
    if (!arrival->has_snapshot()) continue;
    realtime::Packed& packed = arrival->packed;
    packed.name(view(arrival->snapshot.bytes));
    arrival->id = packed.id();
    const realtime::Stamp stamp{intake.run_id, arrival->id, arrival->snapshot_time,
                                arrival->is_fetch_time ? std::optional{packed.at} : std::nullopt};
    arrival->verdict = arrival->is_new
                           ? GL_TRY(realtime::judge(arrival->snapshot, stamp, intake.policy, days, batch.harvest))
                           : realtime::count_entities(arrival->snapshot);
    packed.kinds = arrival->verdict.kinds;
    if (arrival->needs_archiving) batch.frame.add(packed, view(arrival->snapshot.bytes));
  }
  batch.frame.finish(batch.compressed);
  return {};
}

}  // namespace

Result<> Intake::run(const NextArrival& next, const std::function<Result<>(const Intaken&)>& take) const {
  std::vector<Batch> batches(thread_count() + 1);
  Batcher batcher{*this, next};
  return Pipeline{batches.size(), [&](std::size_t slot) { return batcher.fill(batches[slot]); },
                  [&](std::size_t slot) { return transform(*this, batches[slot]); },
                  [&](std::size_t slot) {
                    Batch& batch = batches[slot];
                    return take({batch.arrivals, view(batch.compressed), batch.harvest});
                  }}
      .run();
}

}  // namespace gateline::pipeline
