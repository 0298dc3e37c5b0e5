#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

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
/// is the data's fault. Given one of the file's row groups, it reads that alone.
Result<> read_parquet(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                      const std::function<Result<>(const ParquetBatch&)>& visit, std::optional<int> only_group = {});

/// As read_parquet(), for a caller that asks for each batch. Any one thread at a time may.
class ParquetScan {
 public:
  static Result<ParquetScan> open(Store& store, std::string_view key, std::span<const ColumnSpec> columns,
                                  std::optional<int> only_group = {});
  ParquetScan(ParquetScan&& other) noexcept;
  ParquetScan& operator=(ParquetScan&& other) noexcept;
  ~ParquetScan();

  /// It lasts until the next call, and has no rows at the end.
  Result<ParquetBatch> next();

 private:
  struct State;
  explicit ParquetScan(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

/// The row groups in which an int64 column may be null, or from `least` to `most`.
Result<std::vector<int>> groups_between(Store& store, std::string_view key, std::string_view column, std::int64_t least,
                                        std::int64_t most);

/// What a file's footer says.
struct ParquetOutline {
  std::uint64_t rows = 0;
  int groups = 0;
  /// Of the columns asked about, those that are not all null.
  std::vector<ColumnSpec> filled;
};

Result<ParquetOutline> outline_parquet(Store& store, std::string_view key, std::span<const ColumnSpec> columns);

}  // namespace gateline::lake
