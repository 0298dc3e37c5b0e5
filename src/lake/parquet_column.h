#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "lake/parquet_schema.h"

namespace gateline::lake {

/// One byte a row, 1 for a value and 0 for null; or empty if no row is null.
using Defined = std::span<const std::uint8_t>;
/// The text need only last until the next call.
using TextOfKey = std::function<std::string_view(std::int32_t key)>;

class Chunk;

/// Encodes and compresses a column of a ParquetWriter. Each call makes its own pages, so calls should be large.
/// Values are dense: there is none for a null row. Nothing is referred to after a call returns.
/// Text must be UTF-8, which is not checked here: some engines refuse the whole file otherwise.
class ColumnWriter {
 public:
  explicit ColumnWriter(Type type);
  ColumnWriter(ColumnWriter&& other) noexcept;
  ~ColumnWriter();

  /// For any type.
  void write_nulls(std::size_t rows);
  /// For int32 and date.
  void write(Defined defined, std::span<const std::int32_t> values);
  /// For int64, timestamp and decimal.
  void write(Defined defined, std::span<const std::int64_t> values);
  void write(Defined defined, std::span<const double> values);
  /// For boolean: each value is 0 or 1.
  void write(Defined defined, std::span<const std::uint8_t> values);
  /// For text and binary, as are the next two.
  void write(Defined defined, std::span<const std::string_view> values);
  /// Each key stands for one text throughout the file, and no two for the same. `text_of` is asked on a key's first
  /// use in a row group. Keys are small and not negative: the column keeps four bytes for each up to the largest.
  void write_keyed(Defined defined, std::span<const std::int32_t> keys, const TextOfKey& text_of);
  void write_constant(std::size_t rows, std::string_view text);
  /// `entries` has a count for each row; a row with none is null. A row's keys must differ.
  void write_map(std::span<const std::uint32_t> entries, std::span<const std::string_view> keys,
                 std::span<const std::string_view> values);

 private:
  friend class ParquetWriter;

  Type type_;
  /// Since the file began.
  std::uint64_t rows_ = 0;
  /// Two for a map, else one.
  std::vector<Chunk> chunks_;
};

}  // namespace gateline::lake
