#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "base/buffer.h"
#include "base/result.h"

namespace gateline {

/// A stream of bytes.
class Source {
 public:
  virtual ~Source() = default;
  /// Fills `into` unless the stream ends first; returns the number of bytes read.
  virtual Result<std::size_t> read(std::span<char> into) = 0;

  /// Appends up to `count` bytes to a buffer; returns how many.
  Result<std::size_t> read_onto(Buffer<char>& buffer, std::size_t count);
};

using SourcePtr = std::unique_ptr<Source>;

Result<SourcePtr> open_file_source(const std::string& path);

}  // namespace gateline
