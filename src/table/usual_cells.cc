#include "table/usual_cells.h"

#include <array>

// Highway compiles this file once for each instruction set, by including it again.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "table/usual_cells.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gateline::usual::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t kMostLanes = 8;
/// A lane holds eight bytes of one cell.
using Words = hn::CappedTag<std::uint64_t, kMostLanes>;
using Word = hn::Vec<Words>;
using Bytes = hn::Repartition<std::uint8_t, Words>;
using Halves = hn::Repartition<std::uint32_t, Words>;
using Reals = hn::Rebind<double, Words>;

template <class T>
using Stretch = std::array<T, kStretchRows + kMostLanes>;

HWY_INLINE Word all(std::uint64_t value) { return hn::Set(Words{}, value); }
HWY_INLINE Word spelt(const char* eight) { return all(load<std::uint64_t>(eight)); }
HWY_INLINE Word set_where(hn::Mask<Words> mask) { return hn::VecFromMask(Words{}, mask); }

/// The first `Count` words of each cell, and its size.
template <std::size_t Count>
struct Gathered {
  std::array<Stretch<std::uint64_t>, Count> words;
  Stretch<std::uint64_t> sizes;

  /// Quotes and a carriage return are taken off only if the first cell has them: any that remain are unusual.
  explicit Gathered(const Cells& cells) {
    const char* const text = cells.rows.text.data();
    const std::uint32_t* const bounds = cells.rows.bounds.data() + cells.column;
    const Rows::Record* const records = cells.rows.records.data() + cells.begin;
    const auto cell = [&](std::size_t at) {
      const std::uint32_t* const bound = bounds + records[at].first;
      return std::string_view{text + (bound[0] + 1), bound[1] - bound[0] - 1};
    };
    const std::size_t count = cells.end - cells.begin;
    if (!cell(0).starts_with('"') && !cell(0).ends_with('\r')) {
      HWY_UNROLL(4)
      for (std::size_t at = 0; at < count; ++at) put(at, cell(at));
    } else {
      for (std::size_t at = 0; at < count; ++at) put(at, unwrapped(cell(at)));
    }
    for (std::size_t at = count; at < count + kMostLanes; ++at) put(at, {text, text});
  }

  static std::string_view unwrapped(std::string_view cell) {
    if (cell.ends_with('\r')) cell.remove_suffix(1);
    const bool is_quoted = cell.size() > 1 && cell.front() == '"' && cell.back() == '"';
    return is_quoted ? std::string_view{cell.begin() + 1, cell.end() - 1} : cell;
  }

  void put(std::size_t at, std::string_view cell) {
    for (std::size_t word = 0; word < Count; ++word) words[word][at] = load<std::uint64_t>(cell.begin() + 8 * word);
    sizes[at] = cell.size();
  }
};

/// `read(words, size, bad)` gives the bits of each value, and sets bits of `bad` for an unusual cell.
template <std::size_t Count, class T, class Read>
HWY_INLINE void convert(const Cells& cells, T* values, CellState* states, const Read& read) {
  const Gathered<Count> gathered{cells};
  const std::size_t count = cells.end - cells.begin;
  Stretch<hwy::MakeUnsigned<T>> bits;
  Stretch<std::uint8_t> verdicts;
  for (std::size_t at = 0; at < count; at += hn::Lanes(Words{})) {
    const Word size = hn::LoadU(Words{}, &gathered.sizes[at]);
    Word bad = all(0);
    const Word value = read(hn::LoadU(Words{}, &gathered.words.front()[at]),
                            hn::LoadU(Words{}, &gathered.words.back()[at]), size, bad);
    const auto is_usual = hn::Eq(bad, all(0));
    if constexpr (sizeof(T) == 8) {
      hn::StoreU(hn::IfThenElseZero(is_usual, value), Words{}, &bits[at]);
    } else {
      const hn::Rebind<std::uint32_t, Words> narrow;
      hn::StoreU(hn::TruncateTo(narrow, hn::IfThenElseZero(is_usual, value)), narrow, &bits[at]);
    }
    static_assert(CellState::blank == CellState{0});
    const Word state =
        hn::IfThenZeroElse(hn::Eq(size, all(0)), hn::IfThenElse(is_usual, all(std::to_underlying(CellState::filled)),
                                                                all(std::to_underlying(CellState::broken))));
    const hn::Rebind<std::uint8_t, Words> narrow;
    hn::StoreU(hn::TruncateTo(narrow, state), narrow, &verdicts[at]);
  }
  std::memcpy(values + cells.begin, bits.data(), count * sizeof(T));
  std::memcpy(states + cells.begin, verdicts.data(), count);
}

