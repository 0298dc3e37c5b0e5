#include "ops/replay.h"

#include <deque>
#include <map>
#include <ranges>
#include <unordered_set>

#include "lake/committed_rows.h"
#include "lake/expiry.h"
#include "lake/layout.h"
#include "lake/parts.h"
#include "pipeline/gtfs_history.h"

namespace gateline::ops {
namespace {

using pipeline::RecordsFeed;
using records::Fate;

/// An archived input, and the runs that were made of it.
struct Archived {
  pipeline::RecordsInput input;
  std::vector<const lake::Entry*> commits;
  bool was_judged = false, was_published = false;
  /// Since the feed was last rebuilt.
  bool is_published = false;
};

/// The `raw_path` of each run that read an input. Any other commit only carries on the state of the one before.
Result<std::map<std::string, std::string>> inputs_by_run(const lake::FeedLog& log) {
  const std::vector<lake::ColumnSpec> columns{{"run_id"}, {"step"}, {"raw_path"}};
  std::map<std::string, std::string> inputs;
  for (const std::string& key : GL_TRY(log.store().list(lake::feed_folder(lake::kOutcomes, log.feed_id())))) {
    if (!lake::PartRange::of(key)) continue;
    GL_TRY(lake::read_parquet(log.store(), key, columns, [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (batch.columns[1].texts[row] == "parse")
          inputs.emplace(batch.columns[0].texts[row], batch.columns[2].texts[row]);
      }
      return Result<>{};
    }));
  }
  return inputs;
}

Result<std::vector<Archived>> archived_inputs(const RecordsFeed& feed, std::span<const lake::Entry> commits) {
  const auto readers = GL_TRY(inputs_by_run(feed.log));
  std::vector<Archived> inputs;
  std::map<std::string, std::size_t> places;
  for (const lake::Entry& commit : commits) {
    pipeline::RecordsInput input = GL_TRY(pipeline::RecordsHistory::of(feed.log, commit.state)).input;
    if (input.raw.key.empty()) continue;
    const auto [place, is_new] = places.emplace(input.raw.key, inputs.size());
    Archived& archived = is_new ? inputs.emplace_back(input) : inputs[place->second];
    const bool published = pipeline::is_published(commit.status);
    if ((!published && commit.status != "blocked") || !readers.contains(commit.run_id)) continue;
    input.arrival = archived.input.arrival;
    input.published_blocked |= archived.input.published_blocked;
    archived.input = std::move(input);
    archived.commits.push_back(&commit);
    archived.was_judged = true;
    archived.was_published |= published;
    archived.is_published |= published && commit.sequence > feed.history.rebuilt_at;
  }
  return inputs;
}

/// The hashes of the IDs of the entries that earlier replays have settled for good.
Result<std::unordered_set<std::uint64_t>> settled_entries(const RecordsFeed& feed,
                                                          std::vector<const lake::Entry*> commits) {
  const std::vector<lake::ColumnSpec> columns{{"entry_id"}, {"resolution"}};
  std::erase_if(commits, [&](const lake::Entry* commit) { return commit->sequence <= feed.history.rebuilt_at; });
  std::unordered_set<std::uint64_t> settled;
  const auto note = [&](const lake::ParquetBatch& batch, const lake::Entry& /*commit*/) {
    for (std::size_t row = 0; row < batch.rows; ++row) {
      if (batch.columns[1].texts[row] != "quarantined") settled.insert(hash_bytes(batch.columns[0].texts[row]));
    }
    return Result<>{};
  };
  GL_TRY(lake::read_committed(feed.log.store(), commits, lake::kResolutions, columns, note));
  return settled;
}

/// The pending entries of the first input, and of as many after it as have few. After compaction they share files.
Result<std::deque<pipeline::Pending>> pending_entries(const RecordsFeed& feed, std::span<const Archived> inputs) {
  constexpr std::uint64_t kLedgerBytes = 16 << 20;
  std::deque<pipeline::Pending> pending;
  std::vector<const lake::Entry*> commits;
  std::map<const lake::Entry*, std::size_t> input_of;
  for (std::uint64_t bytes = 0; pending.size() < inputs.size() && bytes < kLedgerBytes; pending.emplace_back()) {
    for (const lake::Entry* commit : inputs[pending.size()].commits) {
      commits.push_back(commit);
      input_of[commit] = pending.size();
      for (const lake::CommittedFile& file : commit->files)
        bytes += file.key.starts_with(lake::kQuarantine) ? file.size : 0;
    }
  }
  const auto settled = GL_TRY(settled_entries(feed, commits));
  const double bound = feed.setup.contract.max_speed_kph;
  const bool has_bound = bound > 0 && feed.setup.feed.policy.tier(records::kImplausible, Tier::p1) != Tier::p2;
  GL_TRY(feed.read_ledger(commits, [&](const RecordsFeed::SetAside& entry) {
    const std::size_t at = input_of[&entry.commit];
    const Archived& archived = inputs[at];
    const bool is_final = archived.is_published && entry.reason == name_of(Reason::superseded);
    const bool bound_stands = archived.is_published && has_bound && bound <= archived.input.max_speed_kph;
    if (!is_final && !settled.contains(hash_bytes(entry.entry_id)))
      pending[at].add(entry, bound_stands && entry.reason == name_of(Reason::implausible));
    return Result<>{};
  }));
  for (pipeline::Pending& each : pending) each.sort();
  return pending;
}

Result<> try_rebuild(RecordsFeed& feed, std::span<const Archived> inputs, Progress& progress) {
  for (const Archived& archived : inputs) {
    if (!archived.was_published) continue;
    if (const auto expiry = GL_TRY(lake::explain_expiry(feed.log, archived.input.raw.key)))
      return fail(Blame::usage, "nothing was changed, since a rebuild needs every input, and {}", *expiry);
    const auto tried = GL_TRY(pipeline::ingest_records(feed, {.archived = archived.input, .is_trial = true}, progress));
    const pipeline::Summary& summary = tried.summary;
    if (summary.exit_status() == 0) continue;
    return fail(summary.error ? summary.error->blame : Blame::data,
                "nothing was changed, since {} would not be published again: {}", archived.input.raw.key,
                summary.error ? summary.error->message
                              : formatted("{} of its {} records fail today's contract", summary.tally.quarantined,
                                          summary.tally.total));
  }
  return {};
}

}  // namespace

