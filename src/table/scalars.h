#pragma once

#include <fast_float/fast_float.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "base/buffer.h"

/// Parsers for the cells that come by the million. Each takes text that is not empty.
namespace gateline {

inline bool parse_integer(std::string_view text, std::int32_t& value) {
  const bool negative = text[0] == '-';
  if (text.size() > 1 && (negative || text[0] == '+')) text.remove_prefix(1);
  std::int64_t magnitude = 0;
  for (const char c : text) {
    const auto digit = static_cast<unsigned char>(c - '0');
    if (digit > 9 || magnitude > std::numeric_limits<std::int32_t>::max()) return false;
    magnitude = magnitude * 10 + digit;
  }
  value = static_cast<std::int32_t>(negative ? -magnitude : magnitude);
  return value == (negative ? -magnitude : magnitude);
}

/// H:MM:SS, HH:MM:SS or HHH:MM:SS as seconds. It reads eight bytes, even of a shorter text.
inline bool parse_service_time(std::string_view text, std::int32_t& seconds) {
  std::uint64_t bytes = 0;
  unsigned hundreds = 0;
  if (text.size() == 8 || text.size() == 7) [[likely]] {
    bytes = load<std::uint64_t>(text.data());  // NOLINT(bugprone-suspicious-stringview-data-usage)
    bytes = text.size() == 7 ? bytes << 8 | '0' : bytes;
  } else if (text.size() == 9) {
    hundreds = static_cast<unsigned char>(text[0] - '0');
    bytes = load<std::uint64_t>(&text[1]);
  }
  // Each byte becomes its digit, and each colon 0. The sum sets the top bit of any byte that is over its limit.
  const std::uint64_t digits = bytes ^ load<std::uint64_t>("00:00:00");
  if ((((digits + 0x767A7F767A7F7676) | digits) & 0x8080808080808080) != 0 || hundreds > 9) return false;
  const std::uint64_t pairs = digits * 10 + (digits >> 8);
  seconds = static_cast<std::int32_t>((hundreds * 100ULL + (pairs & 0xFF)) * 3600 + (pairs >> 24 & 0xFF) * 60 +
                                      (pairs >> 48 & 0xFF));
  return true;
}

/// Only finite numbers.
inline bool parse_real(std::string_view text, double& value) {
  constexpr auto kFormat = fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus |
                           fast_float::chars_format::no_infnan;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value, kFormat);
  return error == std::errc{} && end == text.end();
}

}  // namespace gateline
