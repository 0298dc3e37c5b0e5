#include "formats/csv_simd.h"

#include <array>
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

/// For each byte, the places of its set bits.
[[maybe_unused]] constexpr auto kPlaces = [] {
  std::array<std::array<std::uint8_t, 8>, 256> places{};
  for (unsigned byte = 0; byte < places.size(); ++byte) {
    for (unsigned bits = byte, at = 0; bits != 0; bits &= bits - 1) places[byte][at++] = std::countr_zero(bits);
  }
  return places;
}();

/// Writes the position of each set bit, and perhaps junk after them. Writing a fixed number spares a
/// mispredicted branch for each chunk.
template <int AtOnce>
HWY_INLINE std::uint32_t* write_few_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
  std::uint32_t* const end = out + std::popcount(bits);
  do {
    for (int i = 0; i < AtOnce; ++i, bits &= bits - 1) *out++ = base + std::countr_zero(bits);
  } while (out < end);
  return end;
}

/// The same, for bits that are close together.
HWY_INLINE std::uint32_t* write_positions(std::uint64_t bits, std::uint32_t base, std::uint32_t* out) {
#if HWY_TARGET <= HWY_AVX3_DL
  std::uint32_t* const end = out + std::popcount(bits);
  const hn::ScalableTag<std::uint32_t> words;
  const auto mask = hn::LoadMaskBits(Bytes{}, reinterpret_cast<const std::uint8_t*>(&bits));
  auto offsets = hn::Compress(hn::Iota(Bytes{}, 0), mask);
  while (true) {
    const auto sixteen = hn::ResizeBitCast(hn::Rebind<std::uint8_t, decltype(words)>{}, offsets);
    hn::StoreU(hn::Add(hn::PromoteTo(words, sixteen), hn::Set(words, base)), words, out);
    out += 16;
    if (out >= end) return end;
    offsets = hn::SlideDownBlocks<1>(Bytes{}, offsets);
  }
#elif HWY_TARGET <= HWY_AVX2
  const hn::FixedTag<std::uint32_t, 8> words;
  auto bases = hn::Set(words, base);
  HWY_UNROLL(8)
  for (int shift = 0; shift < 64; shift += 8, bases = hn::Add(bases, hn::Set(words, 8))) {
    const auto byte = static_cast<std::uint8_t>(bits >> shift);
    const auto places = hn::LoadU(hn::FixedTag<std::uint8_t, 8>{}, kPlaces[byte].data());
    hn::StoreU(hn::Add(hn::PromoteTo(words, places), bases), words, out);
    out += std::popcount(std::uint32_t{byte});
  }
  return out;
#else
  return write_few_positions<8>(bits, base, out);
#endif
}

/// Calls `scan(at, out)` for each chunk from `from` up to `stop`, which it may lower. It returns the end of what it
/// wrote. Room is made for many chunks at once, since a call in the inner loop would cost it its vector registers.
template <class Scan>
HWY_INLINE void append_positions(std::size_t from, const std::size_t& stop, Buffer<std::uint32_t>& positions,
                                 const Scan& scan) {
  constexpr std::size_t kStep = 4096;
  for (std::size_t at = from; at < stop;) {
    std::uint32_t* out = extend(positions, kStep + 64);
    for (const std::size_t end = at + kStep; at < end && at < stop; at += 64) out = scan(at, out);
    positions.resize(out - positions.data());
  }
}

Separators separators_kernel(std::string_view text, std::size_t from, char delimiter,
                             Buffer<std::uint32_t>& positions) {
  std::size_t stop = text.size(), lines = 0;
  std::uint64_t unusual = 0;
  // What the last byte of the chunk before was.
  std::uint64_t was_inside = 0, was_separator = 1, was_closing = 0, was_return = 0, was_closing_return = 0;
  append_positions(from, stop, positions, [&](std::size_t at, std::uint32_t* out) HWY_ATTR {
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
        stop = at + std::countr_zero(irregular);
        keep = first_bits(stop - at);
      }
    }
    was_separator = separators >> 63;
    lines += std::popcount(newlines & keep);
    return write_positions(separators & keep, at, out);
  });
  return {stop, lines, unusual != 0};
}

void line_ends_kernel(std::string_view text, Buffer<std::uint32_t>& positions) {
  positions.clear();
  std::uint64_t odd = 0;  // The parity of the quotes since the last newline.
  append_positions(0, text.size(), positions, [&](std::size_t at, std::uint32_t* out) HWY_ATTR {
    const std::uint64_t keep = first_bits(text.size() - at);
    const std::uint64_t newlines = bits_of(text.data() + at, '\n') & keep;
    const std::uint64_t quotes = bits_of(text.data() + at, '"');
    std::uint32_t* const end = write_few_positions<2>(newlines, at, out);
    if ((quotes | odd) == 0) return end;
    std::uint64_t parity = running_parity(quotes) ^ (0 - odd);
    while ((parity & newlines) != 0) {
      const std::uint64_t before = first_bits(std::countr_zero(parity & newlines));
      out[std::popcount(newlines & before)] |= kOddQuotes;
      parity ^= ~before;
    }
    odd = parity >> 63;
    return end;
  });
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
