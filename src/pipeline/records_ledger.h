#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lake/ledger.h"
#include "pipeline/records_feed.h"
#include "pipeline/resolutions.h"
#include "records/gate.h"
#include "records/stored.h"

namespace gateline::pipeline {

/// The ledger entries of one input that a replay is to settle.
class Pending {
 public:
  struct Entry {
    std::uint64_t place;
    std::string id;
    /// It was implausible beside the records of other inputs, under a bound that still stands.
    bool stays;
    bool is_settled = false;
  };

  /// Call sort() after the last.
  void add(const RecordsFeed::SetAside& entry, bool stays) {
    entries_.push_back({place_of(entry.digest, entry.line), std::string{entry.entry_id}, stays});
  }
  void sort() { std::ranges::sort(entries_, {}, &Entry::place); }
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Those of a record.
  std::span<Entry> find(std::uint64_t digest, std::uint32_t line) {
    return std::ranges::equal_range(entries_, place_of(digest, line), {}, &Entry::place);
  }

 private:
  static std::uint64_t place_of(std::uint64_t digest, std::uint32_t line) { return digest + mix(line); }

  std::vector<Entry> entries_;
};

/// Writes what a run sets aside to `quarantine`, and what a replay finds of earlier entries to `resolutions`.
class RecordsLedger {
 public:
  RecordsLedger(const RecordsFeed& feed, lake::Transaction& transaction, const lake::Run& run, records::Notes& notes,
                Encoding encoding)
      : feed_(feed),
        run_(run),
        notes_(notes),
        encoding_(std::move(encoding)),
        files_(transaction, run),
        resolutions_(transaction, run) {}

  /// Takes the originals from the input's texts. A record that is among the `pending` is not entered again.
  Result<> write(const records::Gate& gate, std::vector<Member> members, Pending* pending);
  /// Enters stored rows that the run has superseded, with their originals from the archive.
  Result<> write_withdrawn(std::span<const records::Origin> origins);
  Result<> close();

  /// The quarantined records of the input, by reason.
  [[nodiscard]] const Tally& tally() const { return tally_; }
  /// How many of those got an entry.
  [[nodiscard]] std::uint64_t entered() const { return entered_; }

 private:
  [[nodiscard]] records::Problem problem_of(const records::Gate::Record& record) const;
  [[nodiscard]] std::string id_of(const records::Origin& origin, bool owns_line) const;
  void enter(const std::string& id, const records::Problem& problem, std::string original, std::string_view raw_path,
             std::uint32_t line);
  void resolve(const Pending::Entry& entry, records::Fate fate, const records::Problem& problem);

  const RecordsFeed& feed_;
  const lake::Run& run_;
  records::Notes& notes_;
  Encoding encoding_;
  lake::LedgerFiles files_;
  Resolutions resolutions_;
  Tally tally_;
  std::uint64_t entered_ = 0;
};

}  // namespace gateline::pipeline
