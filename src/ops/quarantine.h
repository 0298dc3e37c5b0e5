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
  /// Text columns, and the value that each must have.
  std::vector<std::pair<std::string, std::string>> equal;
};

/// A row of `quarantine`, valid during the call that is given it.
struct LedgerEntry {
  std::string_view feed_id, tier;
  const lake::ParquetBatch& batch;
  std::size_t row;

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
