#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "formats/csv_line.h"
#include "gtfs/feed.h"
#include "quality/findings.h"

namespace gateline::gtfs {

/// What the start of a CSV file says about the rest.
struct Header {
  Status status = Status::read;
  /// Empty if the file is unusable.
  std::vector<std::string> names;
  csv::Dialect dialect{.columns = 1};
  /// Where the rows begin.
  std::size_t offset = 0;
  std::uint32_t first_line = 1;
  /// A finding that costs every row; its position is not set.
  std::optional<Fault> condemns;
  /// Fields that the header names twice, as their slot and the second position.
  std::vector<std::pair<int, int>> repeated;
};

/// How much of a file read_header() wants to see.
inline constexpr std::size_t kHeaderBytes = 1 << 18;

/// Reads and checks the header. Fails past the limits on its length and number of columns.
Result<Header> read_header(std::string_view start, const Table& table, bool required, const Policy& policy,
                           Findings& out);

/// The harm of losing a row of this table for no field in particular.
Harm harm_of_row(const Table& table);

}  // namespace gateline::gtfs
