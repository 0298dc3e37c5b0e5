#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "formats/csv_line.h"
#include "formats/rows.h"

namespace gateline::csv {

/// Where a record ends, for text whose records were told apart before and then put together in another order.
struct Extent {
  std::uint32_t end;
  std::uint32_t line;
};

/// Finds the records and cells of `rows.text`, which holds whole records from `begin` to its end.
/// Fails past the limits on the length and number of rows.
Result<> scan(Rows& rows, const Dialect& dialect, std::size_t begin, std::uint32_t first_line);

/// The same for records whose extents are known, each followed by a newline.
Result<> scan(Rows& rows, const Dialect& dialect, std::span<const Extent> extents);

/// The error for a line longer than the limit.
std::unexpected<Error> row_too_long(std::uint32_t line);

}  // namespace gateline::csv
