#pragma once

#include <array>
#include <cstdint>

#include "quality/rule.h"

namespace gateline {

/// Where the records of a table went. The reader counts `total`, and those who take the records count the rest.
struct Tally {
  std::uint64_t total = 0;
  std::uint64_t valid = 0;
  std::uint64_t quarantined = 0;
  std::uint64_t duplicate = 0;
  /// Cells set aside in rows that are valid.
  std::uint64_t cells = 0;
  /// The quarantined records, by Reason.
  std::array<std::uint64_t, static_cast<std::size_t>(Reason::unknown) + 1> reasons{};

  [[nodiscard]] bool balances() const { return total == valid + quarantined + duplicate; }

  Tally& operator+=(const Tally& other) {
    total += other.total;
    valid += other.valid;
    quarantined += other.quarantined;
    duplicate += other.duplicate;
    cells += other.cells;
    for (std::size_t reason = 0; reason < reasons.size(); ++reason) reasons[reason] += other.reasons[reason];
    return *this;
  }
};

}  // namespace gateline
