#include "quality/findings.h"

#include <tuple>

#include "base/result.h"

namespace gateline {
namespace {

constexpr std::size_t kSampleRowBytes = 500;

Cost cost_of(const Rule& rule, const Where& where) {
  if (where.cost) return *where.cost;
  if (rule.cost.loss != Loss::by_field) return rule.cost;
  GL_ASSERT(where.position.slot != kNone);
  return Cost::of(where.table->fields[where.position.slot].harm);
}

}  // namespace

Value to_value(std::string_view value) { return to_utf8(value); }
Value to_value(ServiceTime value) { return value.text(); }
Value to_value(Date value) { return value.compact(); }

Findings::Bucket& Findings::bucket_for(const Rule& rule, const Table* table, Tier tier) {
  const auto fits = [&](const Bucket& bucket) {
    return bucket.notice.rule == &rule && bucket.notice.table == table && bucket.declared_tier == tier;
  };
  if (last_bucket_ < buckets_.size() && fits(buckets_[last_bucket_])) return buckets_[last_bucket_];
  last_bucket_ = std::ranges::find_if(buckets_, fits) - buckets_.begin();
  if (last_bucket_ == buckets_.size()) {
    Bucket& bucket = buckets_.emplace_back(Notice{.rule = &rule, .table = table, .tier = tier}, tier);
    if (const Policy::Override* changed = policy_->find(rule)) {
      bucket.notice.waiver = changed->waiver;
      bucket.notice.tier = policy_->tier(rule, tier);
      bucket.lenient = bucket.notice.tier == Tier::p2;
    }
  }
  return buckets_[last_bucket_];
}

Findings::Bucket* Findings::count(const Rule& rule, const Where& where) {
  const Cost cost = cost_of(rule, where);
  Bucket& bucket = bucket_for(rule, where.table, cost.tier);
  ++bucket.notice.total;
  if (cost.loss != Loss::nothing) lose(bucket, cost.loss, where);
  return where.line <= bucket.last_line ? &bucket : nullptr;
}

void Findings::lose(const Bucket& bucket, Loss loss, const Where& where) {
  const Rule& rule = *bucket.notice.rule;
  // No config can publish a value that has no type, a repeated key or a dangling reference.
  if (where.position.batch == nullptr || (bucket.lenient && rule.cost.loss != Loss::by_field)) return;
  faults_.push_back({where.position, &rule, {bucket.notice.tier, loss}, std::string{where.note}});
  if (where.second_slot != kNone) {
    faults_.push_back(Fault{faults_.back()});
    faults_.back().position.slot = where.second_slot;
  }
}

void Findings::add_unsampled(const Rule& rule, const Table& table, std::uint64_t findings) {
  if (findings > 0) bucket_for(rule, &table, rule.cost.tier).notice.total += findings;
}

void Findings::also_lose(const Rule& rule, const Where& where) {
  const Cost cost = cost_of(rule, where);
  lose(bucket_for(rule, where.table, cost.tier), cost.loss, where);
}

bool Findings::has_tier(Tier tier) const {
  return std::ranges::any_of(buckets_, [&](const Bucket& b) { return b.notice.tier == tier && b.notice.total > 0; });
}

void Findings::keep(Bucket& bucket, const Where& where, std::initializer_list<Value> values) {
  Sample& sample = bucket.notice.samples.emplace_back(where.line, values);
  sample.file = to_utf8(where.table != nullptr ? where.table->file : where.file);
  sample.note = to_utf8(where.note);
  sample.place = where.place;
  if (const auto [batch, row, slot] = where.position; batch != nullptr) {
    sample.row = to_utf8(batch->rows.raw(row).substr(0, kSampleRowBytes));
    if (slot != kNone) {
      sample.field = batch->layout->name(slot);
      if (const int source = batch->layout->sources[slot]; source != kNone) sample.column = source;
      sample.value = to_utf8(batch->text(row, slot).substr(0, kSampleRowBytes));
    }
  }
  if (bucket.notice.samples.size() >= 2 * Notice::kMostSamples) thin_out(bucket);
}

void Findings::thin_out(Bucket& bucket) {
  std::vector<Sample>& samples = bucket.notice.samples;
  std::ranges::stable_sort(samples, [](const Sample& a, const Sample& b) {
    return std::tie(a.line, a.values, a.note) < std::tie(b.line, b.values, b.note);
  });
  if (samples.size() < Notice::kMostSamples) return;
  samples.resize(Notice::kMostSamples);
  bucket.last_line = samples.back().line;
}

void Findings::absorb(Findings&& other) {
  for (Bucket& theirs : other.buckets_) {
    Notice& ours = bucket_for(*theirs.notice.rule, theirs.notice.table, theirs.declared_tier).notice;
    ours.total += theirs.notice.total;
    std::ranges::move(theirs.notice.samples, std::back_inserter(ours.samples));
  }
  std::ranges::move(other.faults_, std::back_inserter(faults_));
  std::ranges::move(other.not_run_, std::back_inserter(not_run_));
  other = Findings{*policy_};
}

std::vector<Notice> Findings::take_notices() {
  const auto order = [](const Bucket& bucket) {
    const Notice& notice = bucket.notice;
    return std::tuple{notice.tier, notice.rule->code, notice.table != nullptr ? notice.table->name : ""};
  };
  std::vector<Bucket> buckets = std::exchange(buckets_, {});
  std::ranges::sort(buckets, {}, order);
  // A config may have brought two tiers of a rule together.
  std::vector<Notice> notices;
  for (auto at = buckets.begin(); at != buckets.end();) {
    Bucket& first = *at;
    for (++at; at != buckets.end() && order(*at) == order(first); ++at) {
      first.notice.total += at->notice.total;
      std::ranges::move(at->notice.samples, std::back_inserter(first.notice.samples));
    }
    thin_out(first);
    notices.push_back(std::move(first.notice));
  }
  return notices;
}

std::vector<NotRun> Findings::take_not_run() {
  const auto order = [](const NotRun& skipped) { return std::tie(skipped.rule->code, skipped.reason); };
  std::ranges::sort(not_run_, {}, order);
  not_run_.erase(std::ranges::unique(not_run_, {}, order).begin(), not_run_.end());
  return std::exchange(not_run_, {});
}

}  // namespace gateline
