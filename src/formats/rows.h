#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "base/text.h"
#include "formats/csv_line.h"

namespace gateline {

/// Records as cells of text, each with its physical line and raw bytes. Every record has `columns` cells.
///
/// A cell is found, not copied: it lies between two neighbouring `bounds` in `text`. A record that does not fit that
/// scheme is written again after the input, with each cell in plain quotes.
struct Rows {
  struct Record {
    /// The index in `bounds` of the position just before the first cell.
    std::uint32_t first;
    /// The raw bytes in `text`, without the newline.
    std::uint32_t begin, end;
    std::uint32_t line;
    /// One more than an index into `irregularities`, or 0.
    std::uint32_t irregularity;
  };

  struct Irregularity {
    /// How many cells were written. Missing ones read as blank, and surplus ones are left out.
    std::uint32_t cells;
    bool surplus_is_blank;
    std::vector<std::pair<std::uint32_t, csv::Quoting>> quoting;
  };

  Buffer<char> text;
  Buffer<std::uint32_t> bounds;
  Buffer<Record> records;
  std::vector<Irregularity> irregularities;
  std::size_t columns = 0;
  /// Lines of nothing but delimiters and quotes. Like blank lines, they are not records.
  std::vector<std::uint32_t> empty_lines;
  /// False promises that every cell is printable ASCII.
  bool unusual_bytes = false;

  [[nodiscard]] std::size_t size() const { return records.size(); }

  /// The bytes of a record as they were read, without the line end.
  [[nodiscard]] std::string_view raw(std::size_t row) const {
    const std::string_view bytes{text.data() + records[row].begin, records[row].end - records[row].begin};
    return bytes.ends_with('\r') ? bytes.substr(0, bytes.size() - 1) : bytes;
  }

  /// A cell without its quotes and the padding outside them. Eight bytes past its start can always be read.
  [[nodiscard]] std::string_view padded_cell(std::size_t row, std::size_t column) const {
    const std::uint32_t* at = &bounds[records[row].first + column];
    const std::uint32_t begin = at[0] + 1;
    return unquote({text.data() + begin, at[1] - begin});
  }

  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const {
    return trim(padded_cell(row, column));
  }

  static std::string_view unquote(std::string_view cell) {
    cell = trim(cell);
    return cell.starts_with('"') ? std::string_view{cell.data() + 1, cell.size() - 2} : cell;
  }

  /// Forgets everything but keeps the memory.
  void clear();
  /// Adds a record whose raw bytes are already in `text`. Call seal() after the last.
  void add(Record record, std::span<const std::string_view> cells);
  void seal();
};

}  // namespace gateline
