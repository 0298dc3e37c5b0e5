#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "base/result.h"
#include "lake/parquet_schema.h"
#include "lake/store.h"

namespace gateline::lake {

/// A column of a batch. `defined` and the span for the column's type have an element for every row, which is zero
/// or empty where the row is null.
struct ColumnValues {
  std::span<const std::uint8_t> defined;
  /// For boolean, int32, int64, date, timestamp and decimal.
  std::span<const std::int64_t> integers;
  std::span<const double> reals;
  /// For text and binary. For a map, its keys and values in turn, each as pack_text() writes it.
  std::span<const std::string_view> texts;
};

/// A few thousand rows at most, valid during the call that is given them.
struct ParquetBatch {
  std::size_t rows = 0;
  /// In the order asked for.
  std::span<const ColumnValues> columns;
};

/// Reads some columns of a file, in order and in bounded memory, until `visit` fails. A column that the file lacks
/// is all null. A file that is missing or damaged, or has another kind of value in a column,
/// is the data's fault.
Result<> read_parquet(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                      const std::function<Result<>(const ParquetBatch&)>& visit);

}  // namespace gateline::lake
