#pragma once

#include <optional>
#include <ranges>

#include "base/time.h"
#include "table/batch.h"

/// Typed access to a batch by field name. A name that the table lacks, or a field of another kind, does not compile.
namespace gateline {

constexpr bool any_kind(const Field& /*field*/) { return true; }
constexpr bool integer_kind(const Field& field) {
  return field.kind == Kind::integer || field.kind == Kind::enumeration;
}
constexpr bool time_kind(const Field& field) { return field.kind == Kind::time; }
constexpr bool date_kind(const Field& field) { return field.kind == Kind::date; }
constexpr bool real_kind(const Field& field) { return is_real(field.kind); }
constexpr bool reference_kind(const Field& field) { return field.is_reference(); }

/// Never defined: reaching it while compiling is the error.
void the_table_has_no_such_field_of_this_kind();

template <const Table& T, bool (*Fits)(const Field&) = any_kind>
struct Name {
  // NOLINTNEXTLINE(google-explicit-constructor): a string literal is the whole point.
  consteval Name(const char* name) : slot(T.slot(name)) {
    if (slot == kNone || !Fits(T.fields[slot])) the_table_has_no_such_field_of_this_kind();
  }
  /// Any typed name will do where the kind does not matter.
  template <bool (*Other)(const Field&)>
    requires(Fits == any_kind)
  constexpr Name(Name<T, Other> typed) : slot(typed.slot) {}  // NOLINT(google-explicit-constructor)

  [[nodiscard]] constexpr std::string_view text() const { return T.fields[slot].name; }
  int slot;
};

/// A row, or one cell of it.
struct Position {
  const Batch* batch = nullptr;
  std::uint32_t row = 0;
  int slot = kNone;
};

template <const Table& T>
class Row {
 public:
  Row(const Batch& batch, std::uint32_t index) : batch_(&batch), index_(index) {}

  [[nodiscard]] std::int32_t index() const { return static_cast<std::int32_t>(index_); }
  [[nodiscard]] std::uint32_t line() const { return batch_->line(index_); }
  [[nodiscard]] Position at() const { return {batch_, index_}; }
  [[nodiscard]] Position at(Name<T> name) const { return {batch_, index_, name.slot}; }

  /// A broken cell is neither filled nor blank.
  [[nodiscard]] bool has(Name<T> name) const { return batch_->has(index_, name.slot); }
  [[nodiscard]] bool blank(Name<T> name) const { return batch_->state(index_, name.slot) == CellState::blank; }
  [[nodiscard]] bool broken(Name<T> name) const { return batch_->state(index_, name.slot) == CellState::broken; }

  /// These give "" or 0 for a cell that is not filled.
  [[nodiscard]] std::string_view text(Name<T> name) const {
    return has(name) ? batch_->text(index_, name.slot) : std::string_view{};
  }
  [[nodiscard]] std::int32_t integer(Name<T, integer_kind> name) const { return batch_->integer(index_, name.slot); }
  [[nodiscard]] ServiceTime time(Name<T, time_kind> name) const { return {batch_->integer(index_, name.slot)}; }
  [[nodiscard]] Date date(Name<T, date_kind> name) const { return {batch_->integer(index_, name.slot)}; }
  [[nodiscard]] double real(Name<T, real_kind> name) const {
    const Column& column = batch_->columns[name.slot];
    return column.reals[index_ & column.mask];
  }

  /// The first row that has the value referred to, or kNone. Rows of a second target count on from the first's.
  [[nodiscard]] std::int32_t parent(Name<T, reference_kind> name) const { return batch_->integer(index_, name.slot); }

  /// The value if the cell is filled, for a sample that leaves out what is not.
  template <class V>
  [[nodiscard]] std::optional<V> if_filled(Name<T> name, V value) const {
    return has(name) ? std::optional{value} : std::nullopt;
  }

 private:
  const Batch* batch_;
  std::uint32_t index_;
};

/// Consecutive rows of a batch.
template <const Table& T>
class RowRange {
 public:
  struct Iterator {
    using value_type = Row<T>;
    using difference_type = std::ptrdiff_t;
    Row<T> operator*() const { return {*batch, index}; }
    Iterator& operator++() { return ++index, *this; }
    Iterator operator++(int) { return {batch, index++}; }
    bool operator==(const Iterator& other) const { return index == other.index; }
    const Batch* batch = nullptr;
    std::uint32_t index = 0;
  };

  RowRange(const Batch& batch, std::uint32_t begin, std::uint32_t end) : batch_(&batch), begin_(begin), end_(end) {}

  [[nodiscard]] Iterator begin() const { return {batch_, begin_}; }
  [[nodiscard]] Iterator end() const { return {batch_, end_}; }
  [[nodiscard]] std::size_t size() const { return end_ - begin_; }
  [[nodiscard]] bool empty() const { return begin_ == end_; }
  Row<T> operator[](std::size_t at) const { return {*batch_, static_cast<std::uint32_t>(begin_ + at)}; }
  [[nodiscard]] Row<T> front() const { return {*batch_, begin_}; }
  [[nodiscard]] Row<T> back() const { return {*batch_, end_ - 1}; }
  [[nodiscard]] const Batch& batch() const { return *batch_; }
  /// Whether the header has the column.
  [[nodiscard]] bool has_column(Name<T> name) const { return batch_->columns[name.slot].present(); }

  /// A column's values as arrays, for tight loops and hashing. Empty if the header lacks the column.
  [[nodiscard]] std::span<const CellState> states(Name<T> name) const { return slice(name.slot, &Column::states); }
  [[nodiscard]] std::span<const std::int32_t> ints(Name<T> name) const { return slice(name.slot, &Column::ints); }
  [[nodiscard]] std::span<const double> reals(Name<T, real_kind> name) const {
    return slice(name.slot, &Column::reals);
  }

 private:
  template <class V>
  [[nodiscard]] std::span<const V> slice(int slot, Buffer<V> Column::* values) const {
    const Column& column = batch_->columns[slot];
    return column.present() ? std::span<const V>{(column.*values).data() + begin_, size()} : std::span<const V>{};
  }

  const Batch* batch_;
  std::uint32_t begin_, end_;
};

}  // namespace gateline
