#pragma once

#include <array>
#include <functional>
#include <vector>

#include "quality/tally.h"
#include "realtime/across.h"
#include "realtime/rows.h"

namespace gateline::realtime {

/// The rows and findings of some snapshots in a row.
struct Harvest {
  std::array<Rows, kTables.size()> rows{Rows{kVehiclePositions}, Rows{kTripUpdates}, Rows{kServiceAlerts}};
  Findings findings;
  Texts texts;
};

/// What one snapshot came to, before it is compared with others.
struct Verdict {
  struct Position {
    std::uint64_t digest;
    /// Its place in the snapshot, from 1.
    std::uint32_t entity;
  };

  Kinds kinds;
  /// The entities that were read, by where they go. An undecodable snapshot counts as one.
  std::array<std::uint64_t, kParts> totals{};
  /// Those for which there is no table, which are in no total.
  std::uint64_t not_decoded = 0;
  /// In order of entity.
  std::vector<SetAside> set_aside;
  /// Those that went to the harvest, in order.
  std::vector<Position> positions;
  std::vector<Stray> strays;
  Claims claims;
  ServiceDays days;
};

/// Gives the service days around an instant; their schedules have what is needed.
using DaysAround = std::function<Result<ServiceDays>(Instant, Schedule::Needs)>;

/// Decodes and checks a snapshot that has been split. The rows refer to its bytes and to the stamp's texts.
Result<Verdict> judge(const Snapshot& snapshot, const Stamp& stamp, const Policy& policy, const DaysAround& days_around,
                      Harvest& harvest);

/// Only the kinds and totals, for a snapshot that is stored already.
Verdict count_entities(const Snapshot& snapshot);

}  // namespace gateline::realtime
