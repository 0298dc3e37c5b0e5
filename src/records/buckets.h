#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "base/spill.h"

namespace gateline::records {

inline constexpr std::size_t kBuckets = 256;

/// Any number of items, dealt into buckets that are each small enough to be sorted in memory.
template <class T>
class Buckets {
 public:
  explicit Buckets(Spill& spill) : spill_(&spill) {}

  /// Appends the items in the bytes of `value`. For one thread at a time.
  template <class Value = T>
  Result<> add(std::size_t bucket, const Value& value) {
    constexpr std::size_t kBytes = sizeof value;
    static_assert(kBytes % sizeof(T) == 0);
    Buffer<T>& waiting = waiting_[bucket];
    std::memcpy(extend(waiting, kBytes / sizeof(T)), &value, kBytes);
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
    std::ranges::copy(waiting_[bucket], extend(items, waiting_[bucket].size()));
    return {};
  }

 private:
  static constexpr std::size_t kChunkBytes = 32 << 10;

  Spill* spill_;
  std::array<Buffer<T>, kBuckets> waiting_;
  std::array<std::vector<Spill::Place>, kBuckets> chunks_;
};

}  // namespace gateline::records
