#include "table/key_index.h"

namespace gateline {

KeyIndex::KeyIndex(const Batch& batch, std::size_t slot)
    : batch_(&batch),
      slot_(slot),
      map_(batch.table().fields[slot].is_key ? batch.size() : 0),
      first_(batch.size(), kNone),
      next_(batch.size(), kNone) {
  if (!batch.columns[slot].present()) return;
  constexpr std::int32_t kAhead = 16;
  const auto rows = static_cast<std::int32_t>(batch.size());
  const auto text_of = [&](std::int32_t row) { return batch.text(row, slot); };
  for (std::int32_t row = 0; row < rows; ++row) {
    if (row + kAhead < rows) map_.prefetch(text_of(row + kAhead));
    if (batch.has(row, slot)) first_[row] = map_.insert(text_of(row), row, text_of);
  }
  // Backwards, each row goes straight after the first of its value, which leaves the chain in order.
  for (std::int32_t row = rows - 1; row > 0; --row) {
    if (first_[row] != kNone && first_[row] != row) next_[row] = std::exchange(next_[first_[row]], row);
  }
}

}  // namespace gateline
