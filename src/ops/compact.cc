#include "ops/compact.h"

#include <algorithm>
#include <map>

#include "base/parallel.h"
#include "lake/layout.h"
#include "lake/parquet_copy.h"
#include "lake/parts.h"
#include "lake/run.h"
#include "lake/side_by_side.h"
#include "ops/audit_bytes.h"
#include "ops/retention.h"
#include "pipeline/health.h"
#include "pipeline/tables.h"

namespace gateline::ops {
namespace {

using pipeline::LakeTable;

constexpr std::uint64_t kSmallBytes = 32 << 20;
constexpr std::uint64_t kMergedBytes = 128 << 20;
/// A commit takes on about this much, which bounds the room that staging needs.
constexpr std::uint64_t kCommitBytes = 1 << 30;
/// With less than this of each file in a share of its columns, opening the files is most of the work.
constexpr std::uint64_t kShareBytes = 64 << 10;

/// Neighbouring parts of one partition.
struct Merge {
  const LakeTable* table;
  std::string partition;
  lake::PartRange commits;
  std::vector<std::string> keys;
  std::uint64_t bytes = 0;
  Result<> outcome;
};

/// The others have one file a partition, but for feed_versions, by which readers without a lock know what is whole.
bool gathers_parts(const LakeTable& table) {
  using enum LakeTable::Family;
  return table.family != gtfs && table.family != fares && table.root != lake::kFeedVersions;
}

Result<> plan(const lake::FeedLog& log, const LakeTable& table, std::vector<Merge>& merges) {
  bool is_open = false;
  for (lake::Listed& file : GL_TRY(log.store().list_versions(lake::feed_folder(table.root, log.feed_id())))) {
    const std::optional<lake::PartRange> commits = lake::PartRange::of(file.key);
    if (!commits) continue;
    // Nothing is merged across a large part, so that the parts' commits never overlap.
    if (file.size >= kSmallBytes) {
      is_open = false;
      continue;
    }
    std::string partition = file.key.substr(0, file.key.rfind('/') + 1);
    if (!is_open || merges.back().partition != partition || merges.back().bytes + file.size > kMergedBytes)
      merges.emplace_back(&table, std::move(partition), *commits);
    is_open = true;
    Merge& merge = merges.back();
    merge.commits.last = commits->last;
    merge.bytes += file.size;
    merge.keys.push_back(std::move(file.key));
  }
  std::erase_if(merges, [](const Merge& merge) { return merge.keys.size() < 2; });
  return {};
}

class Merger {
 public:
  explicit Merger(lake::FeedLog& log) : log_(log), store_(log.store()) {}

  /// Takes the largest first, and notes what becomes of each.
  Result<> run(std::span<Merge> merges) {
    if (merges.empty()) return {};
    GL_TRY(read_commits(merges));
    while (!merges.empty()) {
      std::size_t count = 0;
      for (std::uint64_t bytes = 0; count < merges.size() && bytes < kCommitBytes; ++count)
        bytes += merges[count].bytes;
      GL_TRY(commit(merges.first(count)));
      merges = merges.subspan(count);
    }
    return {};
  }

 private:
  /// A part was last written by the last of its own commits, or by a later one.
  Result<> read_commits(std::span<const Merge> merges) {
    std::uint64_t first = log_.next_sequence();
    for (const Merge& merge : merges)
      first = std::min(first, lake::PartRange::of(merge.keys.front()).value_or(merge.commits).last);
    std::vector<lake::Entry> commits(log_.next_sequence() - first);
    GL_TRY(lake::side_by_side(commits.size(), store_.is_local() ? thread_count() : lake::kMostAtOnce,
                              [&](std::size_t at) -> Result<> {
                                commits[at].files = GL_TRY(log_.entry(first + at)).files;
                                return {};
                              }));
    for (lake::Entry& commit : commits) {
      for (lake::CommittedFile& file : commit.files) committed_[file.key] = file;
    }
    return {};
  }

  Result<> commit(std::span<Merge> merges) {
    lake::Transaction transaction{log_};
    const auto attempt = [&](Merge& merge, std::size_t shares) {
      merge.outcome = stage(transaction, merge, shares);
      return merge.outcome || merge.outcome.error().blame == Blame::data ? Result<>{} : merge.outcome;
    };
    // One that would outlast all the rest is shared among the threads.
    std::uint64_t rest = 0;
    for (const Merge& merge : merges) rest += merge.bytes;
    std::size_t shared = 0;
    for (; shared < merges.size(); rest -= merges[shared++].bytes) {
      Merge& merge = merges[shared];
      // More shares than threads, since columns differ in cost.
      const std::size_t shares = std::min(4 * thread_count(), merge.bytes / merge.keys.size() / kShareBytes);
      if (merge.bytes * thread_count() <= rest || shares < 2) break;
      GL_TRY(attempt(merge, shares));
    }
    GL_TRY(in_parallel(merges.size() - shared, [&](std::size_t at) { return attempt(merges[shared + at], 1); }));
    if (std::ranges::none_of(merges, [](const Merge& merge) { return merge.outcome.has_value(); })) return {};
    GL_TRY(pipeline::keep_health(log_, transaction));
    // It leaves no row in `outcomes`, which would be one more small file each time.
    return transaction.commit(lake::Run{log_}.id, "compacted", log_.state());
  }

  Result<> stage(lake::Transaction& transaction, const Merge& merge, std::size_t shares) {
    // Or the merged file would vouch for what `audit` should find.
    GL_TRY(lake::side_by_side(merge.keys.size(),
                              store_.is_local() ? std::min(shares, thread_count()) : lake::kMostAtOnce,
                              [&](std::size_t at) -> Result<> {
                                const auto found = committed_.find(merge.keys[at]);
                                if (found != committed_.end()) return check_committed(store_, found->second);
                                return fail(Blame::data, "{} belongs to no commit", merge.keys[at]);
                              }));
    const std::string key = merge.partition + merge.commits.name();
    Result<> written =
        lake::concatenate_parquet(store_, merge.keys, merge.table->columns, shares, transaction.stage(key));
    if (!written) {
      transaction.discard(key);
      return written;
    }
    // A commit removes before it moves, so no reader meets a row in both.
    for (const std::string& old : merge.keys) transaction.remove(old);
    return {};
  }

  lake::FeedLog& log_;
  lake::Store& store_;
  std::map<std::string, lake::CommittedFile> committed_;
};

}  // namespace

Result<Compacted> compact(lake::Store& store, const std::string& feed_id, const pipeline::Upkeep& upkeep,
                          bool dry_run) {
  lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, feed_id));
  Compacted compacted;
  if (upkeep.raw_retention) {
    const std::vector<lake::Listed> files = GL_TRY(find_expired(log, *upkeep.raw_retention));
    if (!dry_run) GL_TRY(expire(log, files));
    compacted.expired = files.size();
    for (const lake::Listed& file : files) compacted.expired_bytes += file.size;
  }

  const std::vector<LakeTable> tables = GL_TRY(pipeline::feed_tables(feed_id, log.state()));
  std::vector<Merge> merges;
  for (const LakeTable& table : tables) {
    if (gathers_parts(table)) GL_TRY(plan(log, table, merges));
  }
  std::ranges::stable_sort(merges, std::greater{}, &Merge::bytes);
  if (!dry_run) GL_TRY(Merger{log}.run(merges));
  for (const Merge& merge : merges) {
    if (merge.outcome) {
      compacted.merged += merge.keys.size();
      ++compacted.written;
    } else {
      compacted.problems.push_back(merge.outcome.error().message);
    }
  }
  return compacted;
}

}  // namespace gateline::ops
