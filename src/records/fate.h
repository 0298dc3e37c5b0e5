#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/buffer.h"

namespace gateline::records {

/// What becomes of a record.
enum class Fate : std::uint8_t {
  valid,
  /// A replay was not asked for it.
  passed_over,
  /// Its content has been published, or comes earlier in the input.
  duplicate,
  /// It is bad, and its bytes are in the ledger already.
  known,
  // The rest are quarantined.
  invalid,
  conflict,
  /// Another record has one of its further keys.
  clash,
  superseded,
  implausible,
};

constexpr bool is_quarantined(Fate fate) { return fate >= Fate::invalid; }

/// By ordinal.
using Fates = Buffer<Fate>;

/// Where the money of one field went, in its units. The reader adds up `total` and the writers the rest.
struct Sums {
  __int128 total = 0, valid = 0, quarantined = 0, duplicate = 0;
  /// The bad records that have no amount to add.
  std::uint64_t unread = 0;

  void add(Fate fate, std::int64_t units) {
    if (fate != Fate::passed_over)
      (fate == Fate::valid ? valid : is_quarantined(fate) ? quarantined : duplicate) += units;
  }
  [[nodiscard]] bool balances() const { return total == valid + quarantined + duplicate; }
};

}  // namespace gateline::records
