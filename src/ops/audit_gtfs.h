#pragma once

#include <string>
#include <vector>

#include "base/time.h"
#include "ops/audit.h"

namespace gateline::ops {

struct StoredVersion {
  std::string feed_id;
  Date feed_date;
  std::string id;
  /// How many rows each table should have, in the schema's order.
  std::vector<std::uint64_t> rows;
};

/// Checks from the Parquet files alone that a version has its rows, that keys are unique, that references resolve,
/// and that sequences rise.
Result<> audit_version(lake::Store& store, const StoredVersion& version, Audit& audit);

}  // namespace gateline::ops
