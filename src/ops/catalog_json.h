#pragma once

#include <string>
#include <string_view>

namespace gateline::ops {

/// A script for DuckDB's shell that runs some statements and prints the rows of the last, a JSON object a line.
/// Decimals are strings, so they stay exact. The shell's own JSON has booleans and sums as strings too, and is
/// malformed for NaN and for no rows.
std::string duckdb_json_lines(std::string_view statements);

}  // namespace gateline::ops
