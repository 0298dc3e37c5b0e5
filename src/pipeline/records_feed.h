#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pipeline/config.h"
#include "pipeline/records_history.h"
#include "records/contract.h"
#include "records/index.h"

namespace gateline::pipeline {

/// The key in GATELINE_KEY, or else in the feed's key_file.
Result<records::Seal> load_key(const FeedConfig& feed);

/// All that a record feed is run with. Making it needs no lake, so a mistake in it costs none.
struct RecordsSetup {
  static Result<RecordsSetup> of(FeedConfig feed);

  FeedConfig feed;
  records::Contract contract;
  /// There is one if the contract is sealed.
  std::optional<records::Seal> key;

  [[nodiscard]] const records::Seal* seal() const { return key ? &*key : nullptr; }
};

/// A record feed in a lake, under its lock. The log and the setup must outlive it.
class RecordsFeed {
 public:
  /// Fails if the feed holds other data, or is sealed under another key.
  static Result<RecordsFeed> open(lake::FeedLog& log, const RecordsSetup& setup);

  /// Whether today's contract would store other columns or keys than the stored rows have.
  [[nodiscard]] bool shape_has_changed() const;
  /// Fails unless today's rows can stand beside those of this feed, and of the others in its table.
  [[nodiscard]] Result<> check_shape() const;
  /// If it is missing or out of date, it is first rebuilt from the data, in a commit of its own.
  Result<records::Index> index();
  /// Lets the table's other feeds see this one's columns.
  [[nodiscard]] Result<> declare_columns(lake::Transaction& transaction) const;
  /// Commits the removal of all stored rows, for a replay of every input to replace.
  Result<> clear();

  /// The texts of an archived input.
  [[nodiscard]] Result<std::vector<Member>> members(const Raw& raw, const Encoding& encoding) const;

  struct SetAside {
    std::string_view entry_id, reason;
    std::uint32_t line;
    std::uint64_t digest;
    const lake::Entry& commit;
  };
  /// Visits the ledger entries of some commits.
  Result<> read_ledger(std::span<const lake::Entry* const> commits,
                       const std::function<Result<>(const SetAside&)>& visit) const;

  lake::FeedLog& log;
  const RecordsSetup& setup;
  RecordsHistory history;

 private:
  RecordsFeed(lake::FeedLog& opened, const RecordsSetup& settings, RecordsHistory past)
      : log(opened), setup(settings), history(std::move(past)) {}

  Result<> rebuild_index();
};

/// Whether a commit of this status published its run's sound records.
inline bool is_published(std::string_view status) { return status == "published" || status == "unchanged"; }

}  // namespace gateline::pipeline
