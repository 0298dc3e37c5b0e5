#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "lake/commit.h"
#include "lake/parquet_reader.h"

/// A commit adds one part to a partition, and compaction merges neighbouring parts. The `run_id` of a row then tells
/// which commit it came with.
namespace gateline::lake {

/// The commits whose rows a part may hold.
struct PartRange {
  std::uint64_t first = 0, last = 0;

  /// Nothing for a key that is no part.
  static std::optional<PartRange> of(std::string_view key);
  /// part-00000042.parquet, or for several commits part-00000042-00000057.parquet.
  [[nodiscard]] std::string name() const;
};

/// As read_parquet(), in batches that each hold the rows of one run.
Result<> read_by_run(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                     const std::function<Result<>(const ParquetBatch&, std::string_view run_id)>& visit);

/// Reads the rows that a commit added to a table, wherever compaction has put them since.
Result<> read_committed(Store& store, const Entry& commit, std::string_view root, std::span<const ColumnSpec> columns,
                        const std::function<Result<>(const ParquetBatch&)>& visit);

}  // namespace gateline::lake
