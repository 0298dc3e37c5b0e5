#pragma once

#include <string>
#include <string_view>

#include "ops/catalog.h"

/// What the text of a query decides.
namespace gateline::ops {

/// duckdb_session(), arranged for what the query seems to read. A wrong guess costs nothing but time.
Result<std::string> duckdb_session_for(std::string_view query, Catalog catalog, lake::Store& store);

/// A script for DuckDB's shell that runs some statements and prints the rows of the last, a JSON object a line.
/// Decimals are strings, so they stay exact. The shell's own JSON has booleans and sums as strings too, and is
/// malformed for NaN and for no rows.
std::string duckdb_json_lines(std::string_view statements);

}  // namespace gateline::ops
