#include "cli/common.h"
#include "ops/catalog_dbt.h"
#include "ops/catalog_duckdb.h"
#include "ops/catalog_external.h"

namespace gateline::cli {
namespace {

std::string definitions(const ops::Catalog& catalog, const Arguments& arguments) {
  const std::string dialect = arguments.get("--dialect", "duckdb");
  const std::string schema = arguments.get("--schema", ops::kDefaultSchema);
  if (dialect == "duckdb") return ops::duckdb_views(catalog, arguments.get("--schema"));
  if (dialect == "dbt") return ops::dbt_sources(catalog, schema);
  if (dialect == "spark") return ops::external_tables(catalog, ops::Engine::spark, schema);
  if (dialect == "trino") return ops::external_tables(catalog, ops::Engine::trino, schema);
  if (!catalog.location.starts_with("gs://"))
    complain("BigQuery reads a lake only in Cloud Storage; give the gs:// URL of a copy with --location");
  return ops::external_tables(catalog, ops::Engine::bigquery, schema);
}

Result<int> run(const Arguments& arguments) {
  const auto store =
      GL_TRY(open_lake(arguments, GL_TRY(pipeline::load_config(arguments.get("--config"))), lake::Access::read));
  const std::string text = definitions(GL_TRY(ops::Catalog::of(*store, arguments.get("--location"))), arguments);
  if (arguments.has("--output")) {
    GL_TRY(write_file(arguments.get("--output"), text));
  } else {
    print(text);
  }
  return 0;
}

}  // namespace

Command catalog_command() {
  return {
      "catalog",
      "Print the definitions of the lake's tables for DuckDB, Spark, Trino, BigQuery or dbt",
      {{"--dialect", "ENGINE", "Who will read them (default: duckdb)", {"duckdb", "spark", "trino", "bigquery", "dbt"}},
       {"--schema", "NAME", "The schema or dataset of the views (default: gateline; for duckdb, the current one)"},
       {"--location", "URL", "Where the engine finds the lake (default: where gateline does)"},
       {"-o,--output", "FILE", "Write them to this file"},
       option::kLake,
       option::kConfig},
      run,
      {"--dialect spark -o tables.sql"}};
}

}  // namespace gateline::cli
