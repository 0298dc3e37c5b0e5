#pragma once

#include <array>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "base/id_map.h"

namespace gateline::fares {

/// Numbers texts from 0, in order of first use. The empty text is kNone.
class Names {
 public:
  std::int32_t key(std::string_view text) {
    if (text.empty()) return kNone;
    // A long text would be hashed, and is most often the one before.
    if (text.size() > kExactTagBytes && last_ != kNone && same_id(text, texts_[last_])) return last_;
    last_ = map_.insert(text, size(), [this](std::int32_t key) -> std::string_view { return texts_[key]; });
    if (last_ == size()) [[unlikely]] {
      const std::scoped_lock lock{mutex_};
      texts_.emplace_back(text);
    }
    return last_;
  }
  [[nodiscard]] std::int32_t find(std::string_view text) const {
    return map_.find(text, [this](std::int32_t key) -> std::string_view { return texts_[key]; });
  }
  /// For a thread other than the one that is adding texts.
  [[nodiscard]] std::string copy(std::int32_t key) const {
    const std::scoped_lock lock{mutex_};
    return texts_[key];
  }
  /// It lasts until a text is added.
  [[nodiscard]] std::string_view text(std::int32_t key) const {
    return key == kNone ? std::string_view{} : texts_[key];
  }
  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(texts_.size()); }

 private:
  friend class NameCache;

  IdMap map_;
  std::vector<std::string> texts_;
  std::int32_t last_ = kNone;
  mutable std::recursive_mutex mutex_;
};

/// One thread's door to names that others are adding to as well. Their order then differs from run to run.
class NameCache {
 public:
  /// `respell` gives the name that a text stands for.
  explicit NameCache(Names& shared, std::string (*respell)(std::string_view) = nullptr)
      : shared_(shared), respell_(respell) {}

  std::int32_t key(std::string_view text) {
    const std::int32_t own = own_.key(text);
    if (own == std::ssize(keys_)) [[unlikely]] {
      const std::scoped_lock lock{shared_.mutex_};
      keys_.push_back(respell_ != nullptr ? shared_.key(respell_(text)) : shared_.key(text));
    }
    return own == kNone ? kNone : keys_[own];
  }

 private:
  Names& shared_;
  std::string (*respell_)(std::string_view);
  Names own_;
  std::vector<std::int32_t> keys_;
};

/// The keys of a batch's texts. Equal texts from a Parquet dictionary have one address, and are looked up once.
template <class Keeper>
std::span<const std::int32_t> keys_of(std::span<const std::string_view> texts, Keeper& names,
                                      Buffer<std::int32_t>& keys) {
  struct Known {
    const char* address = nullptr;
    std::int32_t key = kNone;
  };
  std::array<Known, 64> recent;
  keys.resize(texts.size());
  std::ranges::transform(texts, keys.begin(), [&](std::string_view text) {
    Known& known = recent[std::bit_cast<std::uintptr_t>(text.begin()) / 4 % recent.size()];
    if (known.address != text.begin()) known = {text.begin(), names.key(text)};
    return known.key;
  });
  return keys;
}

/// Values by key. A key that was never set, and kNone, have the blank one.
template <class T>
class ByKey {
 public:
  ByKey() = default;
  explicit ByKey(T blank) : blank_(std::move(blank)) {}

  const T& operator[](std::int32_t key) const {
    return static_cast<std::size_t>(key) < values_.size() ? values_[key] : blank_;
  }
  T& set(std::int32_t key) {
    if (key >= std::ssize(values_)) values_.resize(key + 1, blank_);
    return values_[key];
  }
  std::vector<T>& values() { return values_; }

 private:
  T blank_{};
  std::vector<T> values_;
};

}  // namespace gateline::fares
