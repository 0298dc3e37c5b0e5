#pragma once

#include <string_view>

namespace gateline {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// False for the later bytes of a character of UTF-8.
constexpr bool starts_character(char byte) { return (byte & 0xC0) != 0x80; }

constexpr std::string_view without_bom(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

}  // namespace gateline
