#pragma once

#include <atomic>
#include <span>
#include <string>

#include "pipeline/run_all.h"
#include "realtime/spool.h"

namespace gateline::pipeline {

/// The local folder in which a feed's ticks wait for their commit.
std::string spool_folder(const lake::Store& store, const FeedConfig& feed);

/// A polled feed's ticks on their way to the lake. One thread may record while another commits.
class SpooledFeed {
 public:
  SpooledFeed(lake::Store& store, const FeedConfig& feed)
      : config(feed), store_(store), spool_(spool_folder(store, feed)) {}

  /// Claims the spool, and finds where the last poller left off. It may be tried again.
  Result<> open();
  /// Puts a tick on the disk, after those that were missed before it. A `fetched` one whose body is the last one's
  /// becomes `unchanged`.
  Result<> record(realtime::Tick tick, std::string_view body);
  /// Commits what these feeds, which have one schedule, have recorded. What cannot be committed stays for next time.
  static void commit(std::span<SpooledFeed* const> feeds, const std::vector<std::string>& peers,
                     const RunListener& listener);

  /// In microseconds.
  [[nodiscard]] std::int64_t every() const;
  /// Of the last tick on record.
  [[nodiscard]] Instant last_due() const { return due_; }

  [[nodiscard]] bool has_recorded() const { return has_recorded_; }

  const FeedConfig& config;

 private:
  struct Turn;
  Result<> commit(Turn& turn, const RunListener& listener);

  lake::Store& store_;
  realtime::Spool spool_;
  Instant due_;
  std::uint64_t digest_ = 0;
  std::atomic<bool> has_recorded_ = false;
};

}  // namespace gateline::pipeline
