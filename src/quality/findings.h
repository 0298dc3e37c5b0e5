#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "quality/notice.h"
#include "quality/policy.h"
#include "table/row.h"

namespace gateline {

/// What a finding is about. Made from `row.at("field")` or `row.at()` where the row is at hand, since only such a
/// finding can set anything aside or show the offending line.
struct Where {
  Position position;
  const Table* table = nullptr;
  std::uint32_t line = 0;
  /// A second cell that goes if the first does, as a longitude with its latitude.
  int second_slot = kNone;
  std::optional<Cost> cost;
  std::optional<LatLon> place;
  std::string_view note;
  std::string_view file;

  /// The feed as a whole.
  Where() = default;
  Where(Position at)  // NOLINT(google-explicit-constructor)
      : position(at), table(&at.batch->table()), line(at.batch->line(at.row)) {}
  /// A whole file, or a line of it that is no longer in memory.
  explicit Where(const Table& in, std::uint32_t on_line = 0) : table(&in), line(on_line) {}

  /// Replaces the rule's own cost, where the harm depends on the case.
  Where&& costing(Cost value) && { return cost = value, std::move(*this); }
  Where&& near(LatLon value) && { return place = value, std::move(*this); }
  /// A full sentence, shown in place of the rule's summary.
  Where&& noting(std::string_view value) && { return note = value, std::move(*this); }
  /// Names a file that is no table.
  Where&& in_file(std::string_view value) && { return file = value, std::move(*this); }
};

/// A finding that sets something aside, for the gate to act on.
struct Fault {
  Position position;
  const Rule* rule;
  Cost cost;
  std::string note;
};

/// Sample values in the canonical validator's spelling: times as HH:MM:SS and dates as YYYYMMDD.
inline Value to_value(std::nullopt_t /*none*/) { return {}; }
inline Value to_value(std::same_as<bool> auto value) { return value; }
template <std::integral T>
  requires(!std::same_as<T, bool>)
Value to_value(T value) {
  return static_cast<std::int64_t>(value);
}
inline Value to_value(double value) { return value; }
inline Value to_value(LatLon value) { return value; }
Value to_value(std::string_view value);
Value to_value(ServiceTime value);
Value to_value(Date value);
inline Value to_value(std::same_as<Value> auto value) { return value; }
template <class T>
Value to_value(const std::optional<T>& value) {
  return value ? to_value(*value) : Value{};
}

/// Collects findings, for one thread at a time. Every one is counted; only the first by line are kept in full, so
/// a finding on every row costs a few nanoseconds each.
class Findings {
 public:
  explicit Findings(const Policy& policy) : policy_(&policy) {}

  /// Takes one value for each of the rule's sample fields; std::nullopt leaves one out.
  template <const Rule& R, class... Values>
  void add(const Where& where, const Values&... values) {
    static_assert(sizeof...(Values) == (R.sample_fields.empty() ? 0 : std::ranges::count(R.sample_fields, ',') + 1));
    add(R, where, values...);
  }

  /// The same for a rule that is picked at run time.
  template <class... Values>
  void add(const Rule& rule, const Where& where, const Values&... values) {
    if (Bucket* bucket = count(rule, where)) keep(*bucket, where, {to_value(values)...});
  }

  /// Counts findings that set nothing aside and are too many to visit. They give no samples.
  void add_unsampled(const Rule& rule, const Table& table, std::uint64_t findings);
  /// Sets aside one more cell or row, which cannot stay after a finding of this rule but is no finding itself.
  void also_lose(const Rule& rule, const Where& where);
  [[nodiscard]] bool has_tier(Tier tier) const;

  /// The rule's threshold, as the config has it.
  [[nodiscard]] double threshold(const Rule& rule) const { return policy_->threshold(rule); }
  void not_run(const Rule& rule, std::string reason) { not_run_.push_back({&rule, std::move(reason)}); }

  /// The faults since the last call. Their batches must still be in place.
  std::vector<Fault> take_faults() { return std::exchange(faults_, {}); }
  void absorb(Findings&& other);
  /// Gravest first, then by code and table.
  std::vector<Notice> take_notices();
  /// By code.
  std::vector<NotRun> take_not_run();

 private:
  struct Bucket {
    Notice notice;
    Tier declared_tier;
    /// Whether the config has lowered it to a mere record.
    bool lenient = false;
    /// Later lines cannot be among the samples.
    std::uint32_t last_line = std::numeric_limits<std::uint32_t>::max();
  };

  /// Returns the bucket if it wants a sample.
  Bucket* count(const Rule& rule, const Where& where);
  void lose(const Bucket& bucket, Loss loss, const Where& where);
  void keep(Bucket& bucket, const Where& where, std::initializer_list<Value> values);
  Bucket& bucket_for(const Rule& rule, const Table* table, Tier tier);
  static void thin_out(Bucket& bucket);

  const Policy* policy_;
  std::vector<Bucket> buckets_;
  std::size_t last_bucket_ = 0;
  std::vector<Fault> faults_;
  std::vector<NotRun> not_run_;
};

}  // namespace gateline
