#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"

namespace gateline {

/// Adds up the parts of one input, so that it is refused for its size before any of it is read.
class InputSize {
 public:
  Result<> add(std::uint64_t bytes);
  /// What is no plain file counts for nothing.
  Result<> add_file(const std::string& path);

 private:
  std::uint64_t bytes_ = 0;
};

}  // namespace gateline
