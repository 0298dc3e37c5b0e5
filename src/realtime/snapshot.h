#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.h"
#include "realtime/decode.h"

namespace gateline::realtime {

/// Past these, a snapshot or an entity is refused. docs/realtime.md lists them.
inline constexpr std::size_t kMostSnapshotBytes = 256 << 20;
inline constexpr std::size_t kMostEntities = 1'000'000;
inline constexpr std::size_t kMostEntityBytes = 1 << 20;

/// One response of a feed, cut into its entities. Its parts refer to one another, so it stays in place.
class Snapshot {
 public:
  Snapshot() = default;
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  /// Fills in the rest from `bytes`, which may be gzip.
  void split();

  /// As they arrived.
  Buffer<char> bytes;
  /// A sentence that says what it seems to be, if it is not a whole FeedMessage. It then has no entities.
  std::string fault;
  FeedHeader header;
  std::string_view header_bytes;
  std::vector<Oddity> header_oddities;
  std::vector<std::string_view> entities;

  /// The bytes that it holds in memory.
  [[nodiscard]] std::size_t size() const { return bytes.size() + unpacked_.size(); }
  /// The header's, if it can be believed.
  [[nodiscard]] std::optional<Instant> stated_time() const;

 private:
  void split(std::string_view message);

  Buffer<char> unpacked_;
  Texts texts_;
};

/// Snapshot::stated_time() from the first bytes of a file, if they show it.
std::optional<Instant> stated_time_at_start(std::string_view start);

}  // namespace gateline::realtime
