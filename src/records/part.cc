#include "records/part.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "base/parallel.h"
#include "lake/parquet_copy.h"

namespace gateline::records {

constexpr std::size_t kBatchBytes = 2 << 20;

char* PartWriter::add(std::size_t size, std::span<const Fate> fates) {
  if (bytes_.size() + size > kBatchBytes) flush();
  waiting_.push_back({bytes_.size(), fates});
  return extend(bytes_, size);
}

void PartWriter::switch_run(std::string_view run_id) {
  if (run_id == run_id_) return;
  flush();
  run_id_ = run_id;
}

void PartWriter::flush() {
  if (waiting_.empty()) return;
  const std::size_t columns = shape_.slot(Shape::run_id);
  for (const auto& [offset, fates] : waiting_) {
    const std::span<const std::uint32_t> rows = pieces_.emplace_back(&bytes_[offset], columns).rows();
    std::ranges::transform(rows, extend(fates_, rows.size()), [&](std::uint32_t row) { return fates[row]; });
  }
  const std::size_t kept = std::ranges::count(fates_, Fate::valid);
  if (kept > 0 && !writer_) writer_.emplace(transaction_.stage(key_, turn_), shape_.columns);
  // The largest go first, so that the threads end together.
  std::vector<std::size_t> slots(columns);
  std::ranges::iota(slots, 0);
  std::ranges::sort(slots, std::greater{}, [&](std::size_t slot) { return pieces_.front().size_of(slot); });
  std::ignore = in_parallel(columns, [&](std::size_t at) { return write_column(slots[at], kept), Result<>{}; });
  if (kept > 0) {
    writer_->column(columns).write_constant(kept, run_id_);
    writer_->end_batch(kept);
  }
  bytes_.clear();
  waiting_.clear();
  pieces_.clear();
  fates_.clear();
}

/// The flags and values of a column's valid rows, until the thread's next call. It adds up a column of amounts.
template <class T, class Packed, class... Room>
std::pair<lake::Defined, std::span<const T>> PartWriter::valid_rows(std::size_t slot, std::size_t kept, Room&... room) {
  thread_local Piece::Column<Packed> unpacked;
  thread_local Buffer<std::uint8_t> defined;
  thread_local Buffer<T> values;
  defined.resize(kept + 1);
  values.resize(kept + 1);
  std::uint8_t* flag = defined.data();
  T* value = values.data();
  const Fate* fate = fates_.data();
  const bool is_amount = shape_.columns[slot].type == lake::Type::decimal;
  Sums sums = is_amount ? sums_[slot] : Sums{};
  for (const Piece& piece : pieces_) {
    piece.read(slot, unpacked, room...);
    const std::span<const Fate> fates{std::exchange(fate, fate + piece.rows().size()), piece.rows().size()};
    if (unpacked.values.empty()) {
      flag = std::fill_n(flag, std::ranges::count(fates, Fate::valid), 0);
      continue;
    }
    const std::string_view flags = unpacked.defined;
    const Packed* next = unpacked.values.data();
    for (std::size_t row = 0; row < fates.size(); ++row) {
      const bool filled = flags.empty() || flags[row] != 0;
      const int valid = fates[row] == Fate::valid ? 1 : 0;
      *flag = filled ? 1 : 0;
      flag += valid;
      if (!filled) continue;
      if constexpr (std::same_as<T, std::int64_t>) {
        if (is_amount) sums.add(fates[row], *next);
      }
      *value = static_cast<T>(*next++);
      value += valid;
    }
  }
  if (is_amount) sums_[slot] = sums;
  const std::span<const T> dense{values.data(), value};
  return {{defined.data(), dense.size() == kept ? 0 : kept}, dense};
}

void PartWriter::write_column(std::size_t slot, std::size_t kept) {
  const auto write = [&](const auto& rows) {
    if (kept > 0) writer_->column(slot).write(rows.first, rows.second);
  };
  const auto texts = [&] {
    thread_local Buffer<char> spelt;
    spelt.resize(2 * bytes_.size());
    char* room = spelt.data();
    return valid_rows<std::string_view, std::string_view>(slot, kept, room);
  };
  switch (shape_.columns[slot].type) {
    case lake::Type::text:
      return write(texts());
    case lake::Type::text_map: {
      if (kept == 0) return;
      const auto [defined, packed] = texts();
      return packed.empty() ? writer_->column(slot).write_nulls(kept)
                            : lake::write_packed_maps(defined, packed, writer_->column(slot));
    }
    case lake::Type::float64:
      return write(valid_rows<double, double>(slot, kept));
    case lake::Type::boolean:
      return write(valid_rows<std::uint8_t, std::int64_t>(slot, kept));
    case lake::Type::date:
      return write(valid_rows<std::int32_t, std::int64_t>(slot, kept));
    default:
      return write(valid_rows<std::int64_t, std::int64_t>(slot, kept));
  }
}

Result<std::uint64_t> PartWriter::close() {
  flush();
  return writer_ ? writer_->close() : 0;
}

}  // namespace gateline::records
