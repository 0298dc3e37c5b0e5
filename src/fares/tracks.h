#pragma once

#include <span>

#include "fares/place.h"
#include "fares/stored.h"
#include "fares/vocabulary.h"

namespace gateline::fares {

/// Where the vehicles were during a day or so, and what they said they were doing.
struct Tracks {
  /// A position's trip descriptor.
  struct Duty {
    std::int32_t trip = kNone, route = kNone, start = kNone;
    std::optional<Date> date;
    bool operator==(const Duty&) const = default;
  };
  struct Position {
    /// Seconds from `origin`.
    std::int32_t time;
    /// Its place in `duties`, where the first is blank.
    std::int32_t duty;
    Place place;
  };
  struct Track {
    /// In order of time.
    Buffer<Position> positions;
    /// The first and last position of each spell on a trip.
    std::vector<Position> spells;
  };

  /// Reads vehicle_positions. A vehicle without an ID goes by its label.
  Result<> read(const StoredTable& table, Interval interval, Vocabulary& names);

  std::int64_t origin = 0;
  std::vector<Duty> duties{Duty{}};
  ByKey<Track> by_vehicle;
};

}  // namespace gateline::fares
