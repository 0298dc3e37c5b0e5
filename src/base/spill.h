#pragma once

#include <cstdint>
#include <mutex>
#include <optional>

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

}  // namespace gateline
