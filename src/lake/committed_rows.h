#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "lake/commit.h"
#include "lake/parquet_reader.h"

namespace gateline::lake {

/// Reads the rows that some commits added to a table, wherever compaction has put them since. Each file is read once,
/// so ask for many commits together. They come in no set order.
Result<> read_committed(Store& store, std::span<const Entry* const> commits, std::string_view root,
                        std::span<const ColumnSpec> columns,
                        const std::function<Result<>(const ParquetBatch&, const Entry& commit)>& visit);

}  // namespace gateline::lake
