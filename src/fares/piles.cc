#include "fares/piles.h"

namespace gateline::fares {

Result<> Piles::put_down(std::size_t pile, Buffer<char>& waiting) {
  const Spill::Place place = GL_TRY(spill_.put(view(waiting)));
  waiting.clear();
  const std::scoped_lock lock{mutex_};
  chunks_[pile].push_back(place);
  return {};
}

Result<> Piles::read(std::size_t pile, std::size_t bytes,
                     const std::function<Result<>(std::string_view)>& visit) const {
  Buffer<char> records;
  records.reserve(std::min(bytes, (chunks_[pile].size() + waiting_.size()) * kChunkBytes) + kChunkBytes);
  for (const Spill::Place chunk : chunks_[pile]) {
    GL_TRY(spill_.read_onto(chunk, records));
    if (records.size() < bytes) continue;
    GL_TRY(visit(view(records)));
    records.clear();
  }
  for (const Hand& hand : waiting_) append(records, view(hand[pile]));
  return records.empty() ? Result<>{} : visit(view(records));
}

}  // namespace gateline::fares
