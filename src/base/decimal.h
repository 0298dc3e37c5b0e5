#pragma once

#include <cstdint>
#include <expected>
#include <string_view>

namespace gateline {

/// An exact amount, read from its text without passing through a double.
struct Decimal {
  /// The amount times ten to the power of the scale asked for. It has at most 18 digits.
  std::int64_t units;
  /// The number of decimals as written: 2 for "2.50".
  int written_scale;
};

enum class DecimalError : std::uint8_t { not_a_number, too_precise, too_large };

/// Reads [sign] digits [. digits] [e exponent]. It never rounds.
std::expected<Decimal, DecimalError> parse_decimal(std::string_view text, int scale);

}  // namespace gateline
