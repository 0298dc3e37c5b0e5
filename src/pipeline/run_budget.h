#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/result.h"

namespace gateline::pipeline {

/// The memory that the feeds of a run share. They are let in by turns, each on an estimate of what it will need.
/// Feeds' locks are taken before a share and never under one, so whoever holds a share will give it back.
class Budget {
 public:
  /// Gives the memory back when it is destroyed.
  using Share = std::shared_ptr<void>;

  /// No more than `most_holders` shares are out at a time, however small.
  Budget(std::uint64_t bytes, std::size_t most_holders) : bytes_(bytes), most_holders_(most_holders) {}

  /// Waits until there is room. One that needs more than the whole runs alone. It fails only when stopped.
  Result<Share> take(std::uint64_t bytes, const std::stop_token& stop);

 private:
  std::uint64_t bytes_, used_ = 0;
  std::size_t most_holders_, holders_ = 0;
  std::mutex mutex_;
  /// Only the first is woken, so that a large need is not passed over for ever.
  std::list<std::condition_variable_any> waiting_;
};

/// For work that takes its own locks to call once it has them all. Outside a run there is no budget to wait for.
using Admit = std::function<Result<Budget::Share>()>;
inline Result<Budget::Share> admit_at_once() { return nullptr; }

/// About the most that taking in a GTFS zip or folder, or a file of records, holds at once.
std::uint64_t gtfs_memory(const std::string& input);
std::uint64_t records_memory(std::uint64_t file_bytes);

/// Likewise for work whose size is not known beforehand: snapshots with their timetable, alignment or an export.
inline constexpr std::uint64_t kStoredWorkMemory = 400'000'000;

}  // namespace gateline::pipeline
