#pragma once

#include "fares/reconcile.h"

namespace gateline::fares {

/// What a tap without a settlement is.
inline Cause unsettled(Date day, const Terms& terms) {
  return terms.as_of - day <= terms.lag_days ? Cause::in_transit : Cause::overdue;
}

/// Pairs the entries that share a transaction_id and a currency, which come taps first and then in order of day, and
/// appends all that is not a pair of the same day and amount. Each day's items add up to that day's variance.
void pair_up(std::span<const NamedEntry> entries, const Terms& terms, std::vector<Item>& items);

}  // namespace gateline::fares
