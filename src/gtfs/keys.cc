#include "gtfs/keys.h"

#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

/// Of typed values, so that 8:00:00 equals 08:00:00. In a key, as in the canonical validator, a blank number is 0.
std::uint64_t digest(const Batch& batch, std::uint32_t row, bool key_only, std::uint64_t seed = 0) {
  const auto fields = batch.table().fields;
  for (std::size_t slot = 0; slot < batch.columns.size(); ++slot) {
    const Column& column = batch.columns[slot];
    const bool declared = slot < fields.size();
    if (!column.present() || (key_only && !(declared && fields[slot].is_key))) continue;
    std::string_view bytes = batch.text(row, slot);
    if (declared && !is_text(fields[slot].kind) && (key_only || batch.has(row, slot))) {
      if (fields[slot].kind == Kind::money) {
        bytes = bytes_of(column.longs[row]);
      } else {
        bytes = is_real(fields[slot].kind) ? bytes_of(column.reals[row]) : bytes_of(column.ints[row]);
      }
    }
    seed = hash_bytes(bytes, mix(seed + slot));
  }
  return seed;
}

/// Returns the first row that has the same digest, which may be this one.
std::uint32_t first_like(TagMap& seen, const Batch& batch, std::uint32_t row, bool key_only) {
  return seen.insert(digest(batch, row, key_only), static_cast<std::int32_t>(row), [&](std::int32_t other) {
    return digest(batch, other, key_only, 1) == digest(batch, row, key_only, 1);
  });
}

}  // namespace

void Repeats::judge(std::uint32_t first, std::uint32_t row) {
  first_like(contents_, batch_, first, false);
  const bool exact = first_like(contents_, batch_, row, false) != row;
  const Table& table = batch_.table();
  std::string names, values;
  int last_slot = kNone;
  for (int slot = 0; slot < std::ssize(table.fields); ++slot) {
    if (!table.fields[slot].is_key || !batch_.has(row, slot)) continue;
    names.append(last_slot == kNone ? "" : ",").append(table.fields[slot].name);
    values.append(last_slot == kNone ? "" : ",").append(batch_.text(row, slot));
    last_slot = slot;
  }
  // Two exceptions that contradict each other leave the rest of the calendar sound.
  const bool vital = last_slot != kNone && table.fields[last_slot].harm == Harm::vital && &table != &kCalendarDates;
  const Cost cost = exact ? Cost{Tier::p1, Loss::nothing} : Cost::of(vital ? Harm::vital : Harm::row);
  const std::string note = (exact ? "The row repeats an earlier one exactly, and counts as a duplicate. See line "
                                  : "Rows with this key differ, so none of them can be trusted. The first is line ") +
                           std::to_string(batch_.line(first)) + '.';
  out_.add<kDuplicateKey>(Where{Position{&batch_, row, last_slot}}.costing(cost).noting(note), table.file,
                          batch_.line(first), batch_.line(row), names, values, std::nullopt, std::nullopt);
  if (exact) {
    verdicts_.mark_duplicate(row);
  } else {
    out_.also_lose(kDuplicateKey, Where{Position{&batch_, first, last_slot}}.costing(cost).noting(note));
  }
}

std::vector<int> key_slots(const Table& table) {
  std::vector<int> slots;
  for (int slot = 0; slot < std::ssize(table.fields); ++slot) {
    if (table.fields[slot].is_key) slots.push_back(slot);
  }
  return slots;
}

void check_keys(const Loaded& loaded, Verdicts& verdicts, Findings& out) {
  const Batch& batch = loaded.batch;
  const std::vector<int> keys = key_slots(batch.table());
  const KeyIndex* single = keys.size() == 1 ? &loaded.indexes.at(keys[0]) : nullptr;
  Repeats repeats{batch, verdicts, out};
  TagMap seen{keys.size() > 1 ? batch.size() : 0};
  for (std::uint32_t row = 0; row < batch.size(); ++row) {
    const auto unknown = [&](int slot) {
      const CellState state = batch.state(row, slot);
      return state == CellState::broken ||
             (state == CellState::blank && batch.table().fields[slot].need == Need::required);
    };
    if (std::ranges::any_of(keys, unknown)) continue;
    if (keys.empty() || (single != nullptr && single->first(row) == kNone)) {
      if (const std::uint32_t first = first_like(seen, batch, row, false); first != row) {
        out.add<kDuplicateRow>(Position{&batch, row}, batch.table().file, batch.line(first), batch.line(row));
        verdicts.mark_duplicate(row);
      }
    } else if (const std::uint32_t first = single != nullptr ? single->first(row) : first_like(seen, batch, row, true);
               first != row) {
      repeats.judge(first, row);
    }
  }
}

}  // namespace gateline::gtfs
