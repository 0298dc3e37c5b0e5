#pragma once

#include <functional>
#include <vector>

#include "base/packing.h"
#include "base/spill.h"

namespace gateline::fares {

/// Any number of packed records, dealt into piles by several threads at once. A pile is in no order.
class Piles {
 public:
  Piles(std::size_t piles, std::size_t workers) : hands_(workers) {
    for (Hand& hand : hands_) hand.piles.resize(piles);
  }

  /// Adds a value and a text, which Unpacker's plain() and text() give back; or the value alone.
  template <class T>
  Result<> add(std::size_t worker, std::size_t pile, const T& value, std::optional<std::string_view> text = {});

  /// Gives whole records, about `bytes` at a time. Any thread may call it after the last add().
  Result<> read(std::size_t pile, std::size_t bytes, const std::function<Result<>(std::string_view)>& visit) const;

 private:
  struct Pile {
    Buffer<char> waiting;
    std::vector<Spill::Place> chunks;
  };
  /// A worker's own, so that none waits for another.
  struct Hand {
    Spill spill;
    std::vector<Pile> piles;
  };
  static constexpr std::size_t kChunkBytes = 32 << 10, kCacheLine = 64;

  static Result<> put_down(Spill& spill, Pile& pile);

  std::vector<Hand> hands_;
};

template <class T>
Result<> Piles::add(std::size_t worker, std::size_t pile, const T& value, std::optional<std::string_view> text) {
  Hand& hand = hands_[worker];
  Buffer<char>& waiting = hand.piles[pile].waiting;
  append(waiting, bytes_of(value));
  if (text) pack_text(waiting, *text);
  // Together the piles are too large for the cache, and too many for the processor to follow.
  __builtin_prefetch(waiting.data() + std::min(waiting.size() + kCacheLine, waiting.capacity()), 1);
  return waiting.size() < kChunkBytes ? Result<>{} : put_down(hand.spill, hand.piles[pile]);
}

}  // namespace gateline::fares
