#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pipeline/tables.h"

/// Definitions of a lake's tables for query engines.
namespace gateline::ops {

inline constexpr std::string_view kDefaultSchema = "gateline";

struct CatalogTable : pipeline::LakeTable {
  /// Engines refuse a pattern that matches nothing, so a table without files is defined in another way.
  bool has_files = false;

  [[nodiscard]] bool is_versioned() const { return family == Family::gtfs; }
  /// The partition keys, then the stored columns.
  [[nodiscard]] std::vector<lake::ColumnSpec> all_columns() const;
};

struct Catalog {
  /// Finishes the commits that dead runs left, and lists the tables. `location` is where the engine will find the
  /// lake, if that is not where gateline does.
  static Result<Catalog> of(lake::Store& store, std::string location = {});
  /// The same tables, of which DuckDB is to read only one feed.
  Result<Catalog> only(lake::Store& store, std::string_view feed) const;

  /// An absolute path or a URL, ending in a slash.
  std::string location;
  /// Empty for all feeds.
  std::string feed_id;
  std::vector<CatalogTable> tables;
  /// The GTFS partitions to read, as feed_id=ID/feed_date=DATE, once pin_versions() has fixed them.
  std::optional<std::vector<std::string>> pinned;

  /// Takes the committed versions from the feeds' last commits, which is quicker than to search for their files and
  /// to join `feed_versions`. The views then stay with those partitions.
  Result<> pin_versions(lake::Store& store);
  [[nodiscard]] const CatalogTable& versions() const;
};

}  // namespace gateline::ops
