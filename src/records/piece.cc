#include "records/piece.h"

#include <algorithm>

#include "base/packing.h"

// A piece is its number of rows and the rows. Then each column has its size, its number of values, a flag for each row
// if only some have a value, and the values.
namespace gateline::records {
namespace {

using Texts = std::span<const std::string_view>;

/// With more different texts than this, a column is not worth a list.
constexpr std::size_t kMostListed = 64;
constexpr std::uint64_t kEachByte = 0x0101010101010101;

/// Packs the differences.
template <class T>
void pack_integers(std::span<const T> values, Buffer<char>& out) {
  char* at = extend(out, values.size() * kMostPackedNumber);
  std::uint64_t last = 0;
  for (const std::uint64_t value : values) at = pack_number(at, zigzag(value - std::exchange(last, value)));
  out.resize(at - out.data());
}

template <class T>
void unpack_integers(Unpacker& in, std::span<T> values) {
  std::uint64_t last = 0;
  for (T& value : values) value = static_cast<T>(last += unzigzag(in.number()));
}

/// Makes each byte, from 0 to 15, its hexadecimal digit.
std::uint64_t digits_of(std::uint64_t nibbles) {
  return nibbles + '0' * kEachByte + ((nibbles + 6 * kEachByte) >> 4 & kEachByte) * ('a' - '0' - 10);
}

/// Tokens and many IDs are all lower-case hexadecimal digits, of which each eight go into four bytes. The last few
/// stay as they are. Appends nothing, and returns false, for any other text.
bool pack_digits(std::string_view text, Buffer<char>& out) {
  const std::size_t start = out.size();
  char* at = extend(out, text.size() / 8 * 4);
  for (; text.size() >= 8; text.remove_prefix(8), at += 4) {
    const auto word = load<std::uint64_t>(&text.front());
    const std::uint64_t nibbles = ((word & 15 * kEachByte) + (word >> 6 & kEachByte) * 9) & 15 * kEachByte;
    if (digits_of(nibbles) != word) return out.resize(start), false;
    const auto halved = static_cast<std::uint32_t>(nibbles | nibbles >> 28);
    std::memcpy(at, &halved, sizeof halved);
  }
  append(out, text);
  return true;
}

std::string_view unpack_digits(Unpacker& in, std::size_t size, char*& room) {
  char* const start = std::exchange(room, room + size);
  char* at = start;
  for (const char* const end = start + size / 8 * 8; at != end; at += 8) {
    const std::uint64_t halved = in.plain<std::uint32_t>();
    const std::uint64_t word = digits_of((halved | halved << 28) & 15 * kEachByte);
    std::memcpy(at, &word, sizeof word);
  }
  std::ranges::copy(in.bytes(size % 8), at);
  return {start, size};
}

/// Their total size, whether they are digits, their bytes, and their sizes unless all have the same.
void pack_joined(Texts texts, Buffer<char>& out) {
  thread_local Buffer<char> joined;
  std::size_t total = 0;
  bool is_even = true;
  for (const std::string_view text : texts) {
    total += text.size();
    is_even &= text.size() == texts.front().size();
  }
  joined.resize(total);
  for (char* at = joined.data(); const std::string_view text : texts) at = std::ranges::copy(text, at).out;

  pack_number(out, total);
  out.push_back(1);
  if (!pack_digits(view(joined), out)) {
    out.back() = 0;
    append(out, view(joined));
  }
  append(out, bytes_of(is_even));
  if (is_even) return;
  char* at = extend(out, texts.size() * kMostPackedNumber);
  for (const std::string_view text : texts) at = pack_number(at, text.size());
  out.resize(at - out.data());
}

void unpack_joined(Unpacker& in, std::span<std::string_view> texts, char*& room) {
  const std::size_t total = in.number();
  Unpacker joined{(in.plain<bool>() ? unpack_digits(in, total, room) : in.bytes(total)).begin()};
  const bool is_even = in.plain<bool>();
  const std::size_t even_size = total / texts.size();
  for (std::string_view& text : texts) text = joined.bytes(is_even ? even_size : in.number());
}

/// A few different texts are listed, with a byte for each value. Otherwise the list is empty, and all follow.
void pack_texts(Texts texts, Buffer<char>& out) {
  thread_local IdMap codes{4 * kMostListed};
  thread_local Buffer<char> coded;
  std::array<std::string_view, kMostListed + 1> listed;
  codes.clear();
  coded.resize(texts.size());
  for (std::size_t at = 0; at < texts.size() && codes.size() <= kMostListed; ++at) {
    const auto next = static_cast<std::int32_t>(codes.size());
    listed[next] = texts[at];
    coded[at] = static_cast<char>(codes.insert(texts[at], next, [&](std::int32_t code) { return listed[code]; }));
  }
  const std::size_t count = codes.size() <= std::min(kMostListed, texts.size() / 2) ? codes.size() : 0;
  pack_number(out, count);
  pack_joined(count > 0 ? Texts{listed}.first(count) : texts, out);
  if (count > 0) append(out, view(coded));
}

void unpack_texts(Unpacker& in, std::span<std::string_view> texts, char*& room) {
  const std::size_t count = in.number();
  if (count == 0) return unpack_joined(in, texts, room);
  std::array<std::string_view, kMostListed> listed;
  unpack_joined(in, std::span{listed}.first(count), room);
  std::ranges::transform(in.bytes(texts.size()), texts.begin(), [&](unsigned char code) { return listed[code]; });
}

/// Packs a column up to its values, and returns those.
template <class T>
std::span<const T> pack_nulls(std::span<const std::uint8_t> defined, std::span<const T> all,
                              std::span<const std::uint32_t> rows, Buffer<char>& out) {
  thread_local Buffer<T> gathered;
  gathered.resize(rows.size());
  T* const values = gathered.data();
  std::size_t count = 0;
  for (const std::uint32_t row : rows) {
    values[count] = all[row];
    count += defined[row];
  }
  pack_number(out, count);
  if (count > 0 && count < rows.size()) {
    std::ranges::transform(rows, extend(out, rows.size()),
                           [&](std::uint32_t row) { return static_cast<char>(defined[row]); });
  }
  return {values, count};
}

template <class T>
Unpacker unpack_nulls(Unpacker in, std::size_t rows, Piece::Column<T>& column) {
  const std::size_t count = in.number();
  column.values.resize(count);
  column.defined = in.bytes(count > 0 && count < rows ? rows : 0);
  return in;
}

void pack_column(const lake::ColumnValues& column, std::span<const std::uint32_t> rows, Buffer<char>& out) {
  if (std::ranges::none_of(rows, [&](std::uint32_t row) { return column.defined[row] != 0; })) {
    pack_number(out, 0);
  } else if (!column.texts.empty()) {
    pack_texts(pack_nulls(column.defined, column.texts, rows, out), out);
  } else if (!column.reals.empty()) {
    const std::span<const double> reals = pack_nulls(column.defined, column.reals, rows, out);
    append(out, {reinterpret_cast<const char*>(reals.data()), reals.size_bytes()});
  } else {
    pack_integers(pack_nulls(column.defined, column.integers, rows, out), out);
  }
}

}  // namespace

void pack_piece(Columns columns, std::span<const std::uint32_t> rows, Buffer<char>& out) {
  pack_number(out, rows.size());
  pack_integers(rows, out);
  for (const lake::ColumnValues& column : columns) {
    const std::size_t start = out.size();
    extend(out, sizeof(std::uint32_t));
    pack_column(column, rows, out);
    const auto size = static_cast<std::uint32_t>(out.size() - start - sizeof(std::uint32_t));
    std::memcpy(&out[start], &size, sizeof size);
  }
}

Piece::Piece(const char* packed, std::size_t columns) : columns_(columns) {
  Unpacker in{packed};
  rows_.resize(in.number());
  unpack_integers(in, std::span{rows_});
  for (std::string_view& column : columns_) column = in.bytes(in.plain<std::uint32_t>());
}

void Piece::read(std::size_t slot, Column<std::int64_t>& column) const {
  Unpacker in = unpack_nulls({columns_[slot].begin()}, rows_.size(), column);
  unpack_integers(in, std::span{column.values});
}

void Piece::read(std::size_t slot, Column<double>& column) const {
  Unpacker in = unpack_nulls({columns_[slot].begin()}, rows_.size(), column);
  for (double& value : column.values) value = in.plain<double>();
}

void Piece::read(std::size_t slot, Column<std::string_view>& column, char*& room) const {
  Unpacker in = unpack_nulls({columns_[slot].begin()}, rows_.size(), column);
  if (!column.values.empty()) unpack_texts(in, column.values, room);
}

}  // namespace gateline::records
