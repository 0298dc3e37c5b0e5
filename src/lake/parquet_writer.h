#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "base/result.h"
#include "lake/parquet_column.h"
#include "lake/parquet_schema.h"
#include "lake/store.h"

namespace gateline::lake {

/// Writes a Parquet file a batch at a time: give every column the batch's rows, then call end_batch().
/// Different columns may be written from different threads at once. Dropped unclosed, it writes no footer.
class ParquetWriter {
 public:
  ParquetWriter(Sink& sink, std::span<const ColumnSpec> specs);
  ParquetWriter(ParquetWriter&& other) noexcept;
  ~ParquetWriter();

  ColumnWriter& column(std::size_t index) { return columns_[index]; }
  /// For a column that often repeats another of its type. Call it before either is given the batch. If it returns true,
  /// give the batch to the other alone: their pages are made once, for as long as they are equal within a row group.
  bool repeats(std::size_t index, std::size_t other, bool is_equal);
  /// Hands the row group to the sink once it has about a million rows or 64 MB. A failure shows in close().
  void end_batch(std::size_t rows);
  /// Ends the file and closes the sink. Returns the number of rows.
  Result<std::uint64_t> close();

 private:
  class Container;

  void end_row_group();

  std::vector<ColumnWriter> columns_;
  /// For each column, the one that holds its pages.
  std::vector<std::size_t> holders_;
  std::unique_ptr<Container> container_;
  std::uint64_t rows_ = 0;
  std::uint64_t group_rows_ = 0;
};

}  // namespace gateline::lake
