#include "lake/parquet_encoding.h"

#define ZSTD_STATIC_LINKING_ONLY  // For ZSTD_c_literalCompressionMode.
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <memory>
#include <utility>

#include "base/packing.h"
#include "base/result.h"

// Compiles a function, with what is inlined into it, for wider vectors too; the choice is made at load time.
// Clang, which makes the sanitized builds, leaves out the constructors that such a function calls.
#if defined(__x86_64__) && !defined(__clang__)
#define GL_VECTORISED [[gnu::target_clones("avx2", "default")]]
#else
#define GL_VECTORISED
#endif

namespace gateline::lake {
namespace {

static_assert(std::endian::native == std::endian::little);

/// Values are packed eight at a time, which makes whole bytes at any width.
constexpr std::size_t kGroup = 8;
/// Packing stores whole words, and so may touch this many bytes past its end.
constexpr std::size_t kSlack = 8;
/// Arrow unpacks a miniblock of fewer than 64 int64 values one by one, several times as slowly.
constexpr std::size_t kBlock = 256;
constexpr std::size_t kMiniblocks = 4;
constexpr std::size_t kMiniblock = kBlock / kMiniblocks;

char* put_zigzag(char* at, std::int64_t value) { return pack_number(at, zigzag(value)); }

/// Keeps what was written up to `end`.
void cut(Buffer<char>& out, const char* end) { out.resize(end - out.data()); }

template <class T, std::size_t Width>
void pack_groups(char* __restrict at, const T* __restrict values, std::size_t groups) {
  for (; groups > 0; --groups, values += kGroup, at += Width) {
    std::uint64_t word = 0;
#pragma GCC unroll 8
    for (std::size_t index = 0; index < kGroup; ++index) {
      const std::size_t bit = index * Width % 64;
      const std::uint64_t value = values[index];
      word |= value << bit;
      if (bit + Width >= 64) {
        std::memcpy(at + index * Width / 64 * 8, &word, sizeof word);
        word = value >> 1 >> (63 - bit);
      }
    }
    if (Width % 8 != 0) std::memcpy(at + Width / 8 * 8, &word, sizeof word);
  }
}

template <class T>
char* pack(char* at, const T* values, std::size_t groups, int width) {
  static constexpr auto kPackers = []<std::size_t... Width>(std::index_sequence<Width...>) {
    return std::array{&pack_groups<T, Width>...};
  }(std::make_index_sequence<std::numeric_limits<T>::digits + 1>{});
  kPackers[width](at, values, groups);
  return at + groups * width;
}

char* write_run(char* at, std::uint32_t value, std::size_t count, int width) {
  at = pack_number(at, count << 1);
  std::memcpy(at, &value, sizeof value);
  return at + (width + 7) / 8;
}

/// Only the last values of a page may leave a group incomplete.
char* write_packed(char* at, std::span<const std::uint32_t> values, int width) {
  if (values.empty()) return at;
  at = pack_number(at, (values.size() + kGroup - 1) / kGroup << 1 | 1);
  at = pack(at, values.data(), values.size() / kGroup, width);
  if (values.size() % kGroup == 0) return at;
  std::array<std::uint32_t, kGroup> rest{};
  std::ranges::copy(values.last(values.size() % kGroup), rest.begin());
  return pack(at, rest.data(), 1, width);
}

bool group_is(const std::uint32_t* values, std::uint32_t value) {
  if (values[kGroup - 1] != value) return false;
  std::uint32_t difference = 0;
  for (std::size_t index = 0; index < kGroup; ++index) difference |= values[index] ^ value;
  return difference == 0;
}

/// Encodes the `count` steps after values[0], and widens the bounds. It reads a whole block whatever the count.
template <class T>
[[gnu::always_inline]] inline char* write_block(char* at, const T* values, std::size_t count, Bounds& bounds) {
  using Unsigned = std::make_unsigned_t<T>;
  std::array<Unsigned, kBlock> steps;
  T least_step = std::numeric_limits<T>::max();
  T min = values[0];
  T max = values[0];
  for (std::size_t index = 0; index < kBlock; ++index) {
    const T value = values[index + 1];
    steps[index] = static_cast<Unsigned>(value) - static_cast<Unsigned>(values[index]);
    least_step = std::min(least_step, static_cast<T>(steps[index]));
    min = std::min(min, value);
    max = std::max(max, value);
  }
  bounds = {std::min<std::int64_t>(bounds.min, min), std::max<std::int64_t>(bounds.max, max)};

  at = put_zigzag(at, least_step);
  char* const widths = at;
  std::memset(widths, 0, kMiniblocks);
  at += kMiniblocks;
  for (std::size_t mini = 0; mini * kMiniblock < count; ++mini) {
    Unsigned* const part = &steps[mini * kMiniblock];
    Unsigned bits = 0;
    for (std::size_t index = 0; index < kMiniblock; ++index) {
      part[index] -= static_cast<Unsigned>(least_step);
      bits |= part[index];
    }
    const int width = aligned_width(std::bit_width(bits));
    widths[mini] = static_cast<char>(width);
    at = pack(at, part, kMiniblock / kGroup, width);
  }
  return at;
}

template <class T>
[[gnu::always_inline]] inline Bounds write_deltas(Buffer<char>& out, std::span<const T> values) {
  constexpr std::size_t kBlockBytes = kMostPackedNumber + kMiniblocks + kBlock * sizeof(T);
  const T first = values.empty() ? 0 : values[0];
  Bounds bounds{first, first};
  char* at = extend(out, 4 * kMostPackedNumber + (values.size() / kBlock + 1) * kBlockBytes + kSlack);
  at = pack_number(at, kBlock);
  at = pack_number(at, kMiniblocks);
  at = pack_number(at, values.size());
  at = put_zigzag(at, first);
  for (; values.size() > kBlock; values = values.subspan(kBlock)) at = write_block(at, values.data(), kBlock, bounds);
  if (values.size() > 1) {
    std::array<T, kBlock + 1> rest;
    std::fill(std::ranges::copy(values, rest.begin()).out, rest.end(), values.back());
    at = write_block(at, rest.data(), values.size() - 1, bounds);
  }
  cut(out, at);
  return bounds;
}

GL_VECTORISED Bounds write_deltas32(Buffer<char>& out, std::span<const std::int32_t> values) {
  return write_deltas(out, values);
}

GL_VECTORISED Bounds write_deltas64(Buffer<char>& out, std::span<const std::int64_t> values) {
  return write_deltas(out, values);
}

}  // namespace

void put_run(Buffer<char>& out, std::uint32_t value, std::size_t count, int width) {
  cut(out, write_run(extend(out, kMostPackedNumber + sizeof value), value, count, width));
}

void put_hybrid(Buffer<char>& out, std::span<const std::uint32_t> values, int width) {
  // At worst, each group has a header of its own.
  char* at = extend(out, (values.size() / kGroup + 1) * (width + 2) + kMostPackedNumber + kSlack);
  std::size_t written = 0;
  for (std::size_t next = 0; next + kGroup <= values.size();) {
    const std::uint32_t value = values[next];
    if (!group_is(&values[next], value)) {
      next += kGroup;
      continue;
    }
    std::size_t end = next + kGroup;
    while (end + kGroup <= values.size() && group_is(&values[end], value)) end += kGroup;
    while (end < values.size() && values[end] == value) ++end;
    at = write_packed(at, values.subspan(written, next - written), width);
    at = write_run(at, value, end - next, width);
    written = next = end;
  }
  cut(out, write_packed(at, values.subspan(written), width));
}

void put_bits(Buffer<char>& out, std::span<const std::uint8_t> flags) {
  char* at = extend(out, (flags.size() + 7) / 8);
  const auto gather = [](std::uint64_t bytes) { return static_cast<char>(bytes * 0x0102040810204080ULL >> 56); };
  for (; flags.size() >= 8; flags = flags.subspan(8)) {
    *at++ = gather(load<std::uint64_t>(reinterpret_cast<const char*>(flags.data())));
  }
  if (flags.empty()) return;
  std::uint64_t rest = 0;
  std::memcpy(&rest, flags.data(), flags.size());
  *at = gather(rest);
}

void put_bit_run(Buffer<char>& out, std::span<const std::uint8_t> flags) {
  cut(out, pack_number(extend(out, kMostPackedNumber), (flags.size() + 7) / 8 << 1 | 1));
  put_bits(out, flags);
}

Bounds put_deltas(Buffer<char>& out, std::span<const std::int32_t> values) { return write_deltas32(out, values); }
Bounds put_deltas(Buffer<char>& out, std::span<const std::int64_t> values) { return write_deltas64(out, values); }

void put_compressed(Buffer<char>& out, std::string_view bytes, Repeats repeats) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  GL_ASSERT(context != nullptr);
  const std::size_t room = ZSTD_compressBound(bytes.size());
  char* const at = extend(out, room);
  // Tokens and random IDs shrink by Huffman coding alone, and a close search for matches would triple the time.
  constexpr int kSkimmingLevel = -12;
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, repeats == Repeats::few ? kSkimmingLevel : kZstdLevel);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  const std::size_t size = ZSTD_compress2(context.get(), at, room, bytes.data(), bytes.size());
  GL_ASSERT(ZSTD_isError(size) == 0);
  cut(out, at + size);
}

void put_stored(Buffer<char>& out, std::string_view bytes) {
  // RFC 8878: a single segment whose size takes four bytes, then raw blocks.
  constexpr std::uint8_t kDescriptor = 0xA0;
  append(out, bytes_of(std::uint32_t{ZSTD_MAGICNUMBER}));
  append(out, bytes_of(kDescriptor));
  append(out, bytes_of(static_cast<std::uint32_t>(bytes.size())));
  do {
    const std::string_view block = bytes.substr(0, ZSTD_BLOCKSIZE_MAX);
    bytes.remove_prefix(block.size());
    const auto header = static_cast<std::uint32_t>(block.size() << 3 | (bytes.empty() ? 1 : 0));
    append(out, bytes_of(header).substr(0, 3));
    append(out, block);
  } while (!bytes.empty());
}

}  // namespace gateline::lake
