#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "base/buffer.h"

/// A compact form for data that this program writes and reads back itself, so nothing is checked.
namespace gateline {

inline constexpr std::size_t kMostPackedNumber = 10;

/// Seven bits a byte. Returns the end.
inline char* pack_number(char* out, std::uint64_t number) {
  for (; number >= 0x80; number >>= 7) *out++ = static_cast<char>(number | 0x80);
  *out++ = static_cast<char>(number);
  return out;
}

inline void pack_number(Buffer<char>& out, std::uint64_t number) {
  const char* const end = pack_number(extend(out, kMostPackedNumber), number);
  out.resize(end - out.data());
}

inline void pack_text(Buffer<char>& out, std::string_view text) {
  pack_number(out, text.size());
  append(out, text);
}

/// Makes small numbers of small differences, whatever their sign.
constexpr std::uint64_t zigzag(std::uint64_t difference) { return difference << 1 ^ (0 - (difference >> 63)); }
constexpr std::uint64_t unzigzag(std::uint64_t number) { return number >> 1 ^ (0 - (number & 1)); }

struct Unpacker {
  const char* at;

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at++);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
  }
  std::string_view bytes(std::size_t size) { return {std::exchange(at, at + size), size}; }
  std::string_view text() { return bytes(number()); }
  template <class T>
  T plain() {
    return load<T>(std::exchange(at, at + sizeof(T)));
  }
};

}  // namespace gateline
