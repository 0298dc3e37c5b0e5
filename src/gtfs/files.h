#pragma once

#include <array>
#include <vector>

#include "formats/archive.h"
#include "gtfs/schema.h"
#include "quality/findings.h"

namespace gateline::gtfs {

/// Which entry of an archive holds which table.
struct Files {
  /// In the schema's order; null for a table that the feed lacks.
  std::array<const Archive::Entry*, kTables.size()> tables{};
  /// The files beside them that are no table.
  std::vector<const Archive::Entry*> others;

  [[nodiscard]] const Archive::Entry* operator[](const Table& table) const { return tables[index_of(table)]; }
  /// Whether the feed must have the table, and rows in it.
  [[nodiscard]] bool needs(const Table& table) const;
};

/// Finds the feed, at the root or in the one folder that holds it, and reports what is missing or unknown. Fails if
/// the archive holds several feeds, or is past the limit on unpacked size.
Result<Files> find_files(const Archive& archive, bool is_folder, Findings& out);

/// The entries of the folders that hold a GTFS table. None means that the archive is no feed.
std::vector<const Archive::Entry*> feed_entries(const Archive& archive);

/// An entry's name without its folder.
std::string_view base_name(const Archive::Entry& entry);

}  // namespace gateline::gtfs
