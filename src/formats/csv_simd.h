#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"

/// The vector code of the CSV scanner. It reads up to kOverread bytes past the end of its text.
namespace gateline::simd {

inline constexpr std::size_t kOverread = 64;

struct Separators {
  /// Where the scan stopped: the end, or the first byte that needs the careful splitter.
  std::size_t stop;
  std::size_t newlines;
  /// Whether a byte outside printable ASCII was seen, line ends apart. It may err towards true.
  bool unusual_bytes;
};

/// From the start of a line, appends the position of each delimiter and newline outside quotes. It stops at a quote
/// that neither opens nor closes a cell, and at a newline inside quotes.
Separators find_separators(std::string_view text, std::size_t from, char delimiter, Buffer<std::uint32_t>& positions);

/// Marks the end of a line that holds an odd number of quotes.
inline constexpr std::uint32_t kOddQuotes = 1U << 31;

/// Replaces `positions` with those of the newlines.
void find_line_ends(std::string_view text, Buffer<std::uint32_t>& positions);

}  // namespace gateline::simd
