#include "base/text.h"

#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "base/characters.h"
#include "base/format.h"

namespace gateline {
namespace {

std::string escape(std::string_view bytes, bool controls, std::size_t width) {
  std::string text;
  for (std::size_t count = 0; !bytes.empty(); ++count) {
    if (count == width) return text + "…";
    const std::string_view before = bytes;
    const std::int32_t character = next_character(bytes);
    const std::string_view taken = before.substr(0, before.size() - bytes.size());
    if (character >= 0 && (!controls || u_charType(character) != U_CONTROL_CHAR)) {
      text += taken;
    } else {
      for (const char byte : taken) text += formatted("\\x{:02X}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> costs(b.size() + 1);
  std::ranges::iota(costs, 0);
  for (const char c : a) {
    std::size_t diagonal = costs[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t cost = std::min({costs[j] + 1, costs[j - 1] + 1, diagonal + (c == b[j - 1] ? 0 : 1)});
      diagonal = costs[j];
      costs[j] = cost;
    }
  }
  return costs.back();
}

}  // namespace

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 0x80;
}

std::int32_t next_character(std::string_view& text) {
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(text.data());
  const int size = static_cast<int>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  int taken = 0;
  UChar32 character = 0;
  U8_NEXT(bytes, taken, size, character);  // NOLINT(bugprone-inc-dec-in-conditions)
  text.remove_prefix(taken);
  return character;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  while (!text.empty()) {
    if (next_character(text) < 0) return false;
  }
  return true;
}

std::string to_utf8(std::string_view bytes) {
  return is_utf8(bytes) ? std::string{bytes} : escape(bytes, false, std::numeric_limits<std::size_t>::max());
}

std::string printable(std::string_view bytes, std::size_t width) { return escape(bytes, true, width); }

std::string to_hex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += {"0123456789abcdef"[byte >> 4 & 15], "0123456789abcdef"[byte & 15]};
  return text;
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char c : text) {
    const bool is_letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
    const bool is_plain = is_letter || is_digit(c) || std::string_view{"-._~"}.contains(c) || kept.contains(c);
    encoded += is_plain ? std::string{c} : formatted("%{:02X}", static_cast<unsigned char>(c));
  }
  return encoded;
}

std::string ascii_lower(std::string_view text) {
  std::string lower{text};
  for (char& c : lower) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
  return lower;
}

std::string fold_case(std::string_view text) {
  if (is_ascii(text)) return ascii_lower(text);
  std::string folded;
  while (!text.empty()) {
    const std::int32_t character = next_character(text);
    const UChar32 lower = character < 0 ? 0xFFFD : u_tolower(u_toupper(character));
    std::array<char, U8_MAX_LENGTH> bytes{};
    std::size_t size = 0;
    U8_APPEND_UNSAFE(bytes, size, lower);
    folded.append(bytes.data(), size);
  }
  return folded;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t at = 0; !text.empty() && at <= text.size(); at += parts.back().size() + 1) {
    parts.push_back(text.substr(at, text.find(separator, at) - at));
  }
  return parts;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(&part == parts.data() ? "" : separator).append(part);
  return text;
}

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

std::string counted(std::uint64_t number, std::string_view noun) {
  return formatted("{} {}{}", grouped(number), noun, number == 1 ? "" : "s");
}

std::string did_you_mean(std::string_view word, std::span<const std::string_view> candidates) {
  const std::string lower = ascii_lower(word.substr(0, 100));
  std::string_view best;
  std::size_t least = std::max<std::size_t>(2, lower.size() / 4) + 1;
  for (const std::string_view candidate : candidates) {
    if (const std::size_t distance = edit_distance(lower, ascii_lower(candidate)); distance < least) {
      least = distance;
      best = candidate;
    }
  }
  return best.empty() ? "" : formatted(" Did you mean {}?", best);
}

}  // namespace gateline
