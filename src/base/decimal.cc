#include "base/decimal.h"

#include <charconv>

namespace gateline {

std::expected<Decimal, DecimalError> parse_decimal(std::string_view text, int scale) {
  constexpr std::int64_t kMostBeforeShift = 99'999'999'999'999'999;
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);

  std::int16_t exponent = 0;
  if (const auto at = text.find_first_of("eE"); at != std::string_view::npos) {
    const std::string_view power = text.substr(at + (text.substr(at + 1).starts_with('+') ? 2 : 1));
    const auto [end, error] = std::from_chars(power.begin(), power.end(), exponent);
    if (error != std::errc{} || end != power.end() || text.contains("+-")) {
      return std::unexpected(DecimalError::not_a_number);
    }
    text = text.substr(0, at);
  }
  const auto point = text.find('.');
  const bool has_point = point != std::string_view::npos;
  if (text.find_first_not_of("0123456789.") != std::string_view::npos || point != text.rfind('.') ||
      text.size() == (has_point ? 1 : 0)) {
    return std::unexpected(DecimalError::not_a_number);
  }

  const auto whole = static_cast<int>(has_point ? point : text.size());
  int wanted = whole + exponent + scale;  // How many leading digits make up the units.
  std::int64_t units = 0;
  for (std::size_t at = 0; at < text.size() || wanted > 0; ++at) {
    if (at == point) continue;
    const int digit = at < text.size() ? text[at] - '0' : 0;
    if (wanted-- <= 0) {
      if (digit != 0) return std::unexpected(DecimalError::too_precise);
    } else if (units > kMostBeforeShift) {
      return std::unexpected(DecimalError::too_large);
    } else {
      units = units * 10 + digit;
    }
  }
  return Decimal{negative ? -units : units, (has_point ? static_cast<int>(text.size()) - whole - 1 : 0) - exponent};
}

}  // namespace gateline
