#include "gtfs/gate.h"

#include "gtfs/cells.h"

namespace gateline::gtfs {
namespace {

std::pair<const Table*, int> target_of(const Reference& reference) {
  const Table* table = find_table(reference.table);
  return {table, table != nullptr ? table->slot(reference.field) : kNone};
}

}  // namespace

void apply_header(const Header& header, const Batch& batch, Verdicts& verdicts) {
  for (std::uint32_t row = 0; header.condemns && row < batch.size(); ++row) {
    Fault fault = *header.condemns;
    fault.position = {&batch, row};
    verdicts.set_aside(std::move(fault));
  }
}

const Cause* Gate::obstacle(const Field& reference) const {
  for (const Reference& target : reference.references) {
    if (target.table.empty()) continue;
    if (const std::optional<Cause>& cause = given_up(*find_table(target.table))) return &*cause;
  }
  return nullptr;
}

void Gate::settle(std::vector<Fault> faults) {
  for (Fault& fault : faults) verdicts(fault.position.batch->table()).set_aside(std::move(fault));
  for (bool changed = true; changed;) {
    changed = false;
    find_gone_values();
    for (const Table* table : kTables) {
      changed |= follow_references(feed_[*table].batch, verdicts(*table));
      for (int slot = 0; slot < std::ssize(table->fields); ++slot) {
        if (table->fields[slot].sustains_parent) changed |= take_unsustained(*table, slot);
      }
    }
  }
  follow_translations();
}

void Gate::find_gone_values() {
  for (const Table* table : kTables) {
    const Verdicts& judged = verdicts(*table);
    if (!judged.has_losses()) continue;
    for (const auto& [slot, index] : feed_[*table].indexes) {
      Gone values;
      const auto size = static_cast<std::int32_t>(feed_[*table].batch.size());
      for (std::int32_t first = 0; first < size; ++first) {
        if (index.first(first) != first) continue;
        const auto is_gone = [&](std::int32_t row) {
          return judged.fate(row) != Fate::valid || judged.is_lost(row, slot);
        };
        std::int32_t row = first;
        while (row != kNone && is_gone(row)) row = index.next(row);
        if (row != kNone) continue;
        values.resize(size);
        values[first] = judged.cause(first, slot);
      }
      if (!values.empty()) gone_[{table, slot}] = std::move(values);
    }
  }
}

const Cause* Gate::gone(const Target& target, std::int32_t row) const {
  const auto values = gone_.find(target);
  if (values == gone_.end() || row == kNone) return nullptr;
  const std::optional<Cause>& cause = values->second[row];
  return cause ? &*cause : nullptr;
}

bool Gate::follow_references(const Batch& batch, Verdicts& verdicts) const {
  bool changed = false;
  for (int slot = 0; slot < std::ssize(batch.table().fields); ++slot) {
    if (batch.table().fields[slot].is_reference() && batch.columns[slot].present())
      changed |= follow(batch, slot, verdicts);
  }
  return changed;
}

bool Gate::follow(const Batch& batch, int slot, Verdicts& verdicts) const {
  const Field& field = batch.table().fields[slot];
  const Cause* unknown = obstacle(field);
  const Target first = target_of(field.references[0]);
  const Target second = target_of(field.references[1]);
  if (unknown == nullptr && !gone_.contains(first) && !gone_.contains(second)) return false;
  const auto first_rows = static_cast<std::int32_t>(feed_[*first.first].batch.size());
  bool changed = false;
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    if (!batch.has(row, slot)) continue;
    const std::int32_t parent = batch.integer(row, slot);
    const Cause* cause = unknown;
    if (cause == nullptr) cause = parent < first_rows ? gone(first, parent) : gone(second, parent - first_rows);
    if (cause != nullptr)
      changed |= verdicts.take_along(row, slot, Cost::of(harm_of({&batch, row, slot})).loss, *cause);
  }
  return changed;
}

bool Gate::take_unsustained(const Table& table, int slot) {
  const Batch& children = feed_[table].batch;
  const Verdicts& judged = verdicts(table);
  if (judged.quarantined() == 0) return false;
  const Table& parents = *find_table(table.fields[slot].references[0].table);
  const std::uint32_t parent_count = feed_[parents].batch.size();
  bool changed = false;
  if (const std::optional<Cause>& cause = given_up(table)) {
    // Any of the parents may have had rows here.
    for (std::uint32_t row = 0; row < parent_count; ++row)
      changed |= verdicts(parents).take_along(row, kNone, Loss::row, *cause);
    return changed;
  }
  std::vector<bool> sustained(parent_count);
  for (const Fate fate : {Fate::valid, Fate::quarantined}) {
    for (std::uint32_t row = 0; row < children.size(); ++row) {
      const std::int32_t parent = children.integer(row, slot);
      if (parent == kNone || judged.fate(row) != fate || sustained[parent]) continue;
      if (fate == Fate::valid) {
        sustained[parent] = true;
      } else {
        changed |= verdicts(parents).take_along(parent, kNone, Loss::row, judged.cause(row));
      }
    }
  }
  return changed;
}

/// A translation names its table row by row, so the schema cannot state this reference.
void Gate::follow_translations() {
  for (const auto translation : feed_.rows<kTranslations>()) {
    const Table* table = find_table(ascii_lower(translation.text("table_name")));
    if (table == &kStopTimes) table = &kTrips;
    if (table == nullptr || !translation.has("record_id")) continue;
    const Target target{table, std::ranges::find(table->fields, true, &Field::is_key) - table->fields.begin()};
    const auto index = feed_[*table].indexes.find(target.second);
    if (index == feed_[*table].indexes.end()) continue;
    const std::optional<Cause>& unknown = given_up(*table);
    if (const Cause* cause = unknown ? &*unknown : gone(target, index->second.find(translation.text("record_id")))) {
      verdicts(kTranslations).take_along(translation.index(), kTranslations.slot("record_id"), Loss::row, *cause);
    }
  }
}

}  // namespace gateline::gtfs
