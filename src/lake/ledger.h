#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/encoding.h"
#include "lake/records.h"
#include "lake/run.h"
#include "quality/verdicts.h"

namespace gateline::lake {

std::span<const ColumnSpec> quarantine_columns();

/// Writes a run's files of the `quarantine` table, for one thread at a time.
class LedgerFiles {
 public:
  struct Entry {
    std::string_view id, table;
    bool whole_row = true;
    const Rule* rule;
    Tier tier;
    Reason reason;
    std::string_view field, message, original, raw_path;
    std::uint64_t line;
    std::string_view caused_by;
  };

  LedgerFiles(Transaction& transaction, const Run& run) : transaction_(&transaction), run_(&run) {}

  void add(const Entry& entry);
  Result<> close();

 private:
  Transaction* transaction_;
  const Run* run_;
  std::array<std::optional<RecordWriter>, 3> writers_;
};

/// Enters what the verdicts on a run's batches set aside, for one thread at a time.
///
/// A record that an earlier published run of the feed set aside is not entered again. An index of digests in
/// _index/ finds those; it is committed with the data, and holds nothing that `quarantine` does not.
class Ledger {
 public:
  /// The run's raw_path and version_id are read as entries are written.
  static Result<Ledger> open(const FeedLog& log, Transaction& transaction, const Run& run, Encoding encoding);

  /// Counts what it entered, and as `duplicate` the records that it knew already.
  Tally write(const Batch& batch, const Verdicts& verdicts);
  /// Only a run that is published marks its records as seen.
  Result<> close(bool published);

 private:
  struct Known {
    std::uint64_t digest;
    std::uint64_t sequence;
    std::uint32_t line, place_on_line;
  };

  Ledger(Transaction& transaction, const Run& run, Encoding encoding, std::string index);
  [[nodiscard]] std::optional<Known> find(std::uint64_t digest) const;
  void remember(const Known& record);
  void spell_id(std::string& id, const Table& table, const Known& record) const;

  Transaction* transaction_;
  const Run* run_;
  Encoding encoding_;
  LedgerFiles files_;
  /// The stored index: an array of Known.
  std::string index_;
  TagMap known_;
  Sink* new_index_ = nullptr;
  Buffer<char> unwritten_;
};

}  // namespace gateline::lake
