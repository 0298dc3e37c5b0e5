#pragma once

#include <array>
#include <map>

#include "lake/ledger.h"
#include "pipeline/realtime_intake.h"

namespace gateline::pipeline {

/// Writes a realtime run's rows and ledger entries, and counts where its entities went.
class RealtimePublisher {
 public:
  RealtimePublisher(lake::Transaction& transaction, const lake::Run& run, const Policy& policy, Digests& digests)
      : transaction_(transaction), run_(run), policy_(policy), digests_(digests), ledger_(transaction, run) {}

  /// Counts the entities of a snapshot that is published already.
  void add_known(const Arrival& arrival);
  /// For each new snapshot of a harvest in turn. `repeats` has a flag for each of its positions.
  Result<> add_new(const Arrival& arrival, const std::vector<bool>& repeats, std::string_view raw_path,
                   realtime::Harvest& harvest);
  /// After the last of them.
  void write(const realtime::Harvest& harvest);
  Result<> close();

  [[nodiscard]] const std::array<Tally, realtime::kParts>& tallies() const { return tallies_; }

  /// The snapshots that were quarantined whole.
  [[nodiscard]] std::uint64_t lost_snapshots() const { return lost_snapshots_; }

 private:
  Result<> enter(const Arrival& arrival, const realtime::SetAside& lost, std::string_view raw_path);

  lake::Transaction& transaction_;
  const lake::Run& run_;
  const Policy& policy_;
  Digests& digests_;
  lake::LedgerFiles ledger_;
  std::map<std::pair<std::size_t, Date>, lake::ParquetWriter> writers_;
  std::array<Tally, realtime::kParts> tallies_;
  std::uint64_t lost_snapshots_ = 0;
  /// Of the harvest in hand: its partition, and the positions that have been dealt with.
  Date day_;
  std::size_t positions_ = 0;
};

}  // namespace gateline::pipeline
