#include "formats/csv_simd.h"

#include <bit>

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "formats/csv_simd.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gateline::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Bytes = hn::CappedTag<std::uint8_t, 64>;

/// One bit for each of 64 bytes that passes a test.
template <class Test>
HWY_INLINE std::uint64_t bits_where(const char* chunk, const Test& test) {
  const Bytes d;
  std::uint64_t bits = 0;
  for (std::size_t at = 0; at < 64; at += hn::Lanes(d)) {
    bits |= hn::BitsFromMask(d, test(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(chunk + at)))) << at;
  }
  return bits;
}

HWY_INLINE std::uint64_t bits_of(const char* chunk, char byte) {
  return bits_where(chunk, [byte](hn::Vec<Bytes> v) HWY_ATTR { return hn::Eq(v, hn::Set(Bytes{}, byte)); });
}

HWY_INLINE std::uint64_t first_bits(std::size_t count) { return count >= 64 ? ~0ULL : (1ULL << count) - 1; }

/// Each bit becomes the parity of the bits up to it.
HWY_INLINE std::uint64_t running_parity(std::uint64_t bits) {
  for (int shift = 1; shift < 64; shift *= 2) bits ^= bits << shift;
  return bits;
}

/// Writes the position of each set bit, and perhaps junk after them. Writing a fixed number spares a
/// mispredicted branch for each chunk.
HWY_INLINE std::uint32_t* write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  std::uint32_t* const end = out + std::popcount(bits);
#if HWY_TARGET <= HWY_AVX3_DL
  const hn::ScalableTag<std::uint32_t> words;
  const auto mask = hn::LoadMaskBits(Bytes{}, reinterpret_cast<const std::uint8_t*>(&bits));
  auto offsets = hn::Compress(hn::Iota(Bytes{}, 0), mask);
  while (true) {
    const auto sixteen = hn::ResizeBitCast(hn::Rebind<std::uint8_t, decltype(words)>{}, offsets);
    hn::StoreU(hn::Add(hn::PromoteTo(words, sixteen), hn::Set(words, base)), words, out);
    out += 16;
    if (out >= end) break;
    offsets = hn::SlideDownBlocks<1>(Bytes{}, offsets);
  }
#else
  do {
    for (int i = 0; i < 8; ++i, bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  } while (out < end);
#endif
  return end;
}

Separators separators_kernel(std::string_view text, std::size_t from, char delimiter,
                             Buffer<std::uint32_t>& positions) {
  Separators result{text.size(), 0, false};
  std::size_t count = positions.size();
  std::uint64_t unusual = 0;
  // What the last byte of the chunk before was.
  std::uint64_t was_inside = 0, was_separator = 1, was_closing = 0, was_return = 0, was_closing_return = 0;
  for (std::size_t at = from; at < result.stop; at += 64) {
    if (positions.size() < count + 64) positions.resize(count + 1024);
    const char* chunk = text.data() + at;
    std::uint64_t keep = first_bits(text.size() - at);
    const std::uint64_t newlines = bits_of(chunk, '\n');
    const std::uint64_t returns = bits_of(chunk, '\r');
    const std::uint64_t quotes = bits_of(chunk, '"');
    std::uint64_t separators = bits_of(chunk, delimiter) | newlines;

    const std::uint64_t unprintable = bits_where(chunk, [](hn::Vec<Bytes> v) HWY_ATTR {
      return hn::Gt(hn::Sub(v, hn::Set(Bytes{}, ' ')), hn::Set(Bytes{}, '~' - ' '));
    });
    const std::uint64_t after_return = returns << 1 | was_return;
    unusual |= ((unprintable & ~separators & ~returns) | (after_return & ~newlines)) & keep;
    was_return = returns >> 63;

    if ((quotes | was_inside | was_closing | was_closing_return) != 0) {
      const std::uint64_t inside = running_parity(quotes) ^ (0 - was_inside);
      separators &= ~inside;
      const std::uint64_t closing = quotes & ~inside;
      const std::uint64_t after_closing = closing << 1 | was_closing;
      const std::uint64_t closing_return = after_closing & returns;
      const std::uint64_t irregular =
          keep & ((quotes & inside & ~(separators << 1 | was_separator)) | (after_closing & ~separators & ~returns) |
                  ((closing_return << 1 | was_closing_return) & ~newlines) | (newlines & inside));
      was_inside = inside >> 63;
      was_closing = closing >> 63;
      was_closing_return = closing_return >> 63;
      if (irregular != 0) {
        result.stop = at + std::countr_zero(irregular);
        keep = first_bits(result.stop - at);
      }
    }
    was_separator = separators >> 63;
    result.newlines += std::popcount(newlines & keep);
    count = write_positions(separators & keep, at, positions.data() + count) - positions.data();
  }
  positions.resize(count);
  result.unusual_bytes = unusual != 0;
  return result;
}

void line_ends_kernel(std::string_view text, Buffer<std::uint32_t>& positions) {
  std::size_t count = 0;
  std::uint64_t odd = 0;  // The parity of the quotes since the last newline.
  for (std::size_t at = 0; at < text.size(); at += 64) {
    if (positions.size() < count + 64) positions.resize(count + 1024);
    const std::uint64_t keep = first_bits(text.size() - at);
    const std::uint64_t newlines = bits_of(text.data() + at, '\n') & keep;
    const std::uint64_t quotes = bits_of(text.data() + at, '"');
    std::uint32_t* out = positions.data() + count;
    count = write_positions(newlines, at, out) - positions.data();
    if ((quotes | odd) == 0) continue;
    std::uint64_t parity = running_parity(quotes) ^ (0 - odd);
    while ((parity & newlines) != 0) {
      const std::uint64_t before = first_bits(std::countr_zero(parity & newlines));
      out[std::popcount(newlines & before)] |= kOddQuotes;
      parity ^= ~before;
    }
    odd = parity >> 63;
  }
  positions.resize(count);
}

}  // namespace
}  // namespace gateline::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gateline::simd {

HWY_EXPORT(separators_kernel);
HWY_EXPORT(line_ends_kernel);

Separators find_separators(std::string_view text, std::size_t from, char delimiter, Buffer<std::uint32_t>& positions) {
  return HWY_DYNAMIC_DISPATCH(separators_kernel)(text, from, delimiter, positions);
}

void find_line_ends(std::string_view text, Buffer<std::uint32_t>& positions) {
  HWY_DYNAMIC_DISPATCH(line_ends_kernel)(text, positions);
}

}  // namespace gateline::simd
#endif
