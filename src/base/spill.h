#pragma once

#include <array>
#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"

namespace gateline {

/// Keeps what one pass leaves for the next: in memory while that is little, then in a temporary file.
class Spill {
 public:
  struct Place {
    std::uint64_t offset = 0;
    std::size_t size = 0;
  };

  /// Any thread may call either, and read what was put before.
  Result<Place> put(std::string_view bytes);
  Result<> read(Place place, char* into) const;

  Result<> read_onto(Place place, Buffer<char>& to) const { return read(place, extend(to, place.size)); }

 private:
  static constexpr std::size_t kInMemory = 8 << 20;

  mutable std::mutex mutex_;
  Buffer<char> start_;
  std::optional<File> rest_;
  std::uint64_t size_ = 0;
};

inline constexpr std::size_t kBuckets = 256;

/// Any number of items, dealt into buckets that are each small enough to be sorted in memory.
template <class T>
class Buckets {
 public:
  explicit Buckets(Spill& spill) : spill_(&spill) {}

  /// For one thread at a time.
  Result<> add(std::size_t bucket, const T& item) {
    Buffer<T>& waiting = waiting_[bucket];
    waiting.push_back(item);
    ++size_;
    if (waiting.size() * sizeof(T) < kChunkBytes) return {};
    const std::string_view bytes{reinterpret_cast<const char*>(waiting.data()), waiting.size() * sizeof(T)};
    chunks_[bucket].push_back(GL_TRY(spill_->put(bytes)));
    waiting.clear();
    return {};
  }

  /// In the order of adding. Any thread may call it after the last add().
  Result<> load(std::size_t bucket, Buffer<T>& items) const {
    items.clear();
    for (const Spill::Place chunk : chunks_[bucket]) {
      GL_TRY(spill_->read(chunk, reinterpret_cast<char*>(extend(items, chunk.size / sizeof(T)))));
    }
    items.insert(items.end(), waiting_[bucket].begin(), waiting_[bucket].end());
    return {};
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  static constexpr std::size_t kChunkBytes = 32 << 10;

  Spill* spill_;
  std::array<Buffer<T>, kBuckets> waiting_;
  std::array<std::vector<Spill::Place>, kBuckets> chunks_;
  std::uint64_t size_ = 0;
};

}  // namespace gateline
