#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include "base/buffer.h"
#include "base/hash.h"

namespace gateline {

/// An index into a table that stands for "no such row".
inline constexpr std::int32_t kNone = -1;

/// Maps 64-bit tags to indexes, by open addressing. A tag that is only a hash comes with `same(index)`, which
/// confirms a match.
class TagMap {
 public:
  explicit TagMap(std::size_t expected = 0) { rebuild(std::bit_ceil(std::max<std::size_t>(16, expected * 3 / 2 + 1))); }

  template <class Same>
  [[nodiscard]] std::int32_t find(std::uint64_t tag, const Same& same) const {
    return slots_[probe(tag, same)].index;
  }

  /// Returns the index already there, or else stores and returns `index`.
  template <class Same>
  std::int32_t insert(std::uint64_t tag, std::int32_t index, const Same& same) {
    Slot& slot = slots_[probe(tag, same)];
    if (slot.index != kNone) return slot.index;
    slot = {tag, index};
    if (++size_ * 3 > slots_.size() * 2) rebuild(slots_.size() * 2);
    return index;
  }

  [[nodiscard]] std::int32_t find(std::uint64_t tag) const { return find(tag, kAlways); }
  std::int32_t insert(std::uint64_t tag, std::int32_t index) { return insert(tag, index, kAlways); }
  [[nodiscard]] std::size_t size() const { return size_; }
  void prefetch(std::uint64_t tag) const { __builtin_prefetch(&slots_[home(tag)]); }

  void clear() {
    std::ranges::fill(slots_, Slot{0, kNone});
    size_ = 0;
  }

 private:
  struct [[gnu::packed]] Slot {
    std::uint64_t tag;
    std::int32_t index;
  };
  static constexpr auto kAlways = [](std::int32_t) { return true; };

  [[nodiscard]] std::size_t home(std::uint64_t tag) const {
    return (tag ^ tag >> 32) * 0xD6E8FEB86659FD93ULL >> shift_;
  }

  template <class Same>
  [[nodiscard]] std::size_t probe(std::uint64_t tag, const Same& same) const {
    for (std::size_t at = home(tag);; at = (at + 1) & mask_) {
      const Slot& slot = slots_[at];
      if (slot.index == kNone || (slot.tag == tag && same(slot.index))) return at;
    }
  }

  void rebuild(std::size_t capacity) {
    const auto old = std::exchange(slots_, Buffer<Slot>(capacity, Slot{0, kNone}));
    mask_ = capacity - 1;
    shift_ = std::countl_zero(mask_);
    for (const Slot& slot : old) {
      if (slot.index != kNone) slots_[probe(slot.tag, [](std::int32_t) { return false; })] = slot;
    }
  }

  Buffer<Slot> slots_;
  std::size_t size_ = 0;
  std::size_t mask_ = 0;
  int shift_ = 0;
};

inline constexpr std::size_t kExactTagBytes = 8;
/// Tags from here up are hashes. No character of UTF-8 has such a byte.
inline constexpr std::uint64_t kHashedTag = 0xF8ULL << 56;

/// A text of up to eight bytes, as most IDs are, is its own tag. A longer one is hashed.
inline std::uint64_t tag_of(std::string_view text) {
  const std::size_t size = text.size();
  if (size > kExactTagBytes) return hash_bytes(text) | kHashedTag;
  std::uint64_t bytes = 0;
  if (size >= 4) {
    bytes = load<std::uint32_t>(&text.front()) | std::uint64_t{load<std::uint32_t>(&text[size - 4])} << 8 * (size - 4);
  } else {
    for (const char byte : text) bytes = bytes << 8 | static_cast<unsigned char>(byte);
  }
  // The top byte of a shorter text is its size, so an eighth byte must not look like one.
  if (size == 8 && bytes >> 56 < 8) [[unlikely]]
    return hash_bytes(text) | kHashedTag;
  return bytes | std::uint64_t{size % 8} << 56;
}

/// Equality without a call, for the short texts that are compared by the million.
inline bool same_id(std::string_view a, std::string_view b) {
  if (a.size() != b.size()) return false;
  if (a.size() < 8) return tag_of(a) == tag_of(b);
  const auto differs = [&](std::size_t at) { return load<std::uint64_t>(&a[at]) != load<std::uint64_t>(&b[at]); };
  for (std::size_t at = 0; at + 8 < a.size(); at += 8) {
    if (differs(at)) return false;
  }
  return !differs(a.size() - 8);
}

/// Maps texts to indexes without holding the texts: `text_of(index)` gives them back.
class IdMap {
 public:
  explicit IdMap(std::size_t expected = 0) : tags_(expected) {}

  template <class TextOf>
  [[nodiscard]] std::int32_t find(std::string_view text, const TextOf& text_of) const {
    const std::uint64_t tag = tag_of(text);
    return tags_.find(tag, matcher(tag, text, text_of));
  }

  /// Returns the index already there, or else stores and returns `index`.
  template <class TextOf>
  std::int32_t insert(std::string_view text, std::int32_t index, const TextOf& text_of) {
    const std::uint64_t tag = tag_of(text);
    return tags_.insert(tag, index, matcher(tag, text, text_of));
  }

  [[nodiscard]] std::size_t size() const { return tags_.size(); }
  void prefetch(std::string_view text) const { tags_.prefetch(tag_of(text)); }
  void clear() { tags_.clear(); }

 private:
  template <class TextOf>
  static auto matcher(std::uint64_t tag, std::string_view text, const TextOf& text_of) {
    return [tag, text, &text_of](std::int32_t index) { return tag < kHashedTag || same_id(text_of(index), text); };
  }

  TagMap tags_;
};

}  // namespace gateline
