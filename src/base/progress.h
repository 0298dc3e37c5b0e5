#pragma once

#include <atomic>
#include <cstdint>

namespace gateline {

/// How far a run has come, in units of its own. Any thread may touch it.
struct Progress {
  std::atomic<std::uint64_t> done = 0;
  std::atomic<std::uint64_t> total = 0;
};

}  // namespace gateline
