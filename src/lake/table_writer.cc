#include "lake/table_writer.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "table/key_index.h"

namespace gateline::lake {
namespace {

/// Keeps the gathered values in cache, and a large table's row groups at their usual size.
constexpr std::uint32_t kRowsAtOnce = 1 << 15;

Type type_of(Kind kind) {
  if (is_text(kind) || kind == Kind::time) return Type::text;
  if (is_real(kind)) return Type::float64;
  if (kind == Kind::money) return Type::decimal;
  return kind == Kind::date ? Type::date : Type::int32;
}

/// Whether a time is that of the next field in all these rows, as arrivals are departures on most bus routes.
bool equals_next(const Batch& batch, const Verdicts& verdicts, int slot, std::uint32_t first, std::uint32_t last) {
  const Column& one = batch.columns[slot];
  const Column& next = batch.columns[slot + 1];
  const auto same = [&](const auto& a, const auto& b) {
    return std::memcmp(&a[first], &b[first], (last + 1 - first) * sizeof a[0]) == 0;
  };
  return one.present() && next.present() && !verdicts.has_lost_cells(slot) && !verdicts.has_lost_cells(slot + 1) &&
         same(one.ints, next.ints) && same(one.states, next.states);
}

}  // namespace

std::vector<ColumnSpec> columns_of(const Table& table) {
  std::vector<ColumnSpec> columns;
  for (const Field& field : table.fields) {
    columns.push_back({std::string{field.name}, type_of(field.kind), field.kind == Kind::money ? kMoneyScale : 0});
    if (field.kind != Kind::time) continue;
    const std::string_view stem = field.name.substr(0, field.name.rfind("_time"));
    columns.push_back({std::string{stem} + "_secs", Type::int32});
  }
  columns.insert(columns.end(), {{"extra", Type::text_map}, {"source_line", Type::int32}, {"version_id", Type::text}});
  return columns;
}

void TableWriter::write(const Batch& batch, const Verdicts& verdicts) {
  const auto fields = batch.table().fields;
  for (std::uint32_t begin = 0; begin < batch.size(); begin += kRowsAtOnce) {
    rows_.resize(std::min(kRowsAtOnce, batch.size() - begin));
    std::ranges::iota(rows_, begin);
    if (!verdicts.all_rows_valid()) std::erase_if(rows_, [&](auto row) { return verdicts.fate(row) != Fate::valid; });
    if (rows_.empty()) continue;

    std::size_t column = 0;
    const auto is_time = [&](int slot) { return slot < std::ssize(fields) && fields[slot].kind == Kind::time; };
    for (int slot = 0; slot < std::ssize(fields); ++slot) {
      bool serves_next = false;
      if (is_time(slot) && is_time(slot + 1)) {
        const bool is_equal = equals_next(batch, verdicts, slot, rows_.front(), rows_.back());
        for (const std::size_t own : {column, column + 1}) serves_next = writer_.repeats(own + 2, own, is_equal);
      }
      write_field(batch, verdicts, slot, column);
      column += serves_next ? 4 : is_time(slot) ? 2 : 1;
      slot += serves_next ? 1 : 0;
    }
    write_extra(batch, verdicts, writer_.column(column));
    ints_.resize(rows_.size());
    std::ranges::transform(rows_, ints_.begin(), [&](auto row) { return static_cast<std::int32_t>(batch.line(row)); });
    writer_.column(column + 1).write({}, ints_);
    writer_.column(column + 2).write_constant(rows_.size(), version_id_);
    writer_.end_batch(rows_.size());
  }
}

void TableWriter::select_filled(const Batch& batch, const Verdicts& verdicts, int slot) {
  const Column& column = batch.columns[slot];
  defined_.clear();
  filled_ = {};
  if (!column.present()) return;
  const bool cells_lost = verdicts.has_lost_cells(slot);
  const std::string_view states{reinterpret_cast<const char*>(&column.states[rows_.front()]),
                                rows_.back() + 1 - rows_.front()};
  const auto any = [&](CellState state) { return states.contains(static_cast<char>(state)); };
  if (!any(CellState::filled)) return;
  filled_ = rows_;
  if (!cells_lost && !any(CellState::blank) && !any(CellState::broken)) return;

  defined_.resize(rows_.size());
  some_rows_.resize(rows_.size());
  const CellState* const state = column.states.data();
  std::uint8_t* defined = defined_.data();
  std::uint32_t* out = some_rows_.data();
  for (const std::uint32_t row : rows_) {
    const bool filled = state[row] == CellState::filled && !(cells_lost && verdicts.is_lost(row, slot));
    *defined++ = filled ? 1 : 0;
    *out = row;
    out += filled ? 1 : 0;
  }
  filled_ = {some_rows_.data(), out};
}

template <class T>
std::span<const T> TableWriter::gather(const Buffer<T>& values, Buffer<T>& dense) const {
  if (filled_.back() - filled_.front() + 1 == filled_.size()) return {&values[filled_.front()], filled_.size()};
  dense.resize(filled_.size());
  std::ranges::transform(filled_, dense.begin(), [&](std::uint32_t row) { return values[row]; });
  return dense;
}

void TableWriter::write_field(const Batch& batch, const Verdicts& verdicts, int slot, std::size_t column) {
  const Field& field = batch.table().fields[slot];
  const Column& values = batch.columns[slot];
  ColumnWriter& out = writer_.column(column);
  select_filled(batch, verdicts, slot);
  if (filled_.empty()) {
    out.write_nulls(rows_.size());
    if (field.kind == Kind::time) writer_.column(column + 1).write_nulls(rows_.size());
  } else if (field.kind == Kind::time) {
    const auto seconds = gather(values.ints, ints_);
    ServiceTime::Digits digits;
    out.write_keyed(defined_, seconds, [&](std::int32_t key) { return ServiceTime{key}.spell(digits); });
    writer_.column(column + 1).write(defined_, seconds);
  } else if (field.is_reference() && values.target != nullptr) {
    out.write_keyed(defined_, gather(values.ints, ints_), [&](std::int32_t row) { return values.target->value(row); });
  } else if (is_text(field.kind)) {
    const int source = batch.layout->sources[slot];
    texts_.resize(filled_.size());
    std::ranges::transform(filled_, texts_.begin(), [&](std::uint32_t row) { return batch.rows.cell(row, source); });
    out.write(defined_, texts_);
  } else if (is_real(field.kind)) {
    out.write(defined_, gather(values.reals, reals_));
  } else if (field.kind == Kind::money) {
    out.write(defined_, gather(values.longs, longs_));
  } else {
    out.write(defined_, gather(values.ints, ints_));
  }
}

void TableWriter::write_extra(const Batch& batch, const Verdicts& verdicts, ColumnWriter& out) {
  if (batch.layout->extra_names.empty()) return out.write_nulls(rows_.size());
  struct Extra {
    int slot, source;
    const CellState* states;
    bool cells_lost;
    std::string_view name;
  };
  std::vector<Extra> extras;
  for (auto slot = static_cast<int>(batch.table().fields.size()); slot < std::ssize(batch.columns); ++slot) {
    extras.push_back({slot, batch.layout->sources[slot], batch.columns[slot].states.data(),
                      verdicts.has_lost_cells(slot), batch.layout->name(slot)});
  }
  texts_.clear();
  names_.clear();
  Buffer<std::uint32_t>& entries = some_rows_;
  entries.clear();
  for (const std::uint32_t row : rows_) {
    const std::size_t before = texts_.size();
    for (const Extra& extra : extras) {
      if (extra.states[row] != CellState::filled || (extra.cells_lost && verdicts.is_lost(row, extra.slot))) continue;
      names_.push_back(extra.name);
      texts_.push_back(batch.rows.cell(row, extra.source));
    }
    entries.push_back(texts_.size() - before);
  }
  out.write_map(entries, names_, texts_);
}

}  // namespace gateline::lake
