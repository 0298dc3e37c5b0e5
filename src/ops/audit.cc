#include "ops/audit.h"

#include <map>
#include <set>

#include "base/format.h"
#include "base/parallel.h"
#include "gtfs/schema.h"
#include "lake/expiry.h"
#include "lake/layout.h"
#include "lake/parquet_reader.h"
#include "ops/audit_bytes.h"
#include "ops/audit_gtfs.h"
#include "ops/audit_realtime.h"
#include "ops/audit_records.h"
#include "pipeline/gtfs_history.h"
#include "pipeline/health.h"
#include "pipeline/records_history.h"
#include "quality/tally.h"
#include "realtime/schema.h"

namespace gateline::ops {
namespace {

using lake::Type;

class Auditor {
 public:
  Auditor(const lake::FeedLog& log, Audit& audit) : log_(log), store_(log.store()), audit_(audit) {}

  Result<> run() {
    evidence_.commits = GL_TRY(log_.entries());
    for (const lake::Entry& entry : evidence_.commits) {
      for (const std::string& key : entry.removed) evidence_.files.erase(key);
      for (const lake::CommittedFile& file : entry.files) evidence_.files[file.key] = &file;
      if (entry.status == lake::kExpired) evidence_.expired.insert_range(entry.removed);
    }
    audit_.expired = evidence_.expired.size();
    audit_.runs = evidence_.commits.size();
    audit_.files = evidence_.files.size();
    for (const auto& [key, file] : evidence_.files) {
      if (key.starts_with(lake::kOutcomes)) GL_TRY(audit_.note(read_outcomes(key)));
      if (key.starts_with(lake::kQuarantine)) GL_TRY(audit_.note(read_ledger(key)));
    }
    const bool has_records = pipeline::RecordsHistory::describes(log_.state());
    if (has_records) GL_TRY(find_sealed());
    GL_TRY(check_bytes());
    GL_TRY(check_strangers());
    check_counts();
    if (has_records) return audit_records(evidence_, audit_);
    return pipeline::kind_in(log_.state()) == realtime::kKind ? audit_realtime(evidence_, audit_) : check_versions();
  }

 private:
  using RunAndTable = std::pair<std::string, std::string>;

  template <class... Args>
  void problem(std::format_string<Args...> text, Args&&... args) {
    audit_.problems.push_back(formatted(text, std::forward<Args>(args)...));
  }

  Result<> read_outcomes(const std::string& key) {
    const std::vector<lake::ColumnSpec> columns{{"run_id"},
                                                {"table_name"},
                                                {"step"},
                                                {"raw_path"},
                                                {"sha256"},
                                                {"total", Type::int64},
                                                {"valid", Type::int64},
                                                {"quarantined", Type::int64},
                                                {"duplicate", Type::int64},
                                                {"cells_set_aside", Type::int64}};
    return lake::read_parquet(store_, key, columns, [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const auto text = [&](int column) { return batch.columns[column].texts[row]; };
        const auto count = [&](int column) { return static_cast<std::uint64_t>(batch.columns[column].integers[row]); };
        const std::string_view step = text(2);
        if (!text(3).empty() && step != "expire" && !raws_.contains(text(3))) raws_.emplace(text(3), text(4));
        if (step == "publish" || step == "supersede" || step == "set_aside")
          evidence_.stated[RunAndTable{text(0), text(1)}] += {count(5), count(6), count(7), count(8), count(9)};
        if (step == "publish" || step == "replay")
          evidence_.growth[std::string{text(0)}] += batch.columns[6].integers[row];
        if (step == "supersede") evidence_.growth[std::string{text(0)}] -= batch.columns[7].integers[row];
      }
      return Result<>{};
    });
  }

  Result<> read_ledger(const std::string& key) {
    const std::vector<lake::ColumnSpec> columns{{"run_id"}, {"table_name"}, {"scope"}};
    return lake::read_parquet(store_, key, columns, [&](const lake::ParquetBatch& batch) {
      auto last = entered_.end();
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const std::string_view run = batch.columns[0].texts[row];
        const std::string_view table = batch.columns[1].texts[row];
        if (last == entered_.end() || last->first.first != run || last->first.second != table) {
          last = entered_.try_emplace(RunAndTable{run, table}).first;
        }
        ++(batch.columns[2].texts[row] == "row" ? last->second.quarantined : last->second.cells);
      }
      return Result<>{};
    });
  }

