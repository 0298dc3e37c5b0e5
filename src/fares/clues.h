#pragma once

#include "fares/tracks.h"

namespace gateline::fares {

/// What there is to match a tap by, in the vocabulary's keys.
struct Clues {
  std::int64_t time;
  std::int32_t stop;
  Place place;
  /// Its vehicle's, which may be empty.
  const Tracks::Track* track;
  std::int32_t route = kNone;
};

}  // namespace gateline::fares
