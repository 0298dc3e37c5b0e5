#pragma once

#include "table/key_index.h"

namespace gateline::gtfs {

/// Calls `visit` with each row that lists one ID, from its `first` on, as the canonical validator checks them all.
/// Since each goes with all of the ID's stop times, only the first few are visited; the rest are reported as duplicates
/// anyway.
template <class Visit>
void for_each_listing(const KeyIndex& ids, std::int32_t first, const Visit& visit) {
  constexpr int kMostListings = 16;
  for (std::int32_t row = first, count = 0; row != kNone && count < kMostListings; row = ids.next(row), ++count)
    visit(row);
}

}  // namespace gateline::gtfs
