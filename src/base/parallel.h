#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/result.h"

namespace gateline {

/// Caps the threads of the whole process; 0 means all cores. Call it once, before any parallel work.
void limit_threads(std::size_t count);
std::size_t thread_count();

/// Runs task(0) to task(count - 1), starting them in that order. Returns the error of the first that failed.
Result<> in_parallel(std::size_t count, const std::function<Result<>(std::size_t)>& task);

/// Three stages over a sequence of items, with at most `slots` items under way, each in a slot of its own.
struct Pipeline {
  std::size_t slots;
  /// Serial. Fills a slot, or returns false at the end.
  std::function<Result<bool>(std::size_t slot)> produce;
  /// Parallel.
  std::function<Result<>(std::size_t slot)> transform;
  /// Serial, in the order of production.
  std::function<Result<>(std::size_t slot)> consume;

  /// Stops at the first error.
  Result<> run() const;
};

}  // namespace gateline
