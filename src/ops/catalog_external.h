#pragma once

#include "ops/catalog.h"
#include "ops/catalog_dialect.h"

namespace gateline::ops {

/// A script for Spark, Trino or BigQuery that can be run again: external tables in SCHEMA_files, and over each a
/// view in SCHEMA.
std::string external_tables(const Catalog& catalog, Engine engine, std::string_view schema);

}  // namespace gateline::ops
