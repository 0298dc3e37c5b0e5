#pragma once

#include <functional>
#include <mutex>
#include <vector>

#include "base/packing.h"
#include "base/spill.h"

namespace gateline::fares {

/// Any number of packed records, dealt into piles by several threads at once. A pile is in no order.
class Piles {
 public:
  Piles(std::size_t piles, std::size_t workers) : chunks_(piles), waiting_(workers, Hand(piles)) {}

  /// Adds a value and a text, which Unpacker's plain() and text() give back; or the value alone.
  template <class T>
  Result<> add(std::size_t worker, std::size_t pile, const T& value, std::optional<std::string_view> text = {});

  /// Gives whole records, about `bytes` at a time. Any thread may call it after the last add().
  Result<> read(std::size_t pile, std::size_t bytes, const std::function<Result<>(std::string_view)>& visit) const;

 private:
  using Hand = std::vector<Buffer<char>>;
  static constexpr std::size_t kChunkBytes = 32 << 10;

  Result<> put_down(std::size_t pile, Buffer<char>& waiting);

  Spill spill_;
  std::mutex mutex_;
  std::vector<std::vector<Spill::Place>> chunks_;
  std::vector<Hand> waiting_;
};

template <class T>
Result<> Piles::add(std::size_t worker, std::size_t pile, const T& value, std::optional<std::string_view> text) {
  Buffer<char>& waiting = waiting_[worker][pile];
  append(waiting, bytes_of(value));
  if (text) pack_text(waiting, *text);
  return waiting.size() < kChunkBytes ? Result<>{} : put_down(pile, waiting);
}

}  // namespace gateline::fares
