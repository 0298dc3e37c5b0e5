#pragma once

#include <cstdint>
#include <string_view>

#include "base/buffer.h"

namespace gateline::realtime {

/// The tag of a field that is a varint, eight bytes, a counted run of bytes, or four bytes.
constexpr std::uint32_t varint_at(std::uint32_t field) { return field << 3; }
constexpr std::uint32_t fixed64_at(std::uint32_t field) { return field << 3 | 1; }
constexpr std::uint32_t bytes_at(std::uint32_t field) { return field << 3 | 2; }
constexpr std::uint32_t fixed32_at(std::uint32_t field) { return field << 3 | 5; }

/// Reads the fields of one protobuf message. No library gives each entity's own bytes, goes on after a broken one,
/// and tells an unknown enum value from an absent one. After a fault it sets `broken` and is at its end.
class Wire {
 public:
  Wire(std::string_view bytes, bool& broken) : at_(bytes.data()), end_(at_ + bytes.size()), broken_(broken) {}

  [[nodiscard]] bool more() const { return at_ != end_; }
  std::uint32_t tag() { return static_cast<std::uint32_t>(varint()); }

  [[gnu::always_inline]] std::uint64_t varint() {
    if (at_ != end_ && static_cast<signed char>(*at_) >= 0) [[likely]]
      return static_cast<unsigned char>(*at_++);
    if (end_ - at_ >= 8) {
      // Five bytes, as every POSIX time of this century takes.
      const auto word = load<std::uint64_t>(at_);
      if ((word & 0x80'80808080) == 0x00'80808080) {
        at_ += 5;
        return (word & 0x7F) | (word >> 1 & 0x3F80) | (word >> 2 & 0x1FC000) | (word >> 3 & 0xFE00000) |
               (word >> 4 & 0x7'F0000000);
      }
    }
    std::uint64_t value = 0;
    for (int shift = 0; shift < 70 && at_ != end_; shift += 7) {
      const auto byte = static_cast<unsigned char>(*at_++);
      value |= std::uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    return give_up(), 0;
  }

  [[gnu::always_inline]] std::string_view bytes() { return take(varint()); }

  template <class T>
  T fixed() {
    const std::string_view taken = take(sizeof(T));
    return taken.empty() ? T{} : load<T>(&taken.front());
  }

  /// Passes over an extension, or any other field that the caller does not know.
  [[gnu::always_inline]] void skip(std::uint32_t unknown) {
    constexpr std::uint32_t kGroupStart = 3, kGroupEnd = 4;
    for (std::size_t depth = 0;; unknown = tag()) {
      const std::uint32_t type = unknown & 7;
      if (unknown < 8 || type > 5 || (type == kGroupEnd && depth == 0)) return give_up();
      if (type == kGroupStart) {
        ++depth;
      } else if (type == kGroupEnd) {
        --depth;
      } else {
        const std::uint64_t number = type % 2 == 0 ? varint() : type == 1 ? 8 : 4;
        if (type != 0) take(number);
      }
      if (depth == 0) return;
    }
  }

 private:
  void give_up() {
    broken_ = true;
    at_ = end_;
  }

  std::string_view take(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - at_)) [[unlikely]]
      return give_up(), std::string_view{};
    at_ += size;
    return {at_ - size, size};
  }

  const char* at_;
  const char* end_;
  bool& broken_;
};

}  // namespace gateline::realtime
