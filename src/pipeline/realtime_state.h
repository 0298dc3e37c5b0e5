#pragma once

#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "base/id_map.h"
#include "lake/commit.h"
#include "realtime/parts.h"

namespace gateline::pipeline {

/// What passes from one commit of a realtime feed to the next.
struct RealtimeState {
  /// What the rules remember of the snapshots so far.
  struct Past {
    /// The time of the last one in the archive.
    Instant at;
    /// The last header's timestamp in each stream, or 0. A folder may hold several streams: those with trip updates,
    /// with positions, with only alerts, and the empty ones.
    std::array<std::int64_t, realtime::kParts> built{};
  };
  /// How far the poller's ticks are committed.
  struct Polled {
    /// The name of the last segment of the spool.
    std::string segment;
    /// When the last tick was due, and when the server last answered.
    Instant due, answered;
    /// hash_bytes() of the last snapshot, and whether that was undecodable or blocked.
    std::uint64_t digest = 0;
    bool is_stuck = false;
  };

  /// A feed of another kind is a usage error.
  static Result<RealtimeState> of(std::string_view feed_id, std::string_view state);
  /// From the last commit, without the lock.
  static Result<RealtimeState> peek(lake::Store& store, std::string_view feed_id);
  [[nodiscard]] std::string json() const;

  std::string schedule, paired_with;
  /// Positions and trip updates if a snapshot has had them without the other; alerts if one has had any.
  realtime::Kinds offers;
  Past past;
  Polled polled;
};

/// Digests of the snapshots and bad entities that a feed has published, in a file of _index/ for each day. Any thread
/// may use it.
class Digests {
 public:
  explicit Digests(const lake::FeedLog& log) : log_(log) {}

  /// False if it was there already. What has no day of its own goes in a file apart.
  Result<bool> insert(std::optional<Date> day, std::uint64_t digest);
  Result<> stage(lake::Transaction& transaction) const;

 private:
  struct Shard {
    std::string bytes;
    TagMap known;
    bool has_grown = false;
  };

  const lake::FeedLog& log_;
  std::mutex mutex_;
  /// By key.
  std::map<std::string, Shard> shards_;
};

/// A file of 64-bit digests, as a set.
TagMap digests_in(std::string_view bytes);

}  // namespace gateline::pipeline
