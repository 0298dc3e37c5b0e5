#pragma once

#include <fast_float/fast_float.h>

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

#include "base/buffer.h"

/// Parsers for the cells that come by the million. Each takes text that is not empty, and may read eight bytes past its
/// end.
namespace gateline {

/// The number in the first `count` bytes of a word, from 1 to 8; `bad` gains bits if one is no digit.
inline std::uint64_t read_digits(std::uint64_t word, std::size_t count, std::uint64_t& bad) {
  std::uint64_t digits = (word ^ 0x3030303030303030) << (64 - 8 * count);
  bad |= ((digits + 0x7676767676767676) | digits) & 0x8080808080808080;
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return (digits * 10000 + (digits >> 32)) & 0xFFFFFFFF;
}

inline bool parse_integer(std::string_view text, std::int32_t& value) {
  if (text.size() <= 8) [[likely]] {
    std::uint64_t bad = 0;
    value = static_cast<std::int32_t>(read_digits(load<std::uint64_t>(&text.front()), text.size(), bad));
    if (bad == 0) return true;
  }
  const auto [end, error] =
      std::from_chars(text.begin() + (text.starts_with('+') && !text.starts_with("+-") ? 1 : 0), text.end(), value);
  return error == std::errc{} && end == text.end();
}

/// H:MM:SS, HH:MM:SS or HHH:MM:SS as seconds.
inline bool parse_service_time(std::string_view text, std::int32_t& seconds) {
  std::uint64_t bytes = 0;
  unsigned hundreds = 0;
  if (text.size() == 8 || text.size() == 7) [[likely]] {
    bytes = load<std::uint64_t>(&text.front());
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
[[gnu::noinline]] inline bool parse_any_real(std::string_view text, double& value) {
  constexpr auto kFormat = fast_float::chars_format::general | fast_float::chars_format::allow_leading_plus |
                           fast_float::chars_format::no_infnan;
  const auto [end, error] = fast_float::from_chars(text.begin(), text.end(), value, kFormat);
  return error == std::errc{} && end == text.end();
}

/// The same, with a short cut for up to seven digits, a point and up to eight more. Those fit a double exactly, so
/// that the one division rounds correctly.
inline bool parse_real(std::string_view text, double& value) {
  static constexpr std::array<std::uint64_t, 9> kPowers{1,       10,        100,        1'000,      10'000,
                                                        100'000, 1'000'000, 10'000'000, 100'000'000};
  const std::size_t sign = text[0] == '-' ? 1 : 0;
  const char* start = text.data() + sign;
  const auto word = load<std::uint64_t>(start);
  // Digits have this bit, and a point does not.
  const std::size_t whole = std::countr_zero(~word & 0x1010101010101010) / 8;
  const std::size_t decimals = text.size() - sign - whole - 1;
  if (whole - 1 >= 7 || decimals - 1 >= 8 || start[whole] != '.') return parse_any_real(text, value);
  std::uint64_t bad = 0;
  std::uint64_t units = 0;
  if (whole + decimals < 8) {
    const std::uint64_t before = (1ULL << 8 * whole) - 1;
    units = read_digits((word & before) | (word >> 8 & ~before), whole + decimals, bad);
  } else {
    units = read_digits(word, whole, bad) * kPowers[decimals] +
            read_digits(load<std::uint64_t>(start + whole + 1), decimals, bad);
  }
  value = static_cast<double>(static_cast<std::int64_t>(units)) /
          static_cast<double>(static_cast<std::int64_t>(kPowers[decimals]));
  value = sign == 1 ? -value : value;
  return bad == 0 || parse_any_real(text, value);
}

}  // namespace gateline
