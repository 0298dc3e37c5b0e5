#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "lake/parquet_reader.h"
#include "records/seal.h"

namespace gateline::ops {

struct LedgerFilter {
  /// P0, P1, P2 or empty.
  std::string tier;
  std::optional<Date> from, to;
  /// Text columns, and the value that each must have: in the entry, or for its rule and reason, in its last replay.
  std::vector<std::pair<std::string, std::string>> equal;
};

/// What the last replay of an entry came to.
struct Resolution {
  std::string resolution;
  /// Why it is still set aside, if it is.
  std::string rule_id, reason_code, message;

  auto operator<=>(const Resolution&) const = default;
  [[nodiscard]] bool is_settled() const { return resolution != "quarantined"; }
};

/// A row of `quarantine`, valid during the call that is given it.
struct LedgerEntry {
  std::string_view feed_id, tier;
  const lake::ParquetBatch& batch;
  std::size_t row;
  /// Null unless it has been replayed.
  const Resolution* replayed;

  [[nodiscard]] bool is_sealed() const;
  /// Nothing for a sealed one, unless the seal is given.
  [[nodiscard]] Result<std::optional<std::string>> original(const records::Seal* seal) const;
  [[nodiscard]] std::string text(const std::optional<std::string>& original) const;
  /// One line. Original bytes that are not UTF-8 are also given in hexadecimal.
  [[nodiscard]] std::string json(const std::optional<std::string>& original) const;
};

/// Visits a feed's committed entries, in order of run.
Result<> read_ledger(lake::Store& store, std::string_view feed_id, const LedgerFilter& filter,
                     const std::function<Result<>(const LedgerEntry&)>& visit);

}  // namespace gateline::ops
