#pragma once

#include <array>
#include <mutex>

#include "cli/common.h"
#include "pipeline/summary.h"

namespace gateline::cli {

/// Prints and logs a line for each turn of a feed, as it ends. Any thread may call add().
class RunReport {
 public:
  /// `width` is that of the longest feed ID.
  RunReport(const Arguments& arguments, Log log, std::size_t width);

  void add(const pipeline::Summary& summary, std::span<const Notice> notices);
  /// For a failure that is no feed's.
  void add(const Error& error);
  /// Prints the totals, and returns the worst exit status.
  int finish();

 private:
  void note_status(int status);

  std::mutex mutex_;
  Log log_;
  bool json_, watching_;
  std::size_t width_;
  std::array<std::uint64_t, 4> by_status_{};
  int status_ = 0;
};

}  // namespace gateline::cli
