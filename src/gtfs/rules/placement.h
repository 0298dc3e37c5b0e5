#pragma once

#include <algorithm>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "gtfs/rules/shape_index.h"

namespace gateline::gtfs {

inline const Match& nearest_of(std::span<const Match> matches) {
  return *std::ranges::min_element(matches, {}, &Match::away);
}

/// Picks a match for each stop of a trip, so that none lies behind the one before and all are as near to their stops
/// as can be. It keeps only the two ends of each way of doing so.
class Placement {
 public:
  /// The first stop that has no match left, with its nearest one and the best of the stop before.
  struct Clash {
    std::size_t stop;
    Match match, before;
  };

  void clear() {
    stops_ = 0;
    clash_.reset();
  }

  /// Takes the matches of the next stop: at least one, in order along the shape.
  void add(std::span<const Match> matches) {
    if (clash_) return;
    longer_.clear();
    const Chain* cheapest = nullptr;
    auto chain = stops_ == 0 ? chains_.end() : chains_.begin();
    const auto ahead =
        stops_ == 0 ? matches.begin() : std::ranges::lower_bound(matches, chain->last.along, {}, &Match::along);
    for (const Match& match : std::span{ahead, matches.end()} | std::views::take(kMostChains)) {
      for (; chain != chains_.end() && chain->last.along <= match.along; ++chain) {
        if (cheapest == nullptr || chain->cost < cheapest->cost) cheapest = &*chain;
      }
      if (cheapest == nullptr) {
        longer_.emplace_back(match, match, match.away);
      } else {
        longer_.emplace_back(cheapest->first, match, cheapest->cost + match.away);
      }
    }
    if (longer_.empty()) clash_ = {stops_, nearest_of(matches), best().last};
    std::swap(chains_, longer_);
    ++stops_;
  }

  [[nodiscard]] const std::optional<Clash>& clash() const { return clash_; }
  /// The pick for the first stop, if there is no clash.
  [[nodiscard]] const Match& first() const { return best().first; }

 private:
  /// Of a shape that passes a stop more often, only the earliest passes are tried, which is enough to find a clash.
  static constexpr std::size_t kMostChains = 64;

  /// The best way to place the stops so far that ends at `last`.
  struct Chain {
    Match first, last;
    /// The sum of the distances from the stops to their matches.
    double cost;
  };

  [[nodiscard]] const Chain& best() const { return *std::ranges::min_element(chains_, {}, &Chain::cost); }

  std::vector<Chain> chains_, longer_;
  std::size_t stops_ = 0;
  std::optional<Clash> clash_;
};

}  // namespace gateline::gtfs
