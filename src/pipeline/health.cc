#include "pipeline/health.h"

#include <algorithm>

#include "base/text.h"
#include "report/digest.h"

namespace gateline::pipeline {
namespace {

constexpr std::size_t kLongestReason = 300;
/// Polls fail now and then, and the next one mends that.
constexpr std::uint64_t kFailedPollsInOutage = 3;

bool succeeded(const RunFacts& run) { return run.status == Status::published || run.status == Status::unchanged; }

void note_success(Health& health, const RunFacts& run, Instant arrived) {
  health.failure.reset();
  health.faltering_since.reset();
  health.last_blocked.reset();
  health.last_success = arrived;
  if (run.status != Status::published) return;
  health.last_new_data = arrived;
  health.last_published = run.counts;
}

void note_failure(Health& health, const RunFacts& run) {
  const bool has_input = !run.raw_path.empty();
  if (run.is_refusal && !has_input && health.refusal) {
    if (health.failure) {
      health.refusal->since = std::min(health.refusal->since, health.failure->since);
      health.refusal->runs = std::max(health.refusal->runs, health.failure->runs);
    }
    ++health.refusal->runs;
    health.failure = health.refusal;
    return;
  }
  if (!health.failure) {
    const Instant since = run.outage ? run.outage->since : run.started;
    health.failure = Health::Failure{.since = run.answered ? since : health.faltering_since.value_or(since)};
  }
  Health::Failure& failure = *health.failure;
  ++failure.runs;
  failure.reason = printable(run.error, kLongestReason);
  if (run.status == Status::blocked) failure.reason.insert(0, run.error.empty() ? "blocked" : "blocked by ");
  if (!has_input) return;
  failure.raw_path = run.raw_path;
  if (run.is_refusal) health.refusal = failure;
  if (run.status == Status::blocked) health.last_blocked = run.counts;
}

}  // namespace

Counts& Counts::operator+=(const Counts& other) {
  for (std::size_t at = 0; at < values.size(); ++at) values[at] += other.values[at];
  return *this;
}

void Counts::add(Status status, const Tally& tally) {
  ++(*this)[status];
  (*this)[status == Status::blocked ? Fate::blocked : Fate::valid] += tally.valid;
  (*this)[Fate::quarantined] += tally.quarantined;
  (*this)[Fate::duplicate] += tally.duplicate;
}

std::uint64_t Counts::findings(Tier tier) const {
  std::uint64_t sum = 0;
  for (const Domain domain : report::kDomains) sum += (*this)[tier, domain];
  return sum;
}

std::uint64_t Counts::new_records() const {
  return (*this)[Fate::valid] + (*this)[Fate::quarantined] + (*this)[Fate::blocked];
}

std::optional<double> Counts::quarantine_rate() const {
  if (new_records() == 0) return std::nullopt;
  return static_cast<double>((*this)[Fate::quarantined]) / static_cast<double>(new_records());
}

void Health::note(const RunFacts& run) {
  if (run.version && (!version || run.version->feed_date >= version->feed_date)) version = run.version;
  if (!run.is_intake) {
    // A replay that gets the failing input through mends the feed, which is then as fresh as that input.
    if (succeeded(run) && failure && last_run && !run.raw_path.empty() && run.raw_path == failure->raw_path)
      note_success(*this, run, *last_run);
    return;
  }
  is_fetched = run.is_fetched;
  has_vehicles |= run.has_vehicles;
  if (!first_run) first_run = run.started;
  last_run = run.started;
  total += run.counts;
  const Date today = run.started.date();
  days[today] += run.counts;
  days.erase(days.begin(), days.upper_bound(today + -kDays));
  if (!succeeded(run)) return note_failure(*this, run);
  note_success(*this, run, run.answered.value_or(run.started));
  if (!run.outage) return;
  if (run.outage->requests >= kFailedPollsInOutage) {
    failure = Failure{run.outage->since, 1, printable(run.outage->error, kLongestReason)};
  } else {
    faltering_since = run.outage->since;
  }
}

}  // namespace gateline::pipeline
