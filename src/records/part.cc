#include "records/part.h"

#include <algorithm>
#include <tuple>

#include "base/packing.h"
#include "base/parallel.h"
#include "lake/parquet_copy.h"

// A piece is its number of rows, the rows, and for each column its size, its Filling, a flag for each row if that is
// `some`, and the values that are not null. Integers are packed as differences.
namespace gateline::records {
namespace {

constexpr std::size_t kBatchBytes = 3 << 20;

enum class Filling : std::uint8_t { none, some, all };

template <class Pack>
void pack_values(const lake::ColumnValues& values, std::span<const std::uint32_t> rows, std::size_t most,
                 Buffer<char>& piece, const Pack& pack) {
  char* out = extend(piece, most);
  for (const std::uint32_t row : rows) {
    if (values.defined[row] != 0) out = pack(out, row);
  }
  piece.resize(out - piece.data());
}

void pack_column(const lake::ColumnValues& values, std::span<const std::uint32_t> rows, Buffer<char>& piece) {
  std::size_t filled = 0;
  for (const std::uint32_t row : rows) filled += values.defined[row];
  const Filling filling = filled == 0 ? Filling::none : filled < rows.size() ? Filling::some : Filling::all;
  append(piece, bytes_of(filling));
  if (filling == Filling::none) return;
  if (filling == Filling::some) {
    std::ranges::transform(rows, extend(piece, rows.size()),
                           [&](std::uint32_t row) { return static_cast<char>(values.defined[row]); });
  }
  std::size_t most = filled * kMostPackedNumber;
  if (!values.texts.empty()) {
    for (const std::uint32_t row : rows) most += values.defined[row] != 0 ? values.texts[row].size() : 0;
    pack_values(values, rows, most, piece, [&](char* out, std::uint32_t row) {
      return std::ranges::copy(values.texts[row], pack_number(out, values.texts[row].size())).out;
    });
  } else if (!values.reals.empty()) {
    pack_values(values, rows, most, piece,
                [&](char* out, std::uint32_t row) { return std::ranges::copy(bytes_of(values.reals[row]), out).out; });
  } else {
    std::uint64_t last = 0;
    pack_values(values, rows, most, piece, [&](char* out, std::uint32_t row) {
      const auto value = static_cast<std::uint64_t>(values.integers[row]);
      return pack_number(out, zigzag(value - std::exchange(last, value)));
    });
  }
}

/// One column of the waiting pieces.
struct PackedColumn {
  std::span<const std::size_t> sizes;
  /// Of the first piece; those of the next are `stride` further on.
  const char* const* start;
  std::size_t stride;
  const Fate* fates;

