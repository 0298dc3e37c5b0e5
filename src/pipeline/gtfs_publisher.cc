#include "pipeline/gtfs_publisher.h"

#include "base/parallel.h"
#include "lake/layout.h"

namespace gateline::pipeline {

lake::TableWriter& GtfsPublisher::writer(const Table& table) {
  std::optional<lake::TableWriter>& writer = writers_[gtfs::index_of(table)];
  if (writer) return *writer;
  // One file under a fixed name: a reload replaces it atomically, so no reader can meet a row twice.
  const std::string key = lake::gtfs_key(table.name, run_.feed_id, feed_date_);
  return writer.emplace(transaction_.stage(key), table, run_.version_id);
}

Result<> GtfsPublisher::write_valid(const Batch& batch, const Verdicts& verdicts) {
  writer(batch.table()).write(batch, verdicts);
  return {};
}

Result<> GtfsPublisher::write_ledger(const Batch& batch, const Verdicts& verdicts) {
  entered_[gtfs::index_of(batch.table())] += ledger_.write(batch, verdicts);
  if (replay_ != nullptr) replay_->note(batch, verdicts);
  return {};
}

Result<> GtfsPublisher::close(bool publish, gtfs::Judgement& judgement) {
  GL_TRY(in_parallel(gtfs::kTables.size(), [&](std::size_t at) -> Result<> {
    if (publish || writers_[at]) entered_[at].valid = GL_TRY(writer(*gtfs::kTables[at]).close());
    return {};
  }));
  if (!publish) transaction_.discard(lake::kValid);
  GL_TRY(ledger_.close(publish));
  for (auto& [table, tally] : judgement.tables) {
    Tally written = entered_[gtfs::index_of(*table)];
    written.total = tally.total;
    written.duplicate += tally.duplicate;
    if (!written.balances()) {
      return fail(Blame::data,
                  "{}: {} records were read, but {} are valid, {} quarantined and {} duplicate; nothing was published",
                  table->file, written.total, written.valid, written.quarantined, written.duplicate);
    }
    tally = written;
  }
  return {};
}

std::uint64_t GtfsPublisher::known_rows() const {
  std::uint64_t rows = 0;
  for (const Tally& tally : entered_) rows += tally.duplicate;
  return rows;
}

}  // namespace gateline::pipeline
