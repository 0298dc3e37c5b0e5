#include "ops/catalog_external.h"

#include "base/text.h"

namespace gateline::ops {
namespace {

class Script {
 public:
  Script(const Catalog& catalog, Engine engine, std::string_view schema)
      : catalog_(catalog), sql_{engine}, views_(schema), files_(formatted("{}_files", schema)) {}

  std::string text() && {
    for (const std::string& schema : {files_, views_})
      add(formatted("CREATE SCHEMA IF NOT EXISTS {}", sql_.name(schema)));
    for (const CatalogTable& table : catalog_.tables) {
      if (table.has_files) add_table(table);
    }
    for (const CatalogTable& table : catalog_.tables) add_view(table);
    return std::move(text_);
  }

 private:
  void add(std::string_view statement) { text_ += formatted("{}{};\n", text_.empty() ? "" : "\n", statement); }

  [[nodiscard]] std::string name_in(std::string_view schema, const CatalogTable& table) const {
    return sql_.name(schema) + '.' + sql_.name(table.name);
  }

  [[nodiscard]] std::string declared(std::span<const lake::ColumnSpec> columns) const {
    std::vector<std::string> lines;
    for (const lake::ColumnSpec& column : columns) lines.push_back(sql_.name(column.name) + ' ' + sql_.type(column));
    return formatted("(\n  {}\n)", join(lines, ",\n  "));
  }

  /// Without its last slash, and with the scheme that the engine knows.
  [[nodiscard]] std::string folder_of(const CatalogTable& table) const {
    std::string folder = catalog_.location + table.root;
    folder.pop_back();
    if (sql_.engine == Engine::spark && folder.starts_with("s3://")) folder.insert(2, "a");
    return folder.starts_with('/') ? "file://" + folder : folder;
  }

  void add_table(const CatalogTable& table) {
    const std::string name = name_in(files_, table);
    const std::string folder = folder_of(table);
    if (sql_.engine == Engine::bigquery) {
      add(formatted(
          "CREATE OR REPLACE EXTERNAL TABLE {} {}\nWITH PARTITION COLUMNS {}\nOPTIONS (\n  format = 'PARQUET',\n"
          "  uris = [{}],\n  hive_partition_uri_prefix = {},\n  decimal_target_types = ['NUMERIC', 'BIGNUMERIC']\n)",
          name, declared(table.columns), declared(table.partition_keys), sql_.literal(folder + "/*.parquet"),
          sql_.literal(folder)));
      return;
    }

    // Hive wants the partition keys last. Dropping an external table leaves its files.
    std::vector<lake::ColumnSpec> columns = table.columns;
    columns.insert(columns.end(), table.partition_keys.begin(), table.partition_keys.end());
    add("DROP TABLE IF EXISTS " + name);
    if (sql_.engine == Engine::spark) {
      add(formatted("CREATE TABLE {} {}\nUSING PARQUET\nPARTITIONED BY ({})\nLOCATION {}", name, declared(columns),
                    sql_.names(table.partition_keys), sql_.literal(folder)));
      add("MSCK REPAIR TABLE " + name);
      return;
    }
    std::vector<std::string> keys;
    for (const lake::ColumnSpec& key : table.partition_keys) keys.push_back(sql_.literal(key.name));
    add(formatted(
        "CREATE TABLE {} {}\nWITH (\n  format = 'PARQUET',\n  external_location = {},\n  partitioned_by = ARRAY[{}]\n)",
        name, declared(columns), sql_.literal(folder), join(keys, ", ")));
    add(formatted("CALL system.sync_partition_metadata({}, {}, 'FULL')", sql_.literal(files_),
                  sql_.literal(table.name)));
  }

  void add_view(const CatalogTable& table) {
    const std::vector<lake::ColumnSpec> columns = table.all_columns();
    std::string rows = name_in(files_, table);
    if (table.is_versioned()) rows = committed_rows(rows, name_in(files_, catalog_.versions()));
    add(formatted("CREATE OR REPLACE VIEW {} AS\nSELECT {}", name_in(views_, table),
                  table.has_files ? formatted("{}\nFROM {}", sql_.names(columns), rows)
                                  : sql_.casts(columns, "NULL") + "\nLIMIT 0"));
  }

  const Catalog& catalog_;
  Dialect sql_;
  std::string views_, files_;
  std::string text_;
};

}  // namespace

std::string external_tables(const Catalog& catalog, Engine engine, std::string_view schema) {
  return Script{catalog, engine, schema}.text();
}

}  // namespace gateline::ops