/// How eight digits make a number: the most that each may be, and the weights of each, of each pair, and of the first
/// four.
struct Places {
  std::array<std::uint8_t, 8> most, each;
  std::array<std::uint16_t, 4> pairs;
  std::uint32_t first_half;
};
constexpr Places kDecimal{{9, 9, 9, 9, 9, 9, 9, 9}, {10, 1, 10, 1, 10, 1, 10, 1}, {100, 1, 100, 1}, 10'000};
constexpr Places kClock{{9, 9, 0, 5, 9, 0, 5, 9}, {10, 1, 0, 10, 1, 0, 10, 1}, {3600, 60, 60, 1}, 1};

HWY_INLINE Word excess(Word digits, const Places& places) {
  const auto most = hn::BitCast(Bytes{}, all(std::bit_cast<std::uint64_t>(places.most)));
  return hn::BitCast(Words{}, hn::SaturatedSub(hn::BitCast(Bytes{}, digits), most));
}

HWY_INLINE Word times(Word low_halves, std::uint32_t factor) {
  return hn::MulEven(hn::BitCast(Halves{}, low_halves), hn::Set(Halves{}, factor));
}

HWY_INLINE Word number(Word digits, const Places& places, Word& bad) {
  const hn::Repartition<std::int16_t, Words> shorts;
  bad = hn::Or(bad, excess(digits, places));
  const auto each = hn::BitCast(hn::RebindToSigned<Bytes>{}, all(std::bit_cast<std::uint64_t>(places.each)));
  const auto pairs = hn::SatWidenMulPairwiseAdd(shorts, hn::BitCast(Bytes{}, digits), each);
  const auto weights = hn::BitCast(shorts, all(std::bit_cast<std::uint64_t>(places.pairs)));
  const Word halves = hn::BitCast(Words{}, hn::WidenMulPairwiseAdd(hn::RebindToSigned<Halves>{}, pairs, weights));
  return hn::Add(times(halves, places.first_half), hn::ShiftRight<32>(halves));
}

/// The bits of a word beyond its first bytes, which must be from one to eight.
HWY_INLINE Word spare_bits(Word bytes, Word& bad) {
  bad = hn::Or(bad, hn::ShiftRight<3>(hn::Sub(bytes, all(1))));
  return hn::And(hn::Sub(all(0), hn::ShiftLeft<3>(bytes)), all(63));
}

HWY_INLINE Word integer(Word word, Word size, Word& bad) {
  return number(hn::Shl(hn::Xor(word, spelt("00000000")), spare_bits(size, bad)), kDecimal, bad);
}

/// One to eight digits.
void integers_kernel(const Cells& cells, std::uint64_t allowed, std::int32_t* values, CellState* states) {
  convert<1>(cells, values, states, [allowed](Word word, Word /*same*/, Word size, Word& bad) HWY_ATTR {
    const Word value = integer(word, size, bad);
    const Word bit = hn::BitCast(Words{}, hn::Min(hn::BitCast(Halves{}, value), hn::BitCast(Halves{}, all(63))));
    bad = hn::Or(bad, hn::And(hn::Shr(all(~allowed), bit), all(1)));
    return value;
  });
}

/// H:MM:SS or HH:MM:SS.
void times_kernel(const Cells& cells, std::int32_t* values, CellState* states) {
  convert<1>(cells, values, states, [](Word word, Word /*same*/, Word size, Word& bad) HWY_ATTR {
    bad = hn::ShiftRight<1>(hn::Sub(size, all(7)));
    const Word whole = hn::IfThenElse(hn::Eq(size, all(7)), hn::Or(hn::ShiftLeft<8>(word), all('0')), word);
    return number(hn::Xor(whole, spelt("00:00:00")), kClock, bad);
  });
}

/// Up to seven digits, and perhaps a point and up to eight more. Those fit a double exactly, so that the one division
/// rounds correctly.
void reals_kernel(const Cells& cells, double least, double most, double* values, CellState* states) {
  convert<2>(cells, values, states, [least, most](Word first, Word second, Word size, Word& bad) HWY_ATTR {
    const auto is_negative = hn::Eq(hn::And(first, all(0xFF)), all('-'));
    first = hn::IfThenElse(is_negative, hn::Or(hn::ShiftRight<8>(first), hn::ShiftLeft<56>(second)), first);
    second = hn::IfThenElse(is_negative, hn::ShiftRight<8>(second), second);
    size = hn::Add(size, set_where(is_negative));

    const Word excesses = excess(hn::Xor(first, spelt("00000000")), kDecimal);
    const Word digits =
        hn::BitCast(Words{}, hn::VecFromMask(Bytes{}, hn::Eq(hn::BitCast(Bytes{}, excesses), hn::Zero(Bytes{}))));
    const Word leading = hn::And(hn::AndNot(hn::Add(digits, all(1)), digits), all(0x0001010101010101));
    const Word whole_size = hn::BitCast(
        Words{},
        hn::Min(hn::BitCast(Halves{}, hn::SumsOf8(hn::BitCast(Bytes{}, leading))), hn::BitCast(Halves{}, size)));
    const Word whole = integer(first, whole_size, bad);

    const Word from_point = hn::Shr(first, hn::ShiftLeft<3>(whole_size));
    const Word after_point =
        hn::Or(hn::ShiftRight<8>(from_point), hn::Shl(second, hn::Sub(all(56), hn::ShiftLeft<3>(whole_size))));
    Word bad_fraction = hn::Xor(hn::And(from_point, all(0xFF)), all('.'));
    const Word spare = spare_bits(hn::Sub(hn::Sub(size, whole_size), all(1)), bad_fraction);
    const Word fraction =
        number(hn::And(hn::Xor(after_point, spelt("00000000")), hn::Shr(all(~0ULL), spare)), kDecimal, bad_fraction);
    const auto is_whole = hn::Eq(size, whole_size);
    bad = hn::Or(bad, hn::IfThenZeroElse(is_whole, bad_fraction));

    constexpr std::uint32_t kUnits = 100'000'000;
    const Word units = hn::Add(times(whole, kUnits), hn::IfThenZeroElse(is_whole, fraction));
    // Below this power of two, a number's bits are those of a double's fraction.
    const auto power = hn::Set(Reals{}, 0x1p52);
    const auto size_of_value =
        hn::Div(hn::Sub(hn::Or(hn::BitCast(Reals{}, units), power), power), hn::Set(Reals{}, kUnits));
    const auto value = hn::Or(size_of_value, hn::BitCast(Reals{}, hn::ShiftLeft<63>(set_where(is_negative))));
    const auto is_beyond = hn::Or(hn::Lt(value, hn::Set(Reals{}, least)), hn::Gt(value, hn::Set(Reals{}, most)));
    bad = hn::Or(bad, set_where(hn::RebindMask(Words{}, is_beyond)));
    return hn::BitCast(Words{}, value);
  });
}

}  // namespace
}  // namespace gateline::usual::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gateline::usual {

HWY_EXPORT(integers_kernel);
HWY_EXPORT(times_kernel);
HWY_EXPORT(reals_kernel);

void read_integers(const Cells& cells, std::uint64_t allowed, std::int32_t* values, CellState* states) {
  if (cells.begin < cells.end) HWY_DYNAMIC_DISPATCH(integers_kernel)(cells, allowed, values, states);
}

void read_times(const Cells& cells, std::int32_t* values, CellState* states) {
  if (cells.begin < cells.end) HWY_DYNAMIC_DISPATCH(times_kernel)(cells, values, states);
}

void read_reals(const Cells& cells, double least, double most, double* values, CellState* states) {
  if (cells.begin < cells.end) HWY_DYNAMIC_DISPATCH(reals_kernel)(cells, least, most, values, states);
}

}  // namespace gateline::usual
#endif
