#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"

/// Parquet's encodings. Each function appends to `out`.
namespace gateline::lake {

/// Rounds all but the least widths up to whole bytes, so that zstd finds a repeated stretch of values wherever it
/// starts. Timetables come out both smaller and sooner.
constexpr int aligned_width(int bits) { return bits <= 2 ? bits : (bits + 7) / 8 * 8; }

/// One run of the RLE/bit-packed hybrid.
void put_run(Buffer<char>& out, std::uint32_t value, std::size_t count, int width);
/// The hybrid, with runs wherever eight or more values in a row are equal.
void put_hybrid(Buffer<char>& out, std::span<const std::uint32_t> values, int width);
/// Bytes of 0 or 1, as bits: PLAIN for booleans.
void put_bits(Buffer<char>& out, std::span<const std::uint8_t> flags);
/// The same as one bit-packed run of the hybrid.
void put_bit_run(Buffer<char>& out, std::span<const std::uint8_t> flags);

/// PLAIN for a byte array.
inline void put_text(Buffer<char>& out, std::string_view text) {
  const auto size = static_cast<std::uint32_t>(text.size());
  char* const at = extend(out, sizeof size + size);
  std::memcpy(at, &size, sizeof size);
  if (size != 0) std::memcpy(at + sizeof size, text.data(), size);
}

struct Bounds {
  std::int64_t min;
  std::int64_t max;
};

/// DELTA_BINARY_PACKED. Returns the least and the greatest value, or zeros if there is none.
Bounds put_deltas(Buffer<char>& out, std::span<const std::int32_t> values);
Bounds put_deltas(Buffer<char>& out, std::span<const std::int64_t> values);

inline constexpr int kZstdLevel = 1;

enum class Repeats : std::uint8_t { many, few };
/// A zstd frame.
void put_compressed(Buffer<char>& out, std::string_view bytes, Repeats repeats = Repeats::many);
/// A zstd frame that holds the bytes as they are.
void put_stored(Buffer<char>& out, std::string_view bytes);

}  // namespace gateline::lake
