#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

/// The careful CSV splitter, which defines the dialect. The vector code is a short cut for regular lines.
namespace gateline::csv {

struct Dialect {
  char delimiter = ',';
  /// The header's number of cells.
  std::size_t columns = 0;
};

enum class Quoting : std::uint8_t {
  sound,
  /// A quote inside an unquoted cell, as in 5" Gate. It is taken literally.
  stray,
  /// A lone quote inside a quoted cell, so the value is in doubt.
  ambiguous,
  /// The cell's opening quote never closes.
  unclosed,
};

struct Cell {
  /// Without outer quotes and the padding around them, and with doubled quotes made single.
  std::string text;
  Quoting quoting = Quoting::sound;
};

/// Splits one record, given without its line end.
std::vector<Cell> split_record(std::string_view record, char delimiter);

/// How far a quoted line break may carry a record past its first line.
inline constexpr std::size_t kContinuationBytes = 1 << 16;

/// The length, up to its newline, of the record at the start of `text`. A record runs on past its first line only
/// if that makes it whole and regular; otherwise the line stands alone, so that an open quote swallows nothing.
std::size_t record_length(std::string_view text, const Dialect& dialect);

}  // namespace gateline::csv
