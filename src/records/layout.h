#pragma once

#include <string>
#include <vector>

#include "formats/cutter.h"
#include "records/names.h"
#include "records/numbers.h"

namespace gateline::records {

/// How one text of an input is written.
struct Layout {
  /// For messages.
  std::string name;
  Framing framing = Framing::lines;

  /// The rest is for CSV.
  csv::Dialect dialect;
  /// The bytes before the first record, and the lines among them that are neither blank nor the header.
  std::size_t start = 0;
  std::size_t title_lines = 0;
  /// The header's cells, by loose_name().
  std::vector<std::string> header;
  /// A row needs the cells up to the last that has a name.
  std::size_t named_columns = 0;
  /// By slot: the field's column or kNone, and how its numbers are written.
  std::vector<int> columns;
  std::vector<Notation> notations;
  /// The columns that no field reads, and their names in `extra`.
  std::vector<std::pair<int, std::string>> others;
};

/// Starts the name that an unnamed column is given, as in column_1.
inline constexpr std::string_view kUnnamed = "column_";

/// Tells JSON from CSV by a text's first lines. The header is the line that, split at a comma, semicolon, tab or bar,
/// names the most fields. An error never quotes the text, which may be card data.
Result<Layout> find_layout(std::string_view sample, const Contract& contract, const Names& names);

}  // namespace gateline::records
