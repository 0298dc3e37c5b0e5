#include "fares/piles.h"

namespace gateline::fares {

Result<> Piles::put_down(Spill& spill, Pile& pile) {
  pile.chunks.push_back(GL_TRY(spill.put(view(pile.waiting))));
  pile.waiting.clear();
  return {};
}

Result<> Piles::read(std::size_t pile, std::size_t bytes,
                     const std::function<Result<>(std::string_view)>& visit) const {
  std::size_t chunks = 0;
  for (const Hand& hand : hands_) chunks += hand.piles[pile].chunks.size() + 1;
  Buffer<char> records;
  records.reserve(std::min(bytes, chunks * kChunkBytes) + kChunkBytes);
  for (const Hand& hand : hands_) {
    for (const Spill::Place chunk : hand.piles[pile].chunks) {
      GL_TRY(hand.spill.read_onto(chunk, records));
      if (records.size() < bytes) continue;
      GL_TRY(visit(view(records)));
      records.clear();
    }
    append(records, view(hand.piles[pile].waiting));
  }
  return records.empty() ? Result<>{} : visit(view(records));
}

}  // namespace gateline::fares