  /// The SHA-256 of a sealed input cannot be had without the key, so its stored bytes are checked.
  Result<> find_sealed() {
    for (const lake::Entry& entry : evidence_.commits) {
      const pipeline::Raw raw = GL_TRY(pipeline::RecordsHistory::of(log_, entry.state)).input.raw;
      if (!raw.sealed_fingerprint.empty()) raws_[raw.key] = raw.sealed_fingerprint;
    }
    return {};
  }

  Result<> check_raw(const std::string& key, const std::string& expected) {
    // A pack of snapshots is a committed file, and is checked as one.
    if (evidence_.files.contains(key)) return {};
    // The files of a folder follow its key.
    const auto expired = evidence_.expired.lower_bound(key);
    if (expired != evidence_.expired.end() && expired->starts_with(key)) return {};
    return check_archived(store_, key, expected);
  }

  /// Every committed file and archived input still has the bytes that it was written with.
  Result<> check_bytes() {
    std::vector<std::function<Result<>()>> checks;
    for (const auto& [key, sha256] : raws_) checks.emplace_back([&] { return check_raw(key, sha256); });
    for (const auto& [key, file] : evidence_.files) {
      checks.emplace_back([&] { return check_committed(store_, *file); });
    }
    std::vector<Result<>> results(checks.size());
    GL_TRY(in_parallel(checks.size(), [&](std::size_t at) { return results[at] = checks[at](), Result<>{}; }));
    for (const Result<>& result : results) GL_TRY(audit_.note(result));
    return {};
  }

  /// A query engine would read a file that no commit lists.
  Result<> check_strangers() {
    std::set<std::string> roots{std::string{lake::kQuarantine}, std::string{lake::kOutcomes}};
    for (const auto& [key, file] : evidence_.files) roots.insert(key.substr(0, key.find("feed_id=")));
    for (const std::string& root : roots) {
      for (const std::string& key : GL_TRY(store_.list(lake::feed_folder(root, log_.feed_id())))) {
        if (!evidence_.files.contains(key) && key.ends_with(".parquet")) problem("{} belongs to no commit", key);
      }
    }
    return {};
  }

  void check_counts() {
    for (const auto& [where, found] : entered_) {
      evidence_.stated.try_emplace(where);
      audit_.quarantined += found.quarantined;
    }
    for (const auto& [where, stated] : evidence_.stated) {
      const auto& [run, table] = where;
      if (!stated.balances()) {
        problem("run {}, {}: total {} is not valid {} + quarantined {} + duplicate {}", run, table, stated.total,
                stated.valid, stated.quarantined, stated.duplicate);
      }
      if (const Tally& found = entered_[where];
          found.quarantined != stated.quarantined || found.cells != stated.cells) {
        problem("run {}, {}: {} rows and {} cells were set aside, but the ledger has {} and {}", run, table,
                stated.quarantined, stated.cells, found.quarantined, found.cells);
      }
    }
  }

  Result<> check_versions() {
    for (const auto& [feed_date, version] : GL_TRY(pipeline::GtfsHistory::of(log_)).versions) {
      StoredVersion stored{log_.feed_id(), feed_date, version.id};
      for (const Table* table : gtfs::kTables) {
        stored.rows.push_back(
            evidence_.stated[{evidence_.commits.at(version.sequence - 1).run_id, std::string{table->name}}].valid);
      }
      GL_TRY(audit_version(store_, stored, audit_));
    }
    return {};
  }

  const lake::FeedLog& log_;
  lake::Store& store_;
  Audit& audit_;
  Evidence evidence_{log_};
  std::map<std::string, std::string, std::less<>> raws_;
  /// What `quarantine` holds.
  std::map<RunAndTable, Tally> entered_;
};

}  // namespace

Result<Audit> audit(lake::Store& store, const std::string& feed_id) {
  Audit audit{feed_id};
  const Result<lake::FeedLog> log = lake::FeedLog::open(store, feed_id);
  GL_TRY(audit.note(log ? Auditor{*log, audit}.run() : std::unexpected(log.error())));
  return audit;
}

}  // namespace gateline::ops
