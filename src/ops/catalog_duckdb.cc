#include "ops/catalog_duckdb.h"

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "lake/layout.h"
#include "ops/catalog_dialect.h"

namespace gateline::ops {
namespace {

/// The pattern that matches only this path.
std::string verbatim(std::string_view path) {
  std::string pattern;
  for (const char c : path) pattern += c == '*' || c == '?' || c == '[' ? formatted("[{}]", c) : std::string{c};
  return pattern;
}

std::string pattern_of(const Catalog& catalog, const CatalogTable& table) {
  std::string pattern = verbatim(catalog.location) + table.root;
  // One feed of a ragged table may not have every column.
  const std::string feeds = catalog.feed_id.empty() || table.is_ragged ? "*" : catalog.feed_id;
  for (const lake::ColumnSpec& key : table.partition_keys)
    pattern += formatted("{}={}/", key.name, key.name == "feed_id" ? feeds : "*");
  return kDuckDb.literal(pattern.append(table.is_versioned() ? lake::kWholePartition : "*.parquet"));
}

std::string scan(const CatalogTable& table, std::string_view files) {
  std::vector<std::string> types;
  for (const lake::ColumnSpec& key : table.partition_keys)
    types.push_back(formatted("{} := '{}'", key.name, kDuckDb.type(key)));
  return formatted("read_parquet({}, hive_partitioning = true, hive_types = struct_pack({}){})", files,
                   join(types, ", "), table.is_ragged ? ", union_by_name = true" : "");
}

/// DuckDB lists all the files of a scan with Hive keys before it looks at any filter. This one takes its keys from the
/// file's name, so it lists next to nothing if the filters rule it out.
std::string lazy_scan(const Catalog& catalog, const CatalogTable& table) {
  std::string keys;
  for (const lake::ColumnSpec& key : table.partition_keys)
    keys += formatted(", regexp_extract(filename, '/{0}=([^/]*)/', 1)::{1} AS {0}", key.name, kDuckDb.type(key));
  return formatted("(SELECT *{} FROM read_parquet({}, hive_partitioning = false, filename = true))", keys,
                   pattern_of(catalog, table));
}

std::string focused_select(const Catalog& catalog, const Catalog& focus, std::size_t at) {
  const CatalogTable& table = catalog.tables[at];
  const auto hides_name = [](const lake::ColumnSpec& column) { return ascii_lower(column.name) == "filename"; };
  if (!table.has_files || table.is_ragged || std::ranges::any_of(table.columns, hides_name))
    return duckdb_select(catalog, table);
  std::string others = lazy_scan(catalog, table);
  if (table.is_versioned()) others = committed_rows(others, lazy_scan(catalog, catalog.versions()));
  return formatted("{}\nUNION ALL\nSELECT {}\nFROM {}\nWHERE feed_id <> {}", duckdb_select(focus, focus.tables[at]),
                   kDuckDb.names(table.all_columns()), others, kDuckDb.literal(focus.feed_id));
}

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

std::string duckdb_select(const Catalog& catalog, const CatalogTable& table) {
  const std::vector<lake::ColumnSpec> columns = table.all_columns();
  const std::string pattern = pattern_of(catalog, table);
  if (!table.has_files && table.is_ragged) return formatted("SELECT {} WHERE false", kDuckDb.casts(columns, "NULL"));
  if (!table.has_files) {
    // It must not go on saying "no rows" once there are some. Its values hang on `file`, or a filter would skip it.
    return formatted(
        "SELECT {}\nFROM glob({})\nWHERE error('{} was empty when it was defined; run gateline sql, catalog or dbt "
        "again')",
        kDuckDb.casts(columns, "file"), pattern, table.name);
  }
  std::string rows = scan(table, pattern);
  if (table.is_versioned() && catalog.pinned && !catalog.pinned->empty()) {
    rows = scan(table, formatted("list_transform(getvariable('gateline_versions'), lambda part: {} || part || '/{}')",
                                 kDuckDb.literal(verbatim(catalog.location) + table.root), lake::kWholePartition));
  } else if (table.is_versioned()) {
    rows = committed_rows(rows, scan(catalog.versions(), pattern_of(catalog, catalog.versions())));
  }
  if (table.is_ragged && !catalog.feed_id.empty()) rows += "\nWHERE feed_id = " + kDuckDb.literal(catalog.feed_id);
  return formatted("SELECT {}\nFROM {}", kDuckDb.names(columns), rows);
}

std::string duckdb_views(const Catalog& catalog, std::string_view schema) {
  const std::string prefix = schema.empty() ? "" : kDuckDb.name(schema) + '.';
  std::vector<std::string> statements;
  if (!schema.empty()) statements.push_back(formatted("CREATE SCHEMA IF NOT EXISTS {};\n", kDuckDb.name(schema)));
  for (const CatalogTable& table : catalog.tables) {
    statements.push_back(formatted("CREATE OR REPLACE VIEW {}{} AS\n{};\n", prefix, kDuckDb.name(table.name),
                                   duckdb_select(catalog, table)));
  }
  return join(statements, "\n");
}

std::string duckdb_session(const Catalog& catalog, const Catalog* focus) {
  const DuckDbAccess access{catalog.location};
  std::string script;
  for (const std::string& name : access.extensions) script += formatted("INSTALL {0};\nLOAD {0};\n", name);
  for (const auto& [name, value] : access.settings) script += formatted("SET {} = {};\n", name, kDuckDb.literal(value));
  if (!access.secret.empty()) {
    std::vector<std::string> options;
    for (const auto& [name, value] : access.secret) options.push_back(name + ' ' + kDuckDb.literal(value));
    script += formatted(".once /dev/null\nCREATE SECRET ({});\n", join(options, ", "));
  }
  if (const auto& pinned = (focus != nullptr ? *focus : catalog).pinned) {
    script +=
        formatted("SET VARIABLE gateline_versions = string_split({}, ' ');\n", kDuckDb.literal(join(*pinned, " ")));
  }
  // DuckDB lists a view's files as it creates it. So each is created over a stand-in with the same columns.
  for (std::size_t at = 0; at < catalog.tables.size(); ++at) {
    const CatalogTable& table = catalog.tables[at];
    script += formatted(
        "SET VARIABLE gateline_of_{0} = {1};\n"
        "CREATE VIEW {2} AS FROM query(getvariable('gateline_of_{0}'));\n"
        "SET VARIABLE gateline_of_{0} = {3};\n",
        table.name, kDuckDb.literal("SELECT " + kDuckDb.casts(table.all_columns(), "NULL")), kDuckDb.name(table.name),
        kDuckDb.literal(focus != nullptr ? focused_select(catalog, *focus, at) : duckdb_select(catalog, table)));
  }
  return script;
}

DuckDbAccess::DuckDbAccess(std::string_view location) : settings{{"TimeZone", "UTC"}} {
  if (location.starts_with('/')) {
    // The system caches local files already; over many small ones DuckDB's cache takes gigabytes.
    settings.emplace_back("enable_external_file_cache", "false");
    return;
  }
  extensions.emplace_back("httpfs");
  if (!location.starts_with("s3://")) return;
  Pairs place;
  std::string url = variable("AWS_ENDPOINT_URL_S3");
  if (url.empty()) url = variable("AWS_ENDPOINT_URL");
  if (!url.empty()) {
    std::string host = url.contains("://") ? url.substr(url.find("://") + 3) : url;
    if (host.ends_with('/')) host.pop_back();
    place = {{"endpoint", host}, {"url_style", "path"}, {"use_ssl", url.starts_with("http://") ? "false" : "true"}};
  }
  for (const auto& [name, value] : place) settings.emplace_back("s3_" + name, value);
  if (!variable("AWS_ACCESS_KEY_ID").empty()) return;
  extensions.emplace_back("aws");
  secret = {{"type", "s3"}, {"provider", "credential_chain"}};
  secret.insert(secret.end(), place.begin(), place.end());
}

}  // namespace gateline::ops
