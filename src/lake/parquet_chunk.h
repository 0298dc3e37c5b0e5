#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "lake/parquet_dictionary.h"
#include "lake/parquet_encoding.h"

namespace gateline::lake {

inline constexpr std::size_t kPageRows = 1 << 16;

enum class PageEncoding : std::uint8_t { plain, dictionary, delta };

/// The compressed pages of one leaf column in the row group under way.
class Chunk {
 public:
  struct Page {
    PageEncoding encoding;
    /// Rows; for a map, entries and null rows.
    std::size_t slots;
    std::size_t encoded_size;
    std::size_t compressed_size;
  };

  /// A leaf of a map has repetition levels, and definition levels of two bits.
  explicit Chunk(bool in_map) : in_map_(in_map) {}

  /// Null rows gather until a page follows, whose encoding they take.
  void add_nulls(std::size_t rows) { waiting_nulls_ += rows; }
  /// `body` is the levels and then the values.
  void add_page(PageEncoding encoding, std::size_t slots, std::size_t values, std::string_view body);
  void widen(Bounds more);
  /// Call it before reading the pages.
  void seal();
  /// Keeps the memory for the next row group.
  void clear();

  /// Null once the chunk has given up on it.
  Dictionary* open_dictionary() { return plain_ ? nullptr : &dictionary_; }
  void close_dictionary() { plain_ = true; }

  [[nodiscard]] const Dictionary& dictionary() const { return dictionary_; }
  [[nodiscard]] bool fell_back() const { return plain_; }
  [[nodiscard]] std::span<const Page> pages() const { return pages_; }
  /// The pages, end to end.
  [[nodiscard]] std::string_view bytes() const { return view(bytes_); }
  [[nodiscard]] std::size_t buffered() const { return bytes_.size() + dictionary_.page().size(); }
  [[nodiscard]] std::size_t values() const { return values_; }
  [[nodiscard]] std::size_t nulls() const { return nulls_; }
  [[nodiscard]] std::optional<Bounds> bounds() const { return bounds_; }

 private:
  void add_null_pages(PageEncoding encoding);
  void store(PageEncoding encoding, std::size_t slots, std::string_view body);

  bool in_map_;
  bool plain_ = false;
  Dictionary dictionary_;
  std::vector<Page> pages_;
  Buffer<char> bytes_;
  std::size_t values_ = 0;
  std::size_t nulls_ = 0;
  std::size_t waiting_nulls_ = 0;
  std::optional<Bounds> bounds_;
  /// Pages to store as they are, before compression is tried again.
  int resting_ = 0;
};

/// Appends what `encode()` appends, behind its length, as a page holds its levels.
template <class Encode>
void put_levels(Buffer<char>& out, const Encode& encode) {
  const std::size_t start = out.size();
  extend(out, sizeof(std::uint32_t));
  encode();
  const auto size = static_cast<std::uint32_t>(out.size() - start - sizeof(std::uint32_t));
  std::memcpy(&out[start], &size, sizeof size);
}

}  // namespace gateline::lake
