#include "gtfs/references.h"

#include "gtfs/cells.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {

const KeyIndex& index_for(const Feed& feed, const Reference& reference) {
  const Table& table = *find_table(reference.table);
  return feed[table].indexes.at(table.slot(reference.field));
}

void resolve(const Feed& feed, Batch& batch, int slot) {
  const auto& [first, second] = batch.table().fields[slot].references;
  const KeyIndex& first_index = index_for(feed, first);
  const KeyIndex* second_index = second.table.empty() ? nullptr : &index_for(feed, second);
  const auto first_rows = static_cast<std::int32_t>(feed[*find_table(first.table)].batch.size());
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (!batch.has(row, slot)) continue;
    const std::string_view text = batch.text(row, slot);
    std::int32_t parent = first_index.find(text);
    if (parent == kNone && second_index != nullptr) {
      parent = second_index->find(text);
      if (parent != kNone) parent += first_rows;
    }
    batch.columns[slot].ints[row] = parent;
  }
}

void report_dangling(Position cell, Findings& out) {
  const Table& table = cell.batch->table();
  const Field& field = table.fields[cell.slot];
  const auto& [first, second] = field.references;
  std::string parents{find_table(first.table)->file};
  if (!second.table.empty()) parents.append(" or ").append(find_table(second.table)->file);
  const std::string note = "No row of " + parents + " has this " + std::string{first.field} + '.';
  const bool canonical = &table != &kLocationGroupStops && &table != &kBookingRules;
  out.add(canonical ? kForeignKeyViolation : kUnresolvedReference,
          Where{cell}.costing(Cost::of(harm_of(cell))).noting(note), table.file, field.name, parents, first.field,
          cell.batch->text(cell.row, cell.slot), cell.batch->line(cell.row));
}

void report_dangling(const Batch& batch, int slot, Findings& out) {
  const Column& column = batch.columns[slot];
  std::int32_t any = 0;
  for (const std::int32_t parent : column.ints) any |= parent;
  if (any >= 0) return;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (column.ints[row] == kNone && column.states[row] == CellState::filled) report_dangling({&batch, row, slot}, out);
  }
}

}  // namespace gateline::gtfs
