#include "realtime/rows.h"

#include <algorithm>
#include <numeric>

#include "base/id_map.h"
#include "base/parallel.h"
#include "realtime/lists.h"

namespace gateline::realtime {
namespace {

/// Below this, sharing the columns out costs more than it gains.
constexpr std::size_t kRowsToShare = 20'000;

template <class T>
T stored(T value) {
  return value;
}
std::uint8_t stored(bool value) { return value ? 1 : 0; }
std::int32_t stored(Date date) { return date.days; }
std::int64_t stored(Instant instant) { return instant.micros; }
std::int64_t stored(PosixTime time) { return time.instant().micros; }

/// Makes room for `count` flags from `place` on, after nulls.
std::uint8_t* flags_at(Buffer<std::uint8_t>& defined, std::size_t place, std::size_t count) {
  const std::size_t before = defined.size();
  defined.resize(place + count);
  if (before < place) std::memset(&defined[before], 0, place - before);
  return defined.data() + place;
}

}  // namespace

/// Adds one entity, to each column in turn.
class Rows::Adder {
 public:
  Adder(Rows& rows, std::size_t items)
      : next_(rows.columns_.data()),
        entity_(rows.entities()),
        row_(rows.rows_),
        count_(std::max<std::size_t>(1, items)) {
    rows.repeats_.push_back(count_);
    rows.rows_ += count_;
  }

  template <class T>
  [[gnu::always_inline]] void operator()(std::string_view /*name*/, const std::optional<T>& value) {
    Column& column = *next_++;
    if (value) put(column, stored(*value));
  }

  /// The column is made as it is written.
  void number_rows(std::string_view /*name*/) { next_++->is_numbering = true; }

  template <class Item, class Get>
  void each(std::string_view /*name*/, std::span<const Item> items, Get get) {
    Column& column = *next_++;
    if (std::ranges::none_of(items, [&](const Item& item) { return get(item).has_value(); })) return;
    column.is_by_row = true;
    using T = decltype(stored(*get(items[0])));
    auto& values = std::get<Buffer<T>>(column.values);
    T* value = extend(values, count_);
    std::uint8_t* flag = flags_at(column.defined, row_, count_);
    for (const Item& item : items) {
      const auto& cell = get(item);
      if (cell) *value++ = stored(*cell);
      *flag++ = cell ? 1 : 0;
    }
    values.resize(value - values.data());
  }

 private:
  template <class T>
  [[gnu::always_inline]] void put(Column& column, const T& value) {
    auto& values = std::get<Buffer<T>>(column.values);
    if (values.size() != entity_) {
      if (column.defined.empty()) column.defined.assign(values.size(), 1);
      *flags_at(column.defined, entity_, 1) = 1;
    }
    values.push_back(value);
  }

  Column* next_;
  std::size_t entity_, row_, count_;
};

void Rows::add(const RowHead& head, const VehiclePosition& position, Texts& texts) {
  Adder adder{*this, 1};
  position_columns(adder, head, position, carriages_json(position.carriages, texts));
}

void Rows::add(const RowHead& head, const TripUpdate& update, std::span<const StopTimeUpdate> stops) {
  Adder adder{*this, stops.size()};
  update_columns(adder, head, update, stops);
}

void Rows::add(const RowHead& head, const Alert& alert, Texts& texts) {
  Adder adder{*this, alert.informed_entities.size()};
  alert_columns(adder, head, alert, alert_lists(alert, texts));
}

void Rows::drop(std::size_t entity) { rows_ -= std::exchange(repeats_[entity], 0); }

template <class T>
void Rows::write(const Column& column, std::span<const T> values, lake::ColumnWriter& to) const {
  thread_local Buffer<std::uint8_t> defined;
  thread_local Buffer<T> spread;
  if (column.is_by_row) {
    if (values.size() == rows_) return to.write({}, values);
    defined = column.defined;
    flags_at(defined, rows_, 0);
    return to.write(defined, values);
  }
  const bool is_full = values.size() == entities();
  if constexpr (std::same_as<T, std::string_view>) {
    if (is_full && std::ranges::all_of(values, [&](T text) {
          return text.size() == values[0].size() && (text.data() == values[0].data() || same_id(text, values[0]));
        }))
      return to.write_constant(rows_, values[0]);
  }
  if (is_full && rows_ == entities()) return to.write({}, values);
  defined.resize(is_full ? 0 : rows_);
  spread.resize(rows_);
  T* out = spread.data();
  const T* value = values.data();
  for (std::size_t entity = 0, row = 0; entity < entities(); row += repeats_[entity++]) {
    const bool has_value =
        value != values.data() + values.size() && (column.defined.empty() || column.defined[entity] != 0);
    if (!is_full) std::fill_n(defined.data() + row, repeats_[entity], has_value ? 1 : 0);
    if (has_value) out = std::fill_n(out, repeats_[entity], *value++);
  }
  to.write(defined, std::span<const T>{spread.data(), out});
}

void Rows::write(lake::ParquetWriter& writer) const {
  const auto write_column = [&](std::size_t index) {
    const Column& column = columns_[index];
    lake::ColumnWriter& to = writer.column(index);
    if (column.is_numbering) {
      Buffer<std::int32_t> numbers(rows_);
      for (std::int32_t* at = numbers.data(); const std::uint32_t count : repeats_) {
        std::iota(at, at + count, 0);
        at += count;
      }
      to.write({}, numbers);
    } else if (std::apply([](const auto&... kinds) { return (kinds.empty() && ...); }, column.values)) {
      to.write_nulls(rows_);
    } else {
      std::apply([&](const auto&... kinds) { ((kinds.empty() ? void() : write(column, std::span{kinds}, to)), ...); },
                 column.values);
    }
    return Result<>{};
  };
  if (rows_ >= kRowsToShare) {
    GL_ASSERT(in_parallel(columns_.size(), write_column).has_value());
  } else {
    for (std::size_t index = 0; index < columns_.size(); ++index) GL_ASSERT(write_column(index).has_value());
  }
  writer.end_batch(rows_);
}

void Rows::clear() {
  for (Column& column : columns_) {
    column.defined.clear();
    std::apply([](auto&... kinds) { (kinds.clear(), ...); }, column.values);
  }
  repeats_.clear();
  rows_ = 0;
}

}  // namespace gateline::realtime
