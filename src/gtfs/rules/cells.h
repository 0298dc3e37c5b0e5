#pragma once

#include <cstring>
#include <span>
#include <type_traits>

#include "gtfs/check.h"

/// Tools for the checks that visit every row of a streamed table.
namespace gateline::gtfs {

/// One column of a trip or shape, by position in it. It reads as Row does, but keeps its pointers in registers.
template <class V>
class Cells {
 public:
  template <const Table& T>
  Cells(const RowRange<T>& rows, std::type_identity_t<Name<T>> name)
      : Cells(rows.batch().columns[name.slot], rows.front().index()) {}

  [[nodiscard]] bool has(std::size_t at) const { return states_[at & mask_] == CellState::filled; }
  [[nodiscard]] bool blank(std::size_t at) const { return states_[at & mask_] == CellState::blank; }
  V operator[](std::size_t at) const { return values_[at & mask_]; }

 private:
  Cells(const Column& column, std::size_t first) : mask_(column.mask), states_(&column.states[first & mask_]) {
    if constexpr (std::is_same_v<V, double>) {
      values_ = &column.reals[first & mask_];
    } else {
      values_ = &column.ints[first & mask_];
    }
  }

  std::size_t mask_;
  const CellState* states_;
  const V* values_;
};

using Ints = Cells<std::int32_t>;
using Reals = Cells<double>;

/// The whole batch that a row range is part of, for tests that spare a look at each trip or shape in it.
template <const Table& T>
RowRange<T> batch_of(const RowRange<T>& rows) {
  return {rows.batch(), 0, rows.batch().size()};
}

/// Whether any cell of a column is in that state. A column that the header lacks is blank.
template <const Table& T>
bool any_cell(const RowRange<T>& rows, std::type_identity_t<Name<T>> name, CellState state) {
  if (!rows.has_column(name)) return state == CellState::blank;
  const std::span<const CellState> states = rows.states(name);
  return !states.empty() && std::memchr(states.data(), static_cast<int>(state), states.size()) != nullptr;
}

template <const Table& T>
bool all_filled(const RowRange<T>& rows, std::type_identity_t<Name<T>> name) {
  return !any_cell(rows, name, CellState::blank) && !any_cell(rows, name, CellState::broken);
}

/// For a check that most batches give no occasion for, as when they lack its columns.
template <bool (*Applies)(const RowRange<kStopTimes>&), void (*Run)(const Feed&, const Trip&, Findings&)>
void on_each_trip_if(Context& context) {
  context.trips.emplace_back([&feed = context.feed](std::span<const Trip> trips, Findings& out) {
    if (trips.empty() || !Applies(batch_of(trips.front()))) return;
    for (const Trip& trip : trips) Run(feed, trip, out);
  });
}

}  // namespace gateline::gtfs