  /// Gives the valid rows' flags and values. `unpack(in, last, fate)` reads a value.
  template <class T, class Unpack>
  auto valid_rows(std::size_t kept, const Unpack& unpack) const {
    thread_local Buffer<std::uint8_t> defined;
    thread_local Buffer<T> values;
    defined.resize(kept + 1);
    values.resize(kept + 1);
    std::uint8_t* flag = defined.data();
    T* value = values.data();
    const Fate* fate = fates;
    for (std::size_t piece = 0; piece < sizes.size(); ++piece) {
      Unpacker in{start[piece * stride]};
      const auto filling = in.plain<Filling>();
      const std::string_view flags = in.bytes(filling == Filling::some ? sizes[piece] : 0);
      std::uint64_t last = 0;
      for (std::size_t row = 0; row < sizes[piece]; ++row, ++fate) {
        const bool filled = filling == Filling::some ? flags[row] != 0 : filling == Filling::all;
        const int valid = *fate == Fate::valid ? 1 : 0;
        *flag = filled ? 1 : 0;
        flag += valid;
        if (!filled) continue;
        *value = static_cast<T>(unpack(in, last, *fate));
        value += valid;
      }
    }
    const std::span<const T> dense{values.data(), value};
    return std::pair{lake::Defined{defined.data(), dense.size() == kept ? 0 : kept}, dense};
  }
};

}  // namespace

void pack_piece(Columns columns, std::span<const std::uint32_t> rows, Buffer<char>& piece) {
  pack_number(piece, rows.size());
  append(piece, {reinterpret_cast<const char*>(rows.data()), rows.size_bytes()});
  for (const lake::ColumnValues& values : columns) {
    const std::size_t start = piece.size();
    extend(piece, sizeof(std::uint32_t));
    pack_column(values, rows, piece);
    const auto size = static_cast<std::uint32_t>(piece.size() - start - sizeof(std::uint32_t));
    std::memcpy(&piece[start], &size, sizeof size);
  }
}

char* PartWriter::add(std::size_t size, const Fate* fates) {
  if (bytes_.size() + size > kBatchBytes) flush();
  pieces_.push_back({bytes_.size(), fates});
  return extend(bytes_, size);
}

void PartWriter::switch_run(std::string_view run_id) {
  if (run_id == run_id_) return;
  flush();
  run_id_ = run_id;
}

void PartWriter::flush() {
  const std::size_t columns = shape_.slot(Shape::run_id);
  for (const Piece& piece : pieces_) {
    Unpacker in{&bytes_[piece.offset]};
    const std::size_t rows = sizes_.emplace_back(in.number());
    std::generate_n(extend(fates_, rows), rows, [&] { return piece.fates[in.plain<std::uint32_t>()]; });
    for (std::size_t slot = 0; slot < columns; ++slot) starts_.push_back(in.bytes(in.plain<std::uint32_t>()).data());
  }
  const std::size_t kept = std::ranges::count(fates_, Fate::valid);
  if (kept > 0 && !writer_) writer_.emplace(transaction_.stage(key_, turn_), shape_.columns);
  if (!pieces_.empty())
    std::ignore = in_parallel(columns, [&](std::size_t slot) { return write_column(slot, kept), Result<>{}; });
  if (kept > 0) {
    writer_->column(columns).write_constant(kept, run_id_);
    writer_->end_batch(kept);
  }
  bytes_.clear();
  pieces_.clear();
  fates_.clear();
  sizes_.clear();
  starts_.clear();
}

void PartWriter::write_column(std::size_t slot, std::size_t kept) {
  const lake::Type type = shape_.columns[slot].type;
  if (kept == 0 && type != lake::Type::decimal) return;
  const PackedColumn column{sizes_, &starts_[slot], starts_.size() / sizes_.size(), fates_.data()};
  const auto write = [&](const auto& rows) {
    if (kept > 0) writer_->column(slot).write(rows.first, rows.second);
  };
  const auto text = [](Unpacker& in, std::uint64_t& /*last*/, Fate /*fate*/) { return in.text(); };
  const auto real = [](Unpacker& in, std::uint64_t& /*last*/, Fate /*fate*/) { return in.plain<double>(); };
  const auto integer = [](Unpacker& in, std::uint64_t& last, Fate /*fate*/) {
    return static_cast<std::int64_t>(last += unzigzag(in.number()));
  };
  switch (type) {
    case lake::Type::text:
      return write(column.valid_rows<std::string_view>(kept, text));
    case lake::Type::text_map: {
      const auto [defined, packed] = column.valid_rows<std::string_view>(kept, text);
      return packed.empty() ? writer_->column(slot).write_nulls(kept)
                            : lake::write_packed_maps(defined, packed, writer_->column(slot));
    }
    case lake::Type::float64:
      return write(column.valid_rows<double>(kept, real));
    case lake::Type::boolean:
      return write(column.valid_rows<std::uint8_t>(kept, integer));
    case lake::Type::date:
      return write(column.valid_rows<std::int32_t>(kept, integer));
    case lake::Type::decimal: {
      Sums sums = sums_[slot];
      write(column.valid_rows<std::int64_t>(kept, [&](Unpacker& in, std::uint64_t& last, Fate fate) {
        const std::int64_t units = integer(in, last, fate);
        sums.add(fate, units);
        return units;
      }));
      sums_[slot] = sums;
      return;
    }
    default:
      return write(column.valid_rows<std::int64_t>(kept, integer));
  }
}

Result<std::uint64_t> PartWriter::close() {
  flush();
  return writer_ ? writer_->close() : 0;
}

}  // namespace gateline::records
