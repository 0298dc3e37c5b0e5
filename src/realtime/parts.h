#pragma once

#include <array>
#include <cstdint>

#include "realtime/schema.h"

namespace gateline::realtime {

/// Where findings and counts belong: one of kTables, in their order, or the message around the entities.
enum Part : std::uint8_t { kPositions, kUpdates, kAlerts, kMessage, kParts };

inline constexpr Table kFeedMessage{"feed_message"};

inline const Table& table_of(std::size_t part) { return part == kMessage ? kFeedMessage : *kTables[part]; }

/// The kinds of entity in a snapshot or a feed, a bit for each.
struct Kinds {
  std::uint8_t bits = 0;

  void add(Part part) { bits |= 1U << part; }
  [[nodiscard]] bool has(Part part) const { return (bits >> part & 1) != 0; }
  /// kPositions or kUpdates if it has that one and not the other; else kMessage.
  [[nodiscard]] Part lone_side() const {
    return has(kPositions) == has(kUpdates) ? kMessage : has(kPositions) ? kPositions : kUpdates;
  }
};

}  // namespace gateline::realtime
