#include "fares/pairing.h"

namespace gateline::fares {
namespace {

/// From 0, the best, to kNoFit. The same day goes first, so that a day's pairs do not hang on what is settled later.
constexpr int kNoFit = 4;
int fit(const Entry& tap, const Entry& settlement, const Terms& terms) {
  const int differs = tap.amount == settlement.amount ? 0 : 1;
  if (tap.day == settlement.day) return differs;
  const bool is_near = std::abs(settlement.day - tap.day) <= terms.search_days;
  return is_near && tap.amount != 0 && settlement.amount != 0 ? 2 + differs : kNoFit;
}

void describe(const Entry& tap, const Entry& settlement, const Terms& terms, std::vector<Item>& items) {
  const auto add = [&](Cause cause, Date day, std::int64_t variance) {
    items.push_back({cause, day, tap.currency, variance, tap, settlement});
  };
  if (tap.amount != settlement.amount) add(Cause::amount_differs, tap.day, tap.amount - settlement.amount);
  if (tap.day == settlement.day) return;
  const Cause timing = std::abs(settlement.day - tap.day) <= terms.lag_days ? Cause::other_day : Cause::settled_late;
  add(timing, tap.day, settlement.amount);
  add(timing, settlement.day, -settlement.amount);
}

}  // namespace

void pair_up(std::span<const NamedEntry> entries, const Terms& terms, std::vector<Item>& items) {
  const std::size_t taps = std::ranges::find(entries, theirs, &Entry::side) - entries.begin();
  thread_local std::vector<bool> paired;
  paired.assign(entries.size(), false);
  // For charges and for credits: whether one has been accounted for, and with which tap.
  std::array<bool, 2> seen{};
  std::array<std::optional<Entry>, 2> seen_with;
  const auto sign = [](const Entry& entry) { return entry.amount < 0 ? 1 : 0; };

  for (int wanted = 0; wanted < kNoFit; ++wanted) {
    for (std::size_t tap = 0; tap < taps; ++tap) {
      for (std::size_t at = taps; at < entries.size() && !paired[tap]; ++at) {
        if (paired[at] || fit(entries[tap], entries[at], terms) != wanted) continue;
        paired[tap] = paired[at] = seen[sign(entries[at])] = true;
        seen_with[sign(entries[at])] = entries[tap];
        describe(entries[tap], entries[at], terms, items);
      }
    }
  }
  for (std::size_t at = 0; at < entries.size(); ++at) {
    const Entry& entry = entries[at];
    // A free ride needs no settlement.
    if (paired[at] || entry.amount == 0) continue;
    if (at < taps) {
      items.push_back({unsettled(entry.day, terms), entry.day, entry.currency, entry.amount, entry});
    } else {
      const Cause cause = std::exchange(seen[sign(entry)], true) ? Cause::duplicate_reference : Cause::only_theirs;
      items.push_back({cause, entry.day, entry.currency, -entry.amount, seen_with[sign(entry)], entry});
    }
  }
}

}  // namespace gateline::fares
