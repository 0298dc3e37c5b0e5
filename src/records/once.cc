#include "records/once.h"

#include <algorithm>
#include <unordered_set>

namespace gateline::records {
namespace {

/// Of one key's versions on each day, only the latest can decide the fate of another.
std::vector<Key> latest_of_each_day(std::span<const Key> keys) {
  std::vector<Key> latest{keys.begin(), keys.end()};
  std::ranges::sort(latest, std::greater{}, [](const Key& key) { return std::pair{key.day, key.rank}; });
  latest.erase(std::ranges::unique(latest, {}, &Key::day).begin(), latest.end());
  return latest;
}

}  // namespace

void Once::judge_first_key(std::span<const Key> fresh, std::span<const Key> known) {
  if (fresh.size() == 1 && known.empty()) return;
  // A resent file is all this.
  if (fresh.size() == 1 && std::ranges::contains(known, fresh[0].content, &Key::content)) {
    if (fates_[fresh[0].ordinal] == Fate::valid) fates_[fresh[0].ordinal] = Fate::duplicate;
    return;
  }
  std::unordered_set<std::uint32_t> contents;
  for (const Key& key : known) contents.insert(key.content);
  const std::vector<Key> standing = latest_of_each_day(known);
  std::vector<Key> winners;
  for (const Key& key : fresh) {
    Fate& fate = fates_[key.ordinal];
    if (fate != Fate::valid) continue;
    if (contents.contains(key.content)) {
      fate = Fate::duplicate;
      continue;
    }
    const auto is_rival = [&](const Key& other) { return within(key.day, other.day, shape_.window_days); };
    const Key* latest = nullptr;
    for (const std::span<const Key> others : {std::span{standing}, std::span<const Key>{winners}}) {
      for (const Key& other : others) {
        if (is_rival(other) && (latest == nullptr || other.rank > latest->rank)) latest = &other;
      }
    }
    // Nothing says which of two records with the same version is the later.
    if (latest != nullptr && (!shape_.latest_wins || key.rank == latest->rank)) {
      fate = Fate::conflict;
      continue;
    }
    contents.insert(key.content);
    if (latest != nullptr && key.rank < latest->rank) {
      fate = Fate::superseded;
      continue;
    }
    for (const Key& beaten : winners) {
      if (is_rival(beaten)) fates_[beaten.ordinal] = Fate::superseded;
    }
    std::erase_if(winners, is_rival);
    winners.push_back(key);
  }
  for (const Key& winner : winners) {
    for (Key old : standing) {
      if (!within(winner.day, old.day, shape_.window_days)) continue;
      old.ordinal = winner.ordinal;
      const std::scoped_lock lock{mutex_};
      replaced_.push_back(old);
    }
  }
}

void Once::judge_further_key(std::span<const Key> fresh, std::span<const Key> known) {
  if (fresh.size() == 1 && known.empty()) return;
  std::vector<Key> holders{known.begin(), known.end()};
  for (const Key& key : fresh) {
    if (fates_[key.ordinal] != Fate::valid) continue;
    // A correction may keep the further keys of the record that it corrects.
    const auto clashes = [&](const Key& other) {
      return other.content != key.content && within(key.day, other.day, shape_.window_days);
    };
    if (std::ranges::any_of(holders, clashes)) {
      fates_[key.ordinal] = Fate::clash;
    } else {
      holders.push_back(key);
    }
  }
}

std::vector<Key> Once::take_replaced() {
  std::erase_if(replaced_, [&](const Key& key) { return fates_[key.ordinal] != Fate::valid; });
  std::ranges::sort(replaced_, {}, [](const Key& key) { return std::pair{key.day, key.id()}; });
  return std::move(replaced_);
}

}  // namespace gateline::records
