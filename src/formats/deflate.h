#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/buffer.h"

namespace gateline {

/// What gzip and zip record of the bytes that were deflated.
struct Checksum {
  std::uint32_t crc = 0;
  std::uint64_t size = 0;

  /// Makes it that of its own bytes followed by another's.
  void extend(const Checksum& next);
};

/// A stretch of a Deflate stream. Stretches can be made side by side and then joined; kDeflateEnd follows the last.
struct Deflated {
  Buffer<char> bytes;
  Checksum checksum;

  /// No match reaches back into an earlier text, so each should be long.
  void add(std::string_view text);
};

/// An empty block that is marked as the last.
inline constexpr std::string_view kDeflateEnd{"\x03\x00", 2};

/// With no name and no time.
inline constexpr std::string_view kGzipStart{"\x1F\x8B\x08\0\0\0\0\0\0\x03", 10};
/// All that follows the last stretch in a gzip file.
std::string gzip_end(const Checksum& checksum);

}  // namespace gateline
