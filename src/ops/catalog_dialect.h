#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "lake/parquet_schema.h"

namespace gateline::ops {

enum class Engine : std::uint8_t { duckdb, spark, trino, bigquery };

/// How an engine spells things. Whatever a name or a text holds, it stays a name or a text.
struct Dialect {
  Engine engine;

  [[nodiscard]] std::string name(std::string_view text) const;
  [[nodiscard]] std::string literal(std::string_view text) const;
  [[nodiscard]] std::string type(const lake::ColumnSpec& column) const;
  /// "a", "b"
  [[nodiscard]] std::string names(std::span<const lake::ColumnSpec> columns) const;
  /// CAST(value AS TYPE) AS "a", …
  [[nodiscard]] std::string casts(std::span<const lake::ColumnSpec> columns, std::string_view value) const;
};

inline constexpr Dialect kDuckDb{Engine::duckdb};

/// What follows FROM to leave, of a GTFS table's `files`, the rows of the versions that are wholly in place. Their
/// row of `feed_versions` is the last thing that a commit moves.
std::string committed_rows(std::string_view files, std::string_view feed_versions);

}  // namespace gateline::ops
