#pragma once

#include "fares/names.h"

namespace gateline::fares {

/// The names by which taps, the device map and positions refer to the same things. One thread adds to it at a time.
struct Vocabulary {
  Names devices, vehicles, stops, media, currencies, runs;
  /// As positions have them.
  Names trips, routes;
};

}  // namespace gateline::fares
