#pragma once

#include <array>
#include <optional>

#include "gtfs/judgement.h"
#include "gtfs/stream.h"
#include "lake/ledger.h"
#include "lake/table_writer.h"
#include "pipeline/gtfs_replay.h"

namespace gateline::pipeline {

/// Stages a version of a timetable: a file for every table of the schema, and the ledger.
class GtfsPublisher final : public gtfs::Publisher {
 public:
  /// `replay` is null unless the run is one.
  GtfsPublisher(lake::Transaction& transaction, const lake::Run& run, Date feed_date, lake::Ledger ledger,
                GtfsReplay* replay)
      : transaction_(transaction), run_(run), feed_date_(feed_date), ledger_(std::move(ledger)), replay_(replay) {}

  Result<> write_valid(const Batch& batch, const Verdicts& verdicts) override;
  Result<> write_ledger(const Batch& batch, const Verdicts& verdicts) override;

  /// Ends the files, keeping the tables only if they are to be published. It replaces the gate's counts with those
  /// of the writers, and fails unless they add up to what the reader counted.
  Result<> close(bool publish, gtfs::Judgement& judgement);

  /// The rows that earlier runs had set aside already.
  [[nodiscard]] std::uint64_t known_rows() const;

 private:
  lake::TableWriter& writer(const Table& table);

  lake::Transaction& transaction_;
  const lake::Run& run_;
  Date feed_date_;
  lake::Ledger ledger_;
  GtfsReplay* replay_;
  std::array<std::optional<lake::TableWriter>, gtfs::kTables.size()> writers_;
  std::array<Tally, gtfs::kTables.size()> entered_;
};

}  // namespace gateline::pipeline
