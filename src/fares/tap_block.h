#pragma once

#include <optional>

#include "fares/match.h"

namespace gateline::fares {

/// Some thousands of taps on their way from fare_taps to aligned_taps.
struct TapBlock {
  /// What is only carried along.
  struct Cargo {
    std::int64_t amount, line;
    std::int32_t media, currency, run;
    bool is_refund;
  };

  [[nodiscard]] std::string_view id(std::size_t row) const {
    return {ids.data() + id_starts[row], id_starts[row + 1] - id_starts[row]};
  }

  Buffer<Tap> taps;
  Buffer<Cargo> cargo;
  Buffer<char> ids;
  Buffer<std::uint32_t> id_starts;

  Buffer<Match> matches;
  /// The rows of the date that is being written.
  Buffer<std::uint32_t> kept;
};

/// Reads the taps of an interval, for one thread at a time.
class TapReader {
 public:
  TapReader(const StoredTable& table, std::vector<StoredTable::RowGroup> groups, Interval interval, Vocabulary& names);

  /// False at the end.
  Result<bool> next(TapBlock& block);

 private:
  Result<> take(const lake::ParquetBatch& batch, TapBlock& block);

  const StoredTable& table_;
  std::vector<StoredTable::RowGroup> groups_;
  Interval interval_;
  Vocabulary& names_;
  std::vector<lake::ColumnSpec> columns_;
  /// By column.
  std::vector<Buffer<std::int32_t>> keys_{columns_.size()};
  std::size_t next_group_ = 0;
  std::optional<lake::ParquetScan> scan_;
};

}  // namespace gateline::fares
