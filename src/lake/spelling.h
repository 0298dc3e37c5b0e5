#pragma once

#include <charconv>
#include <cstdint>
#include <string_view>

#include "base/buffer.h"
#include "base/time.h"
#include "formats/deflate.h"
#include "lake/parquet_reader.h"

/// Stored values as text. Each function writes at `out` and returns the end.
namespace gateline::lake {

/// The room that any value but a text needs. The longest is a tiny double without an exponent.
inline constexpr std::size_t kMostSpelt = 330;

/// Appends a line for each row from `first` to `end`.
using SpellRows =
    std::function<void(std::span<const ColumnValues> values, std::size_t first, std::size_t end, Buffer<char>& out)>;

/// Replaces what `out` holds with the lines of one row group.
Result<> deflate_rows(Store& store, std::string_view key, int group, std::span<const ColumnSpec> columns,
                      const SpellRows& spell, Deflated& out);

/// The size of all the texts in some rows, by which to make room for them.
std::size_t text_bytes(std::span<const ColumnValues> columns, std::size_t first, std::size_t rows);

/// Copies a text a word at a time. Returns null if it has a control character or one of `Special`, and so must be
/// written another way.
template <char... Special>
[[gnu::always_inline]] inline char* copy_plain(char* out, std::string_view text) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  std::uint64_t found = 0;
  const auto copy = [&]<class Word>(std::size_t at) {
    const auto bytes = load<Word>(&text[at]);
    std::memcpy(out + at, &bytes, sizeof bytes);
    // A byte's top bit is set by the borrow if it was less than what is taken from it.
    const auto any_below = [](std::uint64_t word, std::uint64_t limit) { return (word - kOnes * limit) & ~word; };
    found |= static_cast<Word>((any_below(bytes, ' ') | ... | any_below(bytes ^ kOnes * Special, 1)));
  };
  const std::size_t size = text.size();
  if (size >= 8) {
    for (std::size_t at = 0; at + 8 < size; at += 8) copy.template operator()<std::uint64_t>(at);
    copy.template operator()<std::uint64_t>(size - 8);
  } else if (size >= 4) {
    copy.template operator()<std::uint32_t>(0);
    copy.template operator()<std::uint32_t>(size - 4);
  } else {
    for (std::size_t at = 0; at < size; ++at) copy.template operator()<std::uint8_t>(at);
  }
  return (found & kOnes * 0x80) == 0 ? out + size : nullptr;
}

inline char* spell_integer(char* out, std::int64_t number) {
  if (number < 0 || number > 9) return std::to_chars(out, out + kMostSpelt, number).ptr;
  *out = static_cast<char>('0' + number);
  return out + 1;
}
/// The fewest digits that read back as the same finite number, with no exponent.
char* spell_real(char* out, double number);
/// Drops trailing zeros, down to `least_decimals`.
char* spell_decimal(char* out, std::int64_t units, int scale, int least_decimals);
/// 2026-03-02, or 20260302.
char* spell_date(char* out, Date date, bool dashes);
/// 2026-03-02T08:15:00.123456Z, with no fraction for a whole second.
char* spell_instant(char* out, Instant instant);

}  // namespace gateline::lake
