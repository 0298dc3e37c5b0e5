#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gateline {

/// Space or a control character.
constexpr bool is_padding(char c) { return static_cast<unsigned char>(c) <= ' '; }

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

bool is_ascii(std::string_view text);
bool is_utf8(std::string_view text);
/// Spells each byte that is not UTF-8 as \xNN.
std::string to_utf8(std::string_view bytes);
/// For one line of a terminal: also spells control characters as \xNN, and cuts at `width` characters.
std::string printable(std::string_view bytes, std::size_t width = 400);
/// Takes the first character off a text. Returns a negative number for bytes that are not UTF-8.
std::int32_t next_character(std::string_view& text);

std::string to_hex(std::string_view bytes);
/// Escapes all but the characters that a URI never reserves, and those of `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = "");
std::string ascii_lower(std::string_view text);
/// Equal for texts that differ only in letter case, in any script.
std::string fold_case(std::string_view text);

std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(std::span<const std::string> parts, std::string_view separator);
/// 1,234,567
std::string grouped(std::uint64_t number);
/// "1 row", "2,000 rows"
std::string counted(std::uint64_t number, std::string_view noun);
/// " Did you mean X?" for the candidate nearest to a mistyped word, or nothing.
std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace gateline
