#pragma once

#include <cstdint>

#include "table/batch.h"

/// Reads a stretch of a column in vector code. A cell in a usual spelling and range comes out `filled`, and an empty
/// one `blank` and 0. Any other is left `broken`, for the caller to look at closely.
namespace gateline::usual {

/// Few enough rows that their text stays in the fastest cache from one column to the next.
inline constexpr std::uint32_t kStretchRows = 256;

struct Cells {
  const Rows& rows;
  std::size_t column;
  std::uint32_t begin, end;
};

/// `values` and `states` have an element for each row of `rows`. Bit N of `allowed` admits N, and bit 63 all that is
/// more.
void read_integers(const Cells& cells, std::uint64_t allowed, std::int32_t* values, CellState* states);
void read_times(const Cells& cells, std::int32_t* values, CellState* states);
void read_reals(const Cells& cells, double least, double most, double* values, CellState* states);

}  // namespace gateline::usual
