#pragma once

#include <string>
#include <vector>

#include "lake/parquet_writer.h"
#include "quality/verdicts.h"

namespace gateline::lake {

/// The stored columns of a declared table: its fields, the seconds beside each time, `extra`, `source_line` and
/// `version_id`.
std::vector<ColumnSpec> columns_of(const Table& table);

/// Writes the valid rows of a table's batches, with null for the cells that are set aside.
class TableWriter {
 public:
  TableWriter(Sink& sink, const Table& table, std::string version_id)
      : writer_(sink, columns_of(table)), version_id_(std::move(version_id)) {}

  void write(const Batch& batch, const Verdicts& verdicts);
  /// Returns the number of rows in the file.
  Result<std::uint64_t> close() { return writer_.close(); }

 private:
  void write_field(const Batch& batch, const Verdicts& verdicts, int slot, std::size_t column);
  void write_extra(const Batch& batch, const Verdicts& verdicts, ColumnWriter& out);
  /// Picks the rows at hand that have a value in a slot.
  void select_filled(const Batch& batch, const Verdicts& verdicts, int slot);
  template <class T>
  std::span<const T> gather(const Buffer<T>& values, Buffer<T>& dense) const;

  ParquetWriter writer_;
  std::string version_id_;

  /// The valid rows at hand, and of those the ones that are filled in the column at hand.
  Buffer<std::uint32_t> rows_, some_rows_;
  std::span<const std::uint32_t> filled_;
  /// Empty if all are filled.
  Buffer<std::uint8_t> defined_;
  Buffer<std::int32_t> ints_;
  Buffer<std::int64_t> longs_;
  Buffer<double> reals_;
  std::vector<std::string_view> texts_, names_;
};

}  // namespace gateline::lake
