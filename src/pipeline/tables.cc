#include "pipeline/tables.h"

#include <algorithm>
#include <map>

#include "fares/tables.h"
#include "gtfs/schema.h"
#include "lake/journal.h"
#include "lake/layout.h"
#include "lake/ledger.h"
#include "lake/table_writer.h"
#include "pipeline/gtfs_ingest.h"
#include "pipeline/records_history.h"
#include "pipeline/resolutions.h"
#include "realtime/schema.h"
#include "records/built_in.h"
#include "records/contract.h"

namespace gateline::pipeline {
namespace {

using lake::ColumnSpec;
using Family = LakeTable::Family;

LakeTable table_at(std::string_view root, Family family, std::span<const ColumnSpec> columns,
                   const char* date_key = "dt") {
  const std::string_view folder = root.substr(0, root.size() - 1);
  return {.name = std::string{folder.substr(folder.rfind('/') + 1)},
          .family = family,
          .root = std::string{root},
          .partition_keys = {{"feed_id"}, {date_key, lake::Type::date}},
          .columns = {columns.begin(), columns.end()}};
}

LakeTable table_of(const records::Shape& shape) {
  return table_at(lake::records_root(shape.table), Family::records, shape.columns);
}

void add_named_apart(std::vector<LakeTable>& tables, LakeTable table) {
  while (std::ranges::contains(tables, table.name, &LakeTable::name)) table.name.insert(0, "records_");
  tables.push_back(std::move(table));
}

std::vector<LakeTable> own_tables() {
  std::vector<LakeTable> tables;
  tables.reserve(gtfs::kTables.size());
  for (const Table* table : gtfs::kTables)
    tables.push_back(table_at(lake::gtfs_root(table->name), Family::gtfs, lake::columns_of(*table), "feed_date"));
  for (const Table* table : realtime::kTables)
    tables.push_back(table_at(lake::realtime_root(table->name), Family::realtime, realtime::columns_of(*table)));
  for (const auto& [name, columns] : {std::pair{fares::kAlignedTaps, fares::aligned_tap_columns()},
                                      {fares::kReconciliation, fares::reconciliation_columns()},
                                      {fares::kOpenItems, fares::open_item_columns()}})
    tables.push_back(table_at(lake::fares_root(name), Family::fares, columns, "service_date"));
  tables.push_back(table_at(lake::kQuarantine, Family::journal, lake::quarantine_columns()));
  tables.back().partition_keys.push_back({"severity_tier"});
  tables.push_back(table_at(lake::kResolutions, Family::journal, resolution_columns()));
  tables.push_back(table_at(lake::kOutcomes, Family::journal, lake::outcome_columns()));
  tables.push_back(table_at(lake::kNotices, Family::journal, lake::notice_columns()));
  tables.push_back(table_at(lake::kFeedVersions, Family::journal, feed_version_columns()));
  return tables;
}

/// Adds what one feed stores to what the table's other feeds do.
void merge(LakeTable& table, std::span<const ColumnSpec> columns) {
  table.is_ragged |= columns.size() != table.columns.size();
  for (const ColumnSpec& column : columns) {
    const auto known = std::ranges::find(table.columns, column.name, &ColumnSpec::name);
    table.is_ragged |= known == table.columns.end() || known->type != column.type || known->scale != column.scale;
    if (known == table.columns.end()) {
      table.columns.push_back(column);
    } else {
      known->scale = std::max(known->scale, column.scale);
    }
  }
}

Result<std::map<std::string, LakeTable>> record_tables(lake::Store& store) {
  std::map<std::string, LakeTable> tables;
  for (const std::string& name : GL_TRY(store.list_folders(formatted("{}records/", lake::kValid)))) {
    for (const std::string& folder : GL_TRY(store.list_folders(lake::records_root(name)))) {
      const auto feed_id = lake::partition_value(folder, "feed_id");
      if (!feed_id || !lake::check_feed_id(*feed_id)) continue;
      const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store, *feed_id));
      if (!last) continue;
      const std::optional<records::Shape> shape = GL_TRY(RecordsHistory::of(*feed_id, last->state)).shape;
      if (shape && shape->table == name) merge(tables.emplace(name, table_of(*shape)).first->second, shape->columns);
    }
  }
  for (const records::BuiltIn& built_in : records::kBuiltIns) {
    const records::Shape shape = GL_TRY(records::load_contract({std::string{built_in.kind}})).shape;
    tables.emplace(shape.table, table_of(shape));
  }
  return tables;
}

}  // namespace

Result<std::vector<LakeTable>> lake_tables(lake::Store& store) {
  std::vector<LakeTable> tables = own_tables();
  for (auto& [name, table] : GL_TRY(record_tables(store))) add_named_apart(tables, std::move(table));
  return tables;
}

Result<std::vector<LakeTable>> feed_tables(std::string_view feed_id, const std::string& state) {
  std::vector<LakeTable> tables = own_tables();
  if (!RecordsHistory::describes(state)) return tables;
  if (const auto shape = GL_TRY(RecordsHistory::of(feed_id, state)).shape) add_named_apart(tables, table_of(*shape));
  return tables;
}

}  // namespace gateline::pipeline
