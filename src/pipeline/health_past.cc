#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "lake/layout.h"
#include "lake/parquet_reader.h"
#include "pipeline/health.h"
#include "report/digest.h"

namespace gateline::pipeline {
namespace {

using lake::Type;
using Row = std::function<void(std::span<const lake::ColumnValues> columns, std::size_t row)>;

/// Works out a feed's health from its commits and their tables, going back no further than it must.
class Past {
 public:
  Past(lake::Store& store, std::string_view feed_id) : store_(store), feed_id_(feed_id) {}

  Result<Health> health(const lake::Entry& last) {
    std::vector<RunFacts> runs;
    std::optional<Date> first_day;
    bool has_success = false, has_new_data = false;
    for (std::uint64_t sequence = last.sequence; sequence > 0; --sequence) {
      const std::optional<lake::Entry> entry = GL_TRY(entry_at(sequence));
      if (!entry) continue;
      const bool is_recent = !first_day || entry->committed_at.date() >= *first_day;
      if (!is_recent && has_new_data) break;
      const auto* status = std::ranges::find(kStatuses, entry->status, [](Status each) { return name_of(each); });
      if (status == kStatuses.end() || (!is_recent && has_success && *status != Status::published && sequence > 1))
        continue;
      const RunFacts& run = runs.emplace_back(GL_TRY(facts_of(*entry, *status)));
      if (!run.is_intake) continue;
      if (!first_day) first_day = run.started.date() + (1 - Health::kDays);
      has_new_data |= run.status == Status::published;
      has_success |= has_new_data || run.status == Status::unchanged;
    }
    Health health{.kind = kind_in(last.state)};
    for (const RunFacts& run : runs | std::views::reverse) health.note(run);
    health.version = GL_TRY(version_at(latest_version_commit(last.state)));
    return health;
  }

 private:
  /// What is damaged is for `audit` to report, and must not hide the rest.
  Result<std::optional<lake::Entry>> entry_at(std::uint64_t sequence) {
    Result<lake::Entry> entry = lake::peek_entry(store_, feed_id_, sequence);
    if (entry) return *std::move(entry);
    if (entry.error().blame == Blame::data) return std::nullopt;
    return std::unexpected(entry.error());
  }

  Result<> read(const lake::Entry& entry, std::string_view root, std::span<const lake::ColumnSpec> columns,
                const Row& visit) {
    for (const lake::CommittedFile& file : entry.files) {
      if (!file.key.starts_with(root)) continue;
      Result<> read = lake::read_parquet(store_, file.key, columns, [&](const lake::ParquetBatch& batch) {
        for (std::size_t row = 0; row < batch.rows; ++row) visit(batch.columns, row);
        return Result<>{};
      });
      if (!read && read.error().blame != Blame::data) return read;
    }
    return {};
  }

  Result<RunFacts> facts_of(const lake::Entry& entry, Status status) {
    static const std::vector<lake::ColumnSpec> outcomes{{"step"},
                                                        {"error"},
                                                        {"source_url"},
                                                        {"raw_path"},
                                                        {"started_at", Type::timestamp},
                                                        {"valid", Type::int64},
                                                        {"quarantined", Type::int64},
                                                        {"duplicate", Type::int64}};
    static const std::vector<lake::ColumnSpec> notices{{"severity_tier"}, {"domain"}, {"total", Type::int64}};
    RunFacts run{.started = entry.committed_at, .status = status};
    Tally tally;
    bool has_fetch = false;
    GL_TRY(read(entry, lake::kOutcomes, outcomes, [&](auto columns, std::size_t row) {
      if (columns[1].defined[row] != 0) run.error = columns[1].texts[row];
      has_fetch |= columns[0].texts[row] == "fetch";
      run.is_intake = has_fetch && !is_replay(feed_id_, columns[2].texts[row]);
      run.raw_path = columns[3].texts[row];
      run.started = std::min(run.started, Instant{columns[4].integers[row]});
      if (columns[0].texts[row] != "validate") return;
      tally.valid += columns[5].integers[row];
      tally.quarantined += columns[6].integers[row];
      tally.duplicate += columns[7].integers[row];
    }));
    run.counts.add(status, tally);
    run.is_refusal = !run.raw_path.empty();
    GL_TRY(read(entry, lake::kNotices, notices, [&](auto columns, std::size_t row) {
      for (const Tier tier : report::kTiers) {
        for (const Domain domain : report::kDomains) {
          if (columns[0].texts[row] == name_of(tier) && columns[1].texts[row] == name_of(domain))
            run.counts[tier, domain] += columns[2].integers[row];
        }
      }
    }));
    return run;
  }

  Result<std::optional<GoodVersion>> version_at(std::uint64_t sequence) {
    static const std::vector<lake::ColumnSpec> versions{
        {"version_id"}, {"feed_date", Type::date}, {"service_end", Type::date}};
    std::optional<GoodVersion> version;
    const std::optional<lake::Entry> entry = sequence == 0 ? std::nullopt : GL_TRY(entry_at(sequence));
    if (!entry) return version;
    GL_TRY(read(*entry, lake::kFeedVersions, versions, [&](auto columns, std::size_t row) {
      const auto date = [&](int column) { return Date{static_cast<std::int32_t>(columns[column].integers[row])}; };
      version = GoodVersion{std::string{columns[0].texts[row]}, date(1)};
      if (columns[2].defined[row] != 0) version->service_end = date(2);
    }));
    return version;
  }

  lake::Store& store_;
  std::string_view feed_id_;
};

}  // namespace

bool is_replay(std::string_view feed_id, std::string_view input) {
  return input.contains(lake::feed_folder(lake::kRaw, feed_id));
}

Result<Health> Health::of(lake::Store& store, std::string_view feed_id, const lake::Entry& last) {
  if (std::optional<Health> health = from_mark(mark_in(last, kMark))) return *std::move(health);
  return Past{store, feed_id}.health(last);
}

Result<Health> Health::of(const lake::FeedLog& log) {
  if (log.next_sequence() == 1) return Health{};
  if (std::optional<Health> health = from_mark(log.mark(kMark))) return *std::move(health);
  return Past{log.store(), log.feed_id()}.health(GL_TRY(log.entry(log.next_sequence() - 1)));
}

Result<> keep_health(const lake::FeedLog& log, lake::Transaction& transaction) {
  transaction.set_mark(std::string{Health::kMark}, GL_TRY(Health::of(log)).mark());
  return {};
}

}  // namespace gateline::pipeline
