#pragma once

#include <bitset>

#include "fares/books.h"
#include "fares/piles.h"

namespace gateline::fares {

/// Finds the transaction IDs whose entries may not pair off exactly, without a sort or a join. An ID hashes to one of
/// 268 million slots. Each tap adds a digest of its ID, day, currency and amount to its slot, and each settlement takes
/// one away, so a slot that does not come to zero holds a discrepancy.
class Suspects {
 public:
  static constexpr std::size_t kPiles = 256;

  static std::uint32_t slot_of(std::string_view id) { return hash_bytes(id) >> (64 - kSlotBits); }
  static std::size_t pile_of(std::uint32_t slot) { return slot >> kCellBits; }

  Result<> add(std::size_t worker, std::span<const NamedEntry> entries);
  /// Call it after the last add().
  Result<> settle();

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool holds(std::uint32_t slot) const {
    const Pile& pile = found_[pile_of(slot)];
    const std::uint32_t cell = slot % kCells;
    return pile.coarse[cell / kCoarseCells] && pile.cells[cell];
  }

 private:
  static constexpr int kSlotBits = 28, kCellBits = 20;
  static constexpr std::uint32_t kCells = 1 << kCellBits, kCoarseCells = 256;

  /// The low bits are its cell in a pile. The other 44 are added up.
  using Digest = std::uint64_t;
  struct Pile {
    /// A bit for each kCoarseCells cells. It stays in cache, and answers most questions.
    std::bitset<kCells / kCoarseCells> coarse;
    /// Empty if no bit is set.
    std::vector<bool> cells;
  };

  std::optional<Piles> digests_{std::in_place, kPiles, Books::workers()};
  std::vector<Pile> found_ = std::vector<Pile>(kPiles);
};

}  // namespace gateline::fares
