#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/buffer.h"
#include "base/id_map.h"
#include "lake/parquet_encoding.h"

namespace gateline::lake {

/// The distinct texts of a column in one row group, numbered in order of first use.
class Dictionary {
 public:
  [[nodiscard]] std::size_t size() const { return starts_.size(); }
  /// The body of the dictionary page.
  [[nodiscard]] std::string_view page() const { return view(page_); }

  [[nodiscard]] std::string_view text(std::size_t code) const {
    const char* const at = &page_[starts_[code]];
    return {at + sizeof(std::uint32_t), load<std::uint32_t>(at)};
  }

  std::uint32_t code_of(std::string_view wanted) {
    const auto text_of = [this](std::int32_t code) { return text(code); };
    for (; indexed_ < size(); ++indexed_) index_.insert(text(indexed_), static_cast<std::int32_t>(indexed_), text_of);
    const auto code = static_cast<std::uint32_t>(index_.insert(wanted, static_cast<std::int32_t>(size()), text_of));
    if (code == size()) indexed_ = add(wanted) + 1;
    return code;
  }

  /// The code of each key, or kUnused; a key past the end is unused too.
  static constexpr std::uint32_t kUnused = ~0U;
  [[nodiscard]] std::span<const std::uint32_t> codes_by_key() const { return codes_by_key_; }

  /// For a key's first use. It hashes only if code_of() has added texts, which this one might repeat.
  std::uint32_t add_keyed(std::size_t key, std::string_view new_text) {
    if (key >= codes_by_key_.size()) codes_by_key_.resize(key + key / 4 + 1, kUnused);
    used_keys_.push_back(static_cast<std::uint32_t>(key));
    return codes_by_key_[key] = indexed_ == 0 ? add(new_text) : code_of(new_text);
  }

  /// Drops the texts from `count` on. No more may be looked up before clear().
  void truncate(std::size_t count) {
    if (count >= size()) return;
    page_.resize(starts_[count]);
    starts_.resize(count);
  }

  void clear() {
    truncate(0);
    if (indexed_ != 0) index_.clear();
    indexed_ = 0;
    for (const std::uint32_t key : used_keys_) codes_by_key_[key] = kUnused;
    used_keys_.clear();
  }

 private:
  std::uint32_t add(std::string_view new_text) {
    starts_.push_back(page_.size());
    put_text(page_, new_text);
    return static_cast<std::uint32_t>(size() - 1);
  }

  Buffer<char> page_;
  Buffer<std::size_t> starts_;
  /// Knows the first `indexed_` texts.
  IdMap index_;
  std::size_t indexed_ = 0;
  Buffer<std::uint32_t> codes_by_key_;
  Buffer<std::uint32_t> used_keys_;
};

}  // namespace gateline::lake