bool ReplayRange::holds(const pipeline::Raw& raw) const {
  const std::optional<Date> day = lake::partition_date(raw.key, "dt");
  return day && *day >= from.value_or(*day) && *day <= to.value_or(*day);
}

Result<bool> Expired::takes(const lake::FeedLog& log, const pipeline::Raw& raw) {
  std::optional<std::string> expiry = GL_TRY(lake::explain_expiry(log, raw.key));
  if (!expiry) return false;
  ++inputs;
  last = *std::move(expiry);
  return true;
}

Result<> replay_records(RecordsFeed& feed, const ReplayRange& range, bool rebuild, Progress& progress, Expired& expired,
                        const std::function<Result<>(const pipeline::RecordsIngested&)>& show) {
  const std::vector<lake::Entry> commits = GL_TRY(feed.log.entries());
  std::vector<Archived> inputs = GL_TRY(archived_inputs(feed, commits));
  if (range.forgets_encodings) {
    for (Archived& archived : inputs) archived.input.encoding.clear();
  }
  const bool holds_all = std::ranges::all_of(inputs, [&](const Archived& each) { return range.holds(each.input.raw); });
  if (rebuild && !holds_all) return fail(Blame::usage, "--rebuild replays every input, so leave out --from and --to");
  if (rebuild || (feed.shape_has_changed() && range.is_given() && holds_all)) {
    GL_TRY(try_rebuild(feed, inputs, progress));
    GL_TRY(feed.clear());
    for (Archived& archived : inputs) archived.is_published = false;
  }
  GL_TRY(feed.check_shape());

  std::erase_if(inputs, [&](const Archived& each) {
    return !range.holds(each.input.raw) || (!each.was_judged && !range.is_given());
  });
  std::deque<pipeline::Pending> ahead;
  for (const auto [at, archived] : std::views::enumerate(inputs)) {
    if (ahead.empty()) ahead = GL_TRY(pending_entries(feed, std::span{inputs}.subspan(at)));
    pipeline::Pending pending = std::move(ahead.front());
    ahead.pop_front();
    if (archived.is_published && pending.empty() && !range.is_given()) continue;
    if (GL_TRY(expired.takes(feed.log, archived.input.raw))) continue;
    pipeline::RecordsRequest request{.archived = archived.input, .pending = archived.was_judged ? &pending : nullptr};
    // Read in a new way, a published record could have a new key, and be published twice.
    if (archived.is_published) request.others = range.is_given() ? Fate::duplicate : Fate::passed_over;
    GL_TRY(show(GL_TRY(pipeline::ingest_records(feed, request, progress))));
  }
  return {};
}

Result<std::vector<pipeline::GtfsRequest>> gtfs_replays(const lake::FeedLog& log, const pipeline::FeedConfig& feed,
                                                        const ReplayRange& range, Expired& expired) {
  const auto readers = GL_TRY(inputs_by_run(log));
  struct Loads {
    /// The published input, and those that came after it.
    std::vector<pipeline::Raw> raws;
    /// By input.
    std::map<std::string, std::vector<std::uint64_t>> commits;
    std::map<std::string, std::string> encodings;
  };
  std::map<Date, Loads> by_date;
  for (const lake::Entry& commit : GL_TRY(log.entries())) {
    auto history = GL_TRY(pipeline::GtfsHistory::of(log, commit.state));
    const pipeline::Raw& raw = history.last_raw;
    const auto input = readers.find(commit.run_id);
    if (input == readers.end() || input->second != raw.key) continue;
    if (!history.last_feed_date || commit.status == "unchanged") continue;
    Loads& loads = by_date[*history.last_feed_date];
    if (commit.status == "published") {
      loads.raws.clear();
      loads.encodings[raw.key] = history.versions[*history.last_feed_date].encoding.value_or("");
    }
    if (!std::ranges::contains(loads.raws, raw.key, &pipeline::Raw::key)) loads.raws.push_back(raw);
    loads.commits[raw.key].push_back(commit.sequence);
  }
  std::vector<pipeline::GtfsRequest> requests;
  for (auto& [feed_date, loads] : by_date) {
    for (const pipeline::Raw& raw : loads.raws) {
      if (!range.holds(raw) || GL_TRY(expired.takes(log, raw))) continue;
      pipeline::GtfsRequest& request = requests.emplace_back(log.store().locate(raw.key), feed, feed_date, raw);
      request.earlier_loads = std::move(loads.commits[raw.key]);
      // An input that was published keeps the encoding that it came with, unless one is named now.
      if (feed.encoding.name().empty() && !range.forgets_encodings)
        request.feed.encoding = GL_TRY(Encoding::named(loads.encodings[raw.key]));
    }
  }
  return requests;
}

}  // namespace gateline::ops
