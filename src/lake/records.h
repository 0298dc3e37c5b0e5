#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string_view>
#include <variant>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "lake/parquet_writer.h"

namespace gateline::lake {

/// A value for RecordWriter::add(); `{}` and std::nullopt are null. It refers to its text, without a copy.
/// An integer serves an int32, int64 or decimal column, and must fit it.
struct Cell {
  Cell() = default;
  Cell(std::nullopt_t /*null*/) {}
  template <std::integral T>
  Cell(T number) : value(static_cast<std::conditional_t<std::same_as<T, bool>, bool, std::int64_t>>(number)) {}
  Cell(double number) : value(number) {}
  template <std::convertible_to<std::string_view> T>
  Cell(const T& text) : value(std::string_view{text}) {}
  Cell(Date date) : value(date) {}
  Cell(Instant instant) : value(instant) {}
  template <class T>
  Cell(const std::optional<T>& maybe) : Cell(maybe ? Cell{*maybe} : Cell{}) {}

  std::variant<std::monostate, bool, std::int64_t, double, std::string_view, Date, Instant> value;
};

inline Cell null_if_empty(std::string_view text) { return text.empty() ? Cell{} : Cell{text}; }

/// Writes a Parquet file a row at a time, in bounded memory, for one thread at a time. A map can only be null.
class RecordWriter {
 public:
  RecordWriter(Sink& sink, std::span<const ColumnSpec> specs);
  RecordWriter(RecordWriter&& other) noexcept;
  ~RecordWriter();

  /// One cell for each column. In a text column, bytes that are not UTF-8 are spelt \xNN; binary is kept as it is.
  void add(std::span<const Cell> cells);
  void add(std::initializer_list<Cell> cells) { add(std::span{cells.begin(), cells.size()}); }
  /// Ends the file and closes the sink. Returns the number of rows.
  Result<std::uint64_t> close();

 private:
  class Pending;

  void flush();

  ParquetWriter writer_;
  std::vector<Pending> columns_;
  std::size_t pending_rows_ = 0;
  std::size_t pending_bytes_ = 0;
};

}  // namespace gateline::lake
