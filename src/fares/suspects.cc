#include "fares/suspects.h"

namespace gateline::fares {

Result<> Suspects::add(std::size_t worker, std::span<const NamedEntry> entries) {
  for (const NamedEntry& entry : entries) {
    if (entry.amount == 0 || entry.id.empty()) continue;
    const std::uint64_t id = hash_bytes(entry.id);
    const std::uint64_t place =
        static_cast<std::uint64_t>(entry.day.days) << 32 | static_cast<std::uint32_t>(entry.currency);
    const std::uint64_t digest = (mix(mix(mix(id ^ place) + entry.amount)) | 1) << kCellBits;
    const std::uint32_t slot = id >> (64 - kSlotBits);
    GL_TRY(digests_->add(worker, pile_of(slot), Digest{(entry.side == ours ? digest : 0 - digest) | slot % kCells}));
  }
  return {};
}

Result<> Suspects::settle() {
  std::vector<Buffer<std::uint64_t>> sums(Books::workers());
  GL_TRY(Books::share(kPiles, [&](std::size_t worker, std::size_t pile) {
    return digests_->read(pile, SIZE_MAX, [&](std::string_view packed) {
      Buffer<std::uint64_t>& cells = sums[worker];
      cells.resize(kCells, 0);
      const std::span digests{reinterpret_cast<const Digest*>(packed.data()), packed.size() / sizeof(Digest)};
      for (const Digest digest : digests) cells[digest % kCells] += digest - digest % kCells;
      for (const Digest digest : digests) {
        const std::size_t cell = digest % kCells;
        if (cells[cell] == 0) continue;
        cells[cell] = 0;
        found_[pile].cells.resize(kCells);
        found_[pile].coarse[cell / kCoarseCells] = found_[pile].cells[cell] = true;
      }
      return Result<>{};
    });
  }));
  digests_.reset();
  return {};
}

bool Suspects::empty() const {
  return std::ranges::all_of(found_, [](const Pile& pile) { return pile.cells.empty(); });
}

}  // namespace gateline::fares
