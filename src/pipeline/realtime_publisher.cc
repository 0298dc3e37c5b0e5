#include "pipeline/realtime_publisher.h"

#include <algorithm>

#include "lake/layout.h"

namespace gateline::pipeline {

using realtime::kPositions;

void RealtimePublisher::add_known(const Arrival& arrival) {
  for (std::size_t part = 0; part < tallies_.size(); ++part) {
    tallies_[part].total += arrival.verdict.totals[part];
    tallies_[part].duplicate += arrival.verdict.totals[part];
  }
}

Result<> RealtimePublisher::add_new(const Arrival& arrival, const std::vector<bool>& repeats, std::string_view raw_path,
                                    realtime::Harvest& harvest) {
  const realtime::Verdict& verdict = arrival.verdict;
  day_ = arrival.snapshot_time.date();
  for (std::size_t part = 0; part < tallies_.size(); ++part) tallies_[part].total += verdict.totals[part];
  std::vector<std::uint32_t> dropped;
  for (std::size_t at = 0; at < repeats.size(); ++at, ++positions_) {
    if (!repeats[at]) continue;
    harvest.rows[kPositions].drop(positions_);
    dropped.push_back(verdict.positions[at].entity);
  }
  tallies_[kPositions].duplicate += dropped.size();
  for (const realtime::SetAside& lost : verdict.set_aside) {
    // The cells of a repeated position were entered when it was new.
    if (lost.part != kPositions || !std::ranges::binary_search(dropped, lost.entity))
      GL_TRY(enter(arrival, lost, raw_path));
  }
  return {};
}

Result<> RealtimePublisher::enter(const Arrival& arrival, const realtime::SetAside& lost, std::string_view raw_path) {
  // A seed of its own, since an undecodable snapshot is known both as a snapshot and as a bad record.
  constexpr std::uint64_t kBadRecord = 1;
  Tally& tally = tallies_[lost.part];
  const Rule& rule = *lost.rule;
  const std::string_view table = realtime::table_of(lost.part).name;
  std::string id = formatted("{}:{}:{}:{}:{}", run_.feed_id, run_.sequence, table, arrival.id, lost.entity);
  if (!lost.is_whole) {
    ++tally.cells;
    // A field can occur more than once in an entity, so the entry's place among the snapshot's tells them apart.
    id += formatted(":{}#{}", lost.field, &lost - arrival.verdict.set_aside.data());
  } else if (GL_TRY(digests_.insert(arrival.day, hash_bytes(lost.original, kBadRecord)))) {
    ++tally.quarantined;
    lost_snapshots_ += lost.entity == 0 ? 1 : 0;
    ++tally.reasons[std::to_underlying(rule.reason)];
  } else {
    ++tally.duplicate;
    return {};
  }
  ledger_.add({id, table, lost.is_whole, &rule, policy_.tier(rule, rule.cost.tier), rule.reason, lost.field,
               lost.message, lost.original, raw_path, lost.entity, ""});
  return {};
}

void RealtimePublisher::write(const realtime::Harvest& harvest) {
  positions_ = 0;
  for (std::size_t part = 0; part < harvest.rows.size(); ++part) {
    const realtime::Rows& rows = harvest.rows[part];
    if (rows.rows() == 0) continue;
    const Table& table = *realtime::kTables[part];
    auto writer = writers_.find({part, day_});
    if (writer == writers_.end()) {
      const std::string key =
          lake::day_partition(lake::realtime_root(table.name), run_.feed_id, day_) + lake::part_name(run_.sequence);
      writer = writers_.try_emplace({part, day_}, transaction_.stage(key), realtime::columns_of(table)).first;
    }
    rows.write(writer->second);
    tallies_[part].valid += part == kPositions ? rows.rows() : rows.entities();
  }
}

Result<> RealtimePublisher::close() {
  for (auto& [partition, writer] : writers_) GL_TRY(writer.close());
  return ledger_.close();
}

}  // namespace gateline::pipeline
