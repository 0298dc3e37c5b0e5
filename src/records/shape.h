#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/id_map.h"
#include "lake/parquet_schema.h"

namespace gateline::records {

/// What a contract fixes about the stored rows. Commits carry it, so a lake can be audited without its contracts.
/// Fields are named by their slot, which is their position in the contract and in `columns`.
struct Shape {
  /// The columns that follow the fields. Together, the source's offset and size find a record in its input's text.
  enum Added : std::uint8_t { extra, source_line, source_offset, source_size, run_id, added };

  std::string table;
  std::vector<lake::ColumnSpec> columns;
  /// The first says which records are the same one: the primary key, or else all fields and `extra`.
  std::vector<std::vector<int>> keys;
  /// The fields that are stored as tokens.
  std::vector<int> tokens;
  int event = kNone;
  bool sealed = false;

  /// These can change while the rows stay.
  int version = kNone;
  bool latest_wins = false;
  int window_days = 0;

  [[nodiscard]] int fields() const { return static_cast<int>(columns.size()) - added; }
  [[nodiscard]] int slot(Added column) const { return fields() + column; }

  /// Equal for shapes whose files can share a table.
  [[nodiscard]] std::string columns_text() const;
  /// Equal for shapes whose rows can share a feed.
  [[nodiscard]] std::string rows_text() const;
  /// Equal for shapes that can share an index.
  [[nodiscard]] std::string index_text() const;
};

}  // namespace gateline::records
