#include "lake/parquet_column.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/result.h"
#include "lake/parquet_chunk.h"

namespace gateline::lake {
namespace {

using Texts = std::span<const std::string_view>;

/// A page of texts is halved while it has more than this, or until it is one row.
constexpr std::size_t kPageTextBytes = 4 << 20;
constexpr std::size_t kDictionaryBytes = 2 << 20;
/// A dictionary is also given up when, of this many values or more, fewer than one in 32 was a repeat.
constexpr std::size_t kLeastToJudge = 4096;

/// Room for the page under way, which stays in this thread's cache from one column to the next.
struct Scratch {
  Buffer<char> body;
  Buffer<std::uint32_t> numbers;
};

Scratch& scratch() {
  thread_local Scratch mine;
  return mine;
}

std::span<std::uint32_t> scratch_numbers(std::size_t count) {
  Buffer<std::uint32_t>& numbers = scratch().numbers;
  if (numbers.size() < count) numbers.resize(count);
  return {numbers.data(), count};
}

std::size_t count_defined(Defined defined) {
  std::size_t count = 0;
  for (; defined.size() >= 8; defined = defined.subspan(8)) {
    count += load<std::uint64_t>(reinterpret_cast<const char*>(defined.data())) * 0x0101010101010101ULL >> 56;
  }
  return std::accumulate(defined.begin(), defined.end(), count);
}

template <class T>
bool fits_a_page(std::span<const T> values) {
  if constexpr (std::same_as<T, std::string_view>) {
    std::size_t bytes = 0;
    for (const std::string_view text : values) bytes += text.size();
    return bytes <= kPageTextBytes;
  }
  return true;
}

/// Starts a page of a column that is not a map.
Buffer<char>& begin_page(Defined defined, std::size_t rows, std::size_t values) {
  Buffer<char>& body = scratch().body;
  body.clear();
  put_levels(body, [&] { values == rows ? put_run(body, 1, rows, 1) : put_bit_run(body, defined); });
  return body;
}

/// Cuts rows into pages. `encode(body, values)` appends a page's values, which are never none, and says how.
/// Returns the number of rows.
template <class T, class Encode>
std::size_t write_pages(Chunk& chunk, Defined defined, std::span<const T> values, const Encode& encode) {
  const std::size_t total = defined.empty() ? values.size() : defined.size();
  std::size_t most = kPageRows;
  for (std::size_t done = 0; done < total;) {
    const std::size_t rows = std::min(most, total - done);
    const Defined flags = defined.empty() ? defined : defined.subspan(done, rows);
    const std::size_t count = defined.empty() ? rows : count_defined(flags);
    GL_ASSERT(count <= values.size());
    if (rows > 1 && !fits_a_page(values.first(count))) {
      most = rows / 2;
      continue;
    }
    if (count == 0) {
      chunk.add_nulls(rows);
    } else {
      Buffer<char>& body = begin_page(flags, rows, count);
      const PageEncoding encoding = encode(body, values.first(count));
      chunk.add_page(encoding, rows, count, view(body));
    }
    values = values.subspan(count);
    done += rows;
    most = std::min(most * 2, kPageRows);
  }
  GL_ASSERT(values.empty());
  return total;
}

template <class T>
std::size_t write_integers(Chunk& chunk, Defined defined, std::span<const T> values) {
  return write_pages(chunk, defined, values, [&](Buffer<char>& body, std::span<const T> part) {
    chunk.widen(put_deltas(body, part));
    return PageEncoding::delta;
  });
}

/// Appends the width of the dictionary's codes, and returns it.
int put_code_width(Buffer<char>& body, const Dictionary& dictionary) {
  const int bits = std::max(1, std::bit_width(dictionary.size() - 1));
  // So many codes seldom repeat in stretches.
  const int width = bits > 16 ? bits : aligned_width(bits);
  body.push_back(static_cast<char>(width));
  return width;
}

/// False if the dictionary is no longer worth having, which is then left as it was. A text often repeats the one a
/// row before, which is `stride` texts back.
bool look_up(Dictionary& dictionary, Texts texts, std::size_t stride, std::size_t earlier_values,
             std::span<std::uint32_t> codes) {
  const std::size_t before = dictionary.size();
  for (std::size_t index = 0; index < texts.size(); ++index) {
    const std::string_view text = texts[index];
    const auto is_same = [&](std::string_view other) {
      return text.size() == other.size() && (text.data() == other.data() || same_id(text, other));
    };
    codes[index] = index >= stride && is_same(texts[index - stride]) ? codes[index - stride] : dictionary.code_of(text);
  }
  const std::size_t values = earlier_values + texts.size();
  const bool distinct = values >= kLeastToJudge && dictionary.size() > values - values / 32;
  if (!distinct && dictionary.page().size() <= kDictionaryBytes) return true;
  dictionary.truncate(before);
  return false;
}

PageEncoding put_texts(Buffer<char>& body, Chunk& chunk, Texts texts, std::size_t stride = 1) {
  if (Dictionary* const dictionary = chunk.open_dictionary()) {
    const auto codes = scratch_numbers(texts.size());
    if (look_up(*dictionary, texts, stride, chunk.values(), codes)) {
      put_hybrid(body, codes, put_code_width(body, *dictionary));
      return PageEncoding::dictionary;
    }
    chunk.close_dictionary();
  }
  for (const std::string_view text : texts) put_text(body, text);
  return PageEncoding::plain;
}

void look_up_keys(Dictionary& dictionary, std::span<const std::int32_t> keys, const TextOfKey& text_of,
                  std::span<std::uint32_t> codes) {
  std::span<const std::uint32_t> known = dictionary.codes_by_key();
  for (std::size_t index = 0; index < keys.size(); ++index) {
    const auto key = static_cast<std::uint32_t>(keys[index]);
    std::uint32_t code = key < known.size() ? known[key] : Dictionary::kUnused;
    if (code == Dictionary::kUnused) [[unlikely]] {
      GL_ASSERT(keys[index] >= 0);
      code = dictionary.add_keyed(key, text_of(keys[index]));
      known = dictionary.codes_by_key();
    }
    codes[index] = code;
  }
}

/// The keys or the values of a map; `depth` is the definition level of one that is there.
void write_map_leaf(Chunk& chunk, std::uint32_t depth, std::span<const std::uint32_t> entries, Texts texts) {
  const std::size_t slots = texts.size() + std::ranges::count(entries, 0U);
  const auto levels = scratch_numbers(slots);
  Buffer<char>& body = scratch().body;
  body.clear();

  auto at = levels.begin();
  for (const std::uint32_t count : entries) {
    *at++ = 0;
    if (count > 1) at = std::fill_n(at, count - 1, 1);
  }
  put_levels(body, [&] { put_hybrid(body, levels, 1); });

  at = levels.begin();
  for (const std::uint32_t count : entries) at = std::fill_n(at, std::max(count, 1U), count == 0 ? 0 : depth);
  put_levels(body, [&] { put_hybrid(body, levels, 2); });

  const PageEncoding encoding = put_texts(body, chunk, texts, std::ranges::max(entries));
  chunk.add_page(encoding, slots, texts.size(), view(body));
}

bool is_text(Type type) { return type == Type::text || type == Type::binary; }

}  // namespace

ColumnWriter::ColumnWriter(Type type) : type_(type) {
  chunks_.emplace_back(type == Type::text_map);
  if (type == Type::text_map) chunks_.emplace_back(true);
}

ColumnWriter::ColumnWriter(ColumnWriter&& other) noexcept = default;
ColumnWriter::~ColumnWriter() = default;

void ColumnWriter::write_nulls(std::size_t rows) {
  for (Chunk& chunk : chunks_) chunk.add_nulls(rows);
  rows_ += rows;
}

void ColumnWriter::write(Defined defined, std::span<const std::int32_t> values) {
  GL_ASSERT(type_ == Type::int32 || type_ == Type::date);
  rows_ += write_integers(chunks_[0], defined, values);
}

void ColumnWriter::write(Defined defined, std::span<const std::int64_t> values) {
  GL_ASSERT(type_ == Type::int64 || type_ == Type::timestamp || type_ == Type::decimal);
  rows_ += write_integers(chunks_[0], defined, values);
}

void ColumnWriter::write(Defined defined, std::span<const double> values) {
  GL_ASSERT(type_ == Type::float64);
  rows_ += write_pages(chunks_[0], defined, values, [](Buffer<char>& body, std::span<const double> part) {
    append(body, {reinterpret_cast<const char*>(part.data()), part.size_bytes()});
    return PageEncoding::plain;
  });
}

void ColumnWriter::write(Defined defined, std::span<const std::uint8_t> values) {
  GL_ASSERT(type_ == Type::boolean);
  rows_ += write_pages(chunks_[0], defined, values, [](Buffer<char>& body, std::span<const std::uint8_t> part) {
    put_bits(body, part);
    return PageEncoding::plain;
  });
}

void ColumnWriter::write(Defined defined, Texts values) {
  GL_ASSERT(is_text(type_));
  Chunk& chunk = chunks_[0];
  rows_ +=
      write_pages(chunk, defined, values, [&](Buffer<char>& body, Texts part) { return put_texts(body, chunk, part); });
}

void ColumnWriter::write_keyed(Defined defined, std::span<const std::int32_t> keys, const TextOfKey& text_of) {
  GL_ASSERT(is_text(type_));
  Dictionary* const dictionary = chunks_[0].open_dictionary();
  rows_ += write_pages(chunks_[0], defined, keys, [&](Buffer<char>& body, std::span<const std::int32_t> part) {
    if (dictionary == nullptr) {
      for (const std::int32_t key : part) put_text(body, text_of(key));
      return PageEncoding::plain;
    }
    const auto codes = scratch_numbers(part.size());
    look_up_keys(*dictionary, part, text_of, codes);
    put_hybrid(body, codes, put_code_width(body, *dictionary));
    return PageEncoding::dictionary;
  });
}

void ColumnWriter::write_constant(std::size_t rows, std::string_view text) {
  GL_ASSERT(is_text(type_));
  Chunk& chunk = chunks_[0];
  Dictionary* const dictionary = chunk.open_dictionary();
  if (dictionary == nullptr) {
    write({}, std::vector<std::string_view>(rows, text));
    return;
  }
  for (std::size_t done = 0; done < rows; done += kPageRows) {
    const std::size_t count = std::min(kPageRows, rows - done);
    const std::uint32_t code = dictionary->code_of(text);
    Buffer<char>& body = begin_page({}, count, count);
    put_run(body, code, count, put_code_width(body, *dictionary));
    chunk.add_page(PageEncoding::dictionary, count, count, view(body));
  }
  rows_ += rows;
}

void ColumnWriter::write_map(std::span<const std::uint32_t> entries, Texts keys, Texts values) {
  GL_ASSERT(type_ == Type::text_map);
  GL_ASSERT(keys.size() == values.size());
  GL_ASSERT(std::accumulate(entries.begin(), entries.end(), std::size_t{0}) == keys.size());
  if (keys.empty()) {
    write_nulls(entries.size());
  } else if (entries.size() > kPageRows || (entries.size() > 1 && !(fits_a_page(keys) && fits_a_page(values)))) {
    const auto half = entries.first(entries.size() / 2);
    const std::size_t count = std::accumulate(half.begin(), half.end(), std::size_t{0});
    write_map(half, keys.first(count), values.first(count));
    write_map(entries.subspan(half.size()), keys.subspan(count), values.subspan(count));
  } else {
    write_map_leaf(chunks_[0], 2, entries, keys);
    write_map_leaf(chunks_[1], 3, entries, values);
    rows_ += entries.size();
  }
}

}  // namespace gateline::lake
