#pragma once

#include <string>
#include <vector>

#include "pipeline/tables.h"

namespace gateline::pipeline {

/// A table's columns under names that BigQuery accepts: at most 300 letters, digits and underscores that start with a
/// letter, and differ from each other and from the partition keys in more than case. Such a name stays as it is.
std::vector<lake::ColumnSpec> bigquery_columns(const LakeTable& table);

/// The schema file that `bq load` takes for rows of lake::JsonRows.
std::string bigquery_schema(std::span<const lake::ColumnSpec> columns);

}  // namespace gateline::pipeline
