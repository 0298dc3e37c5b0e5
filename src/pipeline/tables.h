#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "lake/parquet_schema.h"
#include "lake/store.h"

namespace gateline::pipeline {

/// A table of a lake, as its writer declares it. It may have no file yet.
struct LakeTable {
  enum class Family : std::uint8_t { gtfs, realtime, records, fares, journal };

  /// Unique in the lake. It is the last folder of `root`, but a contract that is named as another table is
  /// records_NAME.
  std::string name;
  Family family;
  /// The prefix of its files' keys.
  std::string root;
  /// In the order of their folders; the first is feed_id. Each is text or a date.
  std::vector<lake::ColumnSpec> partition_keys;
  std::vector<lake::ColumnSpec> columns;
  /// Some of its feeds lack columns that others have, as after one of them was rebuilt under a new contract.
  bool is_ragged = false;
};

/// Every table but `raw`: gateline's own, those of the built-in contracts, and those that record feeds have
/// published. It takes no lock.
Result<std::vector<LakeTable>> lake_tables(lake::Store& store);
/// Those in which one feed can have files, given its last commit's state, with the columns that it writes.
Result<std::vector<LakeTable>> feed_tables(std::string_view feed_id, const std::string& state);

}  // namespace gateline::pipeline
