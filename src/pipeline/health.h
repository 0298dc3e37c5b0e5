#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "lake/commit.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

/// What some runs came to.
struct Counts {
  /// Where records went. `blocked` is for the sound records of a run that was blocked.
  enum class Fate : std::uint8_t { valid, quarantined, duplicate, blocked };
  static constexpr std::size_t kStatuses = 4, kFates = 4, kTiers = 3, kDomains = 4;

  /// In the order in which they are stored: runs by status, records by fate, findings by tier and then domain.
  std::array<std::uint64_t, kStatuses + kFates + kTiers * kDomains> values{};

  static constexpr std::size_t place(Status status) { return std::to_underlying(status); }
  static constexpr std::size_t place(Fate fate) { return kStatuses + std::to_underlying(fate); }
  static constexpr std::size_t place(Tier tier, Domain domain) {
    return kStatuses + kFates + kDomains * std::to_underlying(tier) + std::to_underlying(domain);
  }
  auto& operator[](this auto& self, auto... what) { return self.values[place(what...)]; }

  Counts& operator+=(const Counts& other);
  /// Counts a run with its records.
  void add(Status status, const Tally& tally);

  [[nodiscard]] std::uint64_t findings(Tier tier) const;
  /// Those that were not duplicates.
  [[nodiscard]] std::uint64_t new_records() const;
  /// Of the new records, if there were any.
  [[nodiscard]] std::optional<double> quarantine_rate() const;
};

inline constexpr std::array kStatuses{Status::published, Status::unchanged, Status::blocked, Status::failed};

struct GoodVersion {
  std::string id;
  Date feed_date;
  /// The last day with service.
  std::optional<Date> service_end;
};

/// What one run tells of its feed's health.
struct RunFacts {
  /// The requests that failed after the last that was answered. A commit of polled ticks can hold both.
  struct Outage {
    Instant since;
    std::uint64_t requests = 0;
    std::string error;
  };

  Instant started;
  /// When the last request that was answered began, which for polled ticks may be long before their commit.
  std::optional<Instant> answered;
  std::optional<Outage> outage;
  Status status = Status::failed;
  /// False for a replay, or other work on what the lake holds.
  bool is_intake = true;
  /// Whether `run` brought its input, and not `ingest`.
  bool is_fetched = false;
  /// Whether it had realtime positions or trip updates.
  bool has_vehicles = false;
  std::string raw_path;
  /// Why it failed, or the rules that blocked it.
  std::string error;
  /// Whether the fault is the input's. With no raw_path, the source still offers an input that was refused before.
  bool is_refusal = false;
  Counts counts;
  /// The timetable that it published.
  std::optional<GoodVersion> version;
};

/// What a feed's runs have come to. Every commit carries it as a mark, so reading it costs the same however long the
/// feed's history is. It does not grow.
struct Health {
  static constexpr std::string_view kMark = "health";
  static constexpr std::int32_t kDays = 30;

  /// The runs since the last that succeeded.
  struct Failure {
    Instant since;
    std::uint64_t runs = 0;
    /// Of the last of them.
    std::string reason;
    /// The last input that they had.
    std::string raw_path;
  };

  /// gtfs, gtfs-rt or a contract; empty until a run has read something.
  std::string kind;
  /// As in RunFacts: of the last run, and of any.
  bool is_fetched = false, has_vehicles = false;
  std::optional<Instant> first_run, last_run, last_success, last_new_data;
  /// When the polls began to fail that ended the last run, if they were too few for a failure.
  std::optional<Instant> faltering_since;
  std::optional<Failure> failure;
  /// The failure as it stood when an input was last refused. It outlives the success of other inputs.
  std::optional<Failure> refusal;
  /// The one with the greatest feed_date.
  std::optional<GoodVersion> version;
  Counts total, last_published;
  /// The last input that was judged, while that is a blocked one.
  std::optional<Counts> last_blocked;
  /// By the day in UTC, for kDays up to the last run.
  std::map<Date, Counts> days;

  /// As of an entry. If that has no mark, as in a lake of version 0.1, it is worked out from the commits before it.
  static Result<Health> of(lake::Store& store, std::string_view feed_id, const lake::Entry& last);
  static Result<Health> of(const lake::FeedLog& log);
  void note(const RunFacts& run);

  /// Nothing if the mark is empty or damaged.
  static std::optional<Health> from_mark(std::string_view json);
  [[nodiscard]] std::string mark() const;
};

/// For a commit that rewrites outcomes or notices, from which a feed without the mark would be worked out.
Result<> keep_health(const lake::FeedLog& log, lake::Transaction& transaction);

/// Whether an input is in the feed's own archive.
bool is_replay(std::string_view feed_id, std::string_view input);
/// Empty if the entry has no such mark.
inline std::string_view mark_in(const lake::Entry& entry, std::string_view name) {
  const auto found = entry.marks.find(name);
  return found == entry.marks.end() ? std::string_view{} : found->second;
}
/// Health::kind, from a commit's state.
std::string kind_in(std::string_view state);
/// The commit that published the timetable with the greatest feed_date, from a commit's state; or 0.
std::uint64_t latest_version_commit(std::string_view state);

}  // namespace gateline::pipeline
