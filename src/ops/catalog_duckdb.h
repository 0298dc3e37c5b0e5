#pragma once

#include <utility>

#include "ops/catalog.h"

namespace gateline::ops {

/// The SELECT that gives a table's committed rows.
std::string duckdb_select(const Catalog& catalog, const CatalogTable& table);

/// A script that creates a view for each table: in `schema`, or with none in the current one.
std::string duckdb_views(const Catalog& catalog, std::string_view schema);

/// The same views for one session, which look for no file until they are queried. `focus` is the catalog of one feed,
/// if a query is likely to ask only for that. It changes no result, but such a query then lists no other feed's files.
std::string duckdb_session(const Catalog& catalog, const Catalog* focus = nullptr);

/// How DuckDB reaches a lake, by the variables that gateline itself obeys. It holds no secret: DuckDB reads
/// AWS_ACCESS_KEY_ID and its companions on its own.
struct DuckDbAccess {
  explicit DuckDbAccess(std::string_view location);

  using Pairs = std::vector<std::pair<std::string, std::string>>;
  /// DuckDB downloads those that it lacks.
  std::vector<std::string> extensions;
  Pairs settings;
  /// The options of a secret to create, if any.
  Pairs secret;
};

}  // namespace gateline::ops
