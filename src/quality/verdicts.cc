#include "quality/verdicts.h"

#include <algorithm>
#include <tuple>

#include "base/result.h"

namespace gateline {

std::uint64_t record_digest(const Batch& batch, std::uint32_t row) {
  return hash_bytes(batch.rows.raw(row), hash_bytes(batch.table().name));
}

void Verdicts::reset(const Batch& batch) {
  fates_.assign(batch.size(), Fate::valid);
  entries_.clear();
  places_.clear();
  lost_slots_.assign(batch.columns.size(), false);
  quarantined_ = duplicates_ = 0;
}

void Verdicts::mark_duplicate(std::uint32_t row) {
  GL_ASSERT(fates_[row] == Fate::valid);
  fates_[row] = Fate::duplicate;
  ++duplicates_;
}

Verdicts::Entry* Verdicts::enter(Entry& entry) {
  const auto [at, added] = places_.try_emplace(place(entry.row, entry.whole_row ? kNone : entry.slot), entries_.size());
  if (!added) return &entries_[at->second];
  if (entry.whole_row) {
    fates_[entry.row] = Fate::quarantined;
    ++quarantined_;
  } else {
    lost_slots_[entry.slot] = true;
  }
  entries_.push_back(std::move(entry));
  return nullptr;
}

void Verdicts::set_aside(Fault fault) {
  const auto [batch, row, slot] = fault.position;
  const bool whole_row = fault.cost.loss != Loss::cell;
  GL_ASSERT(whole_row || slot != kNone);
  if (fates_[row] == Fate::duplicate || (!whole_row && batch->text(row, slot).empty())) return;
  const Cause cause{fault.rule,       fault.cost.tier,           &batch->table(),
                    batch->line(row), batch->place_on_line(row), record_digest(*batch, row)};
  Entry entry{row, slot, whole_row, false, cause, std::move(fault.note)};
  const auto order = [](const Entry& e) {
    return std::tie(e.dependent, e.cause.tier, e.slot, e.cause.rule->code, e.note);
  };
  if (Entry* earlier = enter(entry); earlier != nullptr && order(entry) < order(*earlier)) *earlier = std::move(entry);
}

bool Verdicts::take_along(std::uint32_t row, int slot, Loss loss, const Cause& cause) {
  Entry entry{row, slot, loss != Loss::cell, true, cause};
  return fates_[row] == Fate::valid && enter(entry) == nullptr;
}

const Cause& Verdicts::cause(std::uint32_t row, int slot) const {
  return entries_[places_.at(place(row, fates_[row] == Fate::quarantined ? kNone : slot))].cause;
}

std::vector<const Verdicts::Entry*> Verdicts::entries() const {
  std::vector<const Entry*> listed;
  for (const Entry& entry : entries_) {
    if (entry.whole_row || fates_[entry.row] == Fate::valid) listed.push_back(&entry);
  }
  std::ranges::sort(listed, {}, [](const Entry* entry) { return place(entry->row, entry->slot); });
  return listed;
}

Tally Verdicts::tally() const {
  Tally tally{.valid = static_cast<std::uint64_t>(std::ranges::count(fates_, Fate::valid)), .duplicate = duplicates_};
  for (const Entry& entry : entries_) {
    if (entry.whole_row) {
      ++tally.quarantined;
      ++tally.reasons[std::to_underlying(entry.reason())];
    } else if (fates_[entry.row] == Fate::valid) {
      ++tally.cells;
    }
  }
  return tally;
}

}  // namespace gateline
