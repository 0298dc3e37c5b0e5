#include "ops/diff_rows.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/packing.h"
#include "base/parallel.h"
#include "base/text.h"
#include "lake/spelling.h"
#include "lake/table_writer.h"

namespace gateline::ops {
namespace {

using lake::Type;

/// A column for each field, in their order, and `extra`. A time is its seconds, which are quicker to read.
std::vector<lake::ColumnSpec> value_columns(const Table& table) {
  const std::vector<lake::ColumnSpec> stored = lake::columns_of(table);
  std::vector<lake::ColumnSpec> columns;
  std::size_t at = 0;
  for (const Field& field : table.fields) {
    at += field.kind == Kind::time ? 2 : 1;
    columns.push_back(stored[at - 1]);
  }
  columns.push_back(stored[at]);
  return columns;
}

std::uint64_t scramble(std::uint64_t value) { return mix(mix(value)); }

std::uint64_t hash_map(std::string_view packed) {
  std::uint64_t sum = 0;
  for (Unpacker in{packed.begin()}; in.at < packed.end();) {
    const std::uint64_t name = hash_bytes(in.text());
    sum += hash_bytes(in.text(), name);
  }
  return sum;
}

/// Adds a column to the hash of each row. A null adds nothing, so a column of nulls can be left unread.
void hash_column(const lake::ColumnSpec& column, const lake::ColumnValues& values, std::span<std::uint64_t> hashes) {
  const std::uint64_t seed = hash_bytes(column.name);
  const auto add = [&](const auto& bits_of) {
    for (std::size_t row = 0; row < hashes.size(); ++row) {
      if (values.defined[row] != 0) hashes[row] += scramble(bits_of(row) + seed);
    }
  };
  if (column.type == Type::text) return add([&](std::size_t row) { return tag_of(values.texts[row]); });
  if (column.type == Type::text_map) return add([&](std::size_t row) { return hash_map(values.texts[row]); });
  // Adding zero makes one value of -0 and 0.
  if (column.type == Type::float64)
    return add([&](std::size_t row) { return std::bit_cast<std::uint64_t>(values.reals[row] + 0.0); });
  add([&](std::size_t row) { return static_cast<std::uint64_t>(values.integers[row]); });
}

using VisitHashes = std::function<void(std::span<const std::string_view> owners, std::span<const std::uint64_t>)>;

/// Hashes each row, less its `owner` column if one is named. Several threads may visit at once.
Result<> hash_rows(const Timetable& timetable, const Table& table, std::string_view owner, const VisitHashes& visit) {
  const std::string key = timetable.key(table.name);
  lake::ParquetOutline outline = GL_TRY(lake::outline_parquet(timetable.store, key, value_columns(table)));
  std::vector<lake::ColumnSpec>& columns = outline.filled;
  std::erase_if(columns, [&](const lake::ColumnSpec& column) { return column.name == owner; });
  columns.push_back({std::string{owner}});
  return in_parallel(outline.groups, [&](std::size_t group) {
    std::vector<std::uint64_t> hashes;
    const auto add = [&](const lake::ParquetBatch& batch) {
      hashes.assign(batch.rows, 0);
      for (std::size_t at = 0; at + 1 < columns.size(); ++at) hash_column(columns[at], batch.columns[at], hashes);
      // Or values could move from one row to another unseen.
      std::ranges::transform(hashes, hashes.begin(), scramble);
      visit(batch.columns.back().texts, hashes);
      return Result<>{};
    };
    return lake::read_parquet(timetable.store, key, columns, add, static_cast<int>(group));
  });
}

using Extras = std::map<std::string_view, std::pair<std::string_view, std::string_view>>;

}  // namespace

Result<Digest> digest_table(const Timetable& timetable, const Table& table) {
  Digest digest;
  std::mutex mutex;
  GL_TRY(hash_rows(timetable, table, "", [&](auto /*owners*/, std::span<const std::uint64_t> hashes) {
    const std::scoped_lock lock{mutex};
    digest.rows += hashes.size();
    for (const std::uint64_t hash : hashes) digest.sum += hash;
  }));
  return digest;
}

KeyedRows::KeyedRows(const Table& table)
    : table_(&table),
      key_(static_cast<int>(std::ranges::find(table.fields, true, &Field::is_key) - table.fields.begin())) {}

Result<KeyedRows> KeyedRows::read(const Timetable& timetable, const Table& table, std::vector<std::string_view> names) {
  KeyedRows rows{table};
  rows.names_ = std::move(names);
  const std::vector<lake::ColumnSpec> columns = value_columns(table);
  GL_TRY(
      timetable.each_row(table.name, columns, [&](auto values, std::size_t row) { rows.add(columns, values, row); }));
  rows.by_id_ = IdMap(rows.size());
  for (std::int32_t row = 0; row < rows.size(); ++row)
    rows.by_id_.insert(rows.id(row), row, [&](std::int32_t other) { return rows.id(other); });
  return rows;
}

void KeyedRows::add(std::span<const lake::ColumnSpec> columns, std::span<const lake::ColumnValues> values,
                    std::size_t row) {
  pack_text(packed_, values[key_].texts[row]);
  std::array<char, lake::kMostSpelt> digits;
  for (int slot = 0; slot + 1 < std::ssize(columns); ++slot) {
    const lake::ColumnValues& own = values[slot];
    if (own.defined[row] == 0 || slot == key_) {
      packed_.push_back(0);
    } else if (columns[slot].type == Type::text) {
      pack_text(packed_, own.texts[row]);
    } else {
      pack_text(packed_, {digits.data(), own.reals.empty() ? lake::spell_integer(digits.data(), own.integers[row])
                                                           : lake::spell_real(digits.data(), own.reals[row])});
    }
  }
  thread_local std::vector<std::pair<std::string_view, std::string_view>> extras;
  extras.clear();
  const std::string_view map = values.back().texts[row];
  for (Unpacker in{map.begin()}; in.at < map.end();) {
    const std::string_view name = in.text();
    extras.emplace_back(name, in.text());
  }
  std::ranges::sort(extras);
  for (const auto& [name, text] : extras) {
    pack_text(packed_, name);
    pack_text(packed_, text);
  }
  starts_.push_back(packed_.size());
}

Result<> KeyedRows::add_children(const Timetable& timetable, const Table& table) {
  std::vector<Digest>& digests = children_.emplace_back(&table, std::vector<Digest>(size())).digests;
  return hash_rows(timetable, table, table_->fields[key_].name, [&](auto owners, auto hashes) {
    for (std::size_t first = 0, end = 0; first < owners.size(); first = end) {
      std::uint64_t sum = 0;
      for (; end < owners.size() && same_id(owners[end], owners[first]); ++end) sum += hashes[end];
      const std::int32_t row = find(owners[first]);
      if (row == kNone) continue;
      std::atomic_ref{digests[row].rows} += end - first;
      std::atomic_ref{digests[row].sum} += sum;
    }
  });
}

std::string_view KeyedRows::id(std::int32_t row) const { return Unpacker{&packed_[starts_[row]]}.text(); }

std::string_view KeyedRows::packed_values(std::int32_t row) const {
  return {id(row).end(), packed_.data() + starts_[row + 1]};
}

std::string_view KeyedRows::value(std::int32_t row, int slot) const {
  Unpacker in{id(row).end()};
  for (int skipped = 0; skipped < slot; ++skipped) in.text();
  return in.text();
}

std::int32_t KeyedRows::find(std::string_view wanted) const {
  return by_id_.find(wanted, [&](std::int32_t row) { return id(row); });
}

std::uint64_t KeyedRows::content_hash(std::int32_t row) const {
  std::uint64_t hash = hash_bytes(packed_values(row));
  for (const Children& children : children_) hash = scramble(hash) + children.digests[row].sum;
  return hash;
}

RowChange KeyedRows::describe(std::int32_t row) const {
  RowChange change{std::string{id(row)}};
  for (const std::string_view field : names_) {
    const std::string_view text = value(row, table_->slot(field));
    change.name.append(change.name.empty() || text.empty() ? "" : " ").append(text);
  }
  return change;
}

std::vector<FieldChange> KeyedRows::differences(std::int32_t row, const KeyedRows& before, std::int32_t old) const {
  std::vector<FieldChange> changes;
  const auto compare = [&](std::string_view field, std::string_view was, std::string_view is) {
    if (was != is) changes.emplace_back(std::string{field}, std::string{was}, std::string{is});
  };
  const std::string_view old_values = before.packed_values(old), values = packed_values(row);
  if (old_values != values) {
    Unpacker was{old_values.begin()}, is{values.begin()};
    for (const Field& field : table_->fields) compare(field.name, was.text(), is.text());
    Extras extras;
    while (was.at < old_values.end()) {
      auto& both = extras[was.text()];
      both.first = was.text();
    }
    while (is.at < values.end()) {
      auto& both = extras[is.text()];
      both.second = is.text();
    }
    for (const auto& [name, both] : extras) compare(name, both.first, both.second);
  }
  for (std::size_t at = 0; at < children_.size(); ++at) {
    const Digest &was = before.children_[at].digests[old], &is = children_[at].digests[row];
    if (was != is)
      changes.emplace_back(std::string{children_[at].table->name}, counted(was.rows, "row"), counted(is.rows, "row"));
  }
  return changes;
}

RowChanges KeyedRows::changes_since(const KeyedRows& before, bool find_renamed) const {
  RowChanges changes{static_cast<std::uint64_t>(before.size()), static_cast<std::uint64_t>(size())};
  std::vector<bool> remains(before.size());
  std::vector<std::int32_t> added;
  for (std::int32_t row = 0; row < size(); ++row) {
    const std::int32_t old = before.find(id(row));
    if (old == kNone) {
      added.push_back(row);
      continue;
    }
    remains[old] = true;
    if (std::vector<FieldChange> fields = differences(row, before, old); !fields.empty())
      changes.changed.emplace_back(describe(row)).fields = std::move(fields);
  }

  std::unordered_multimap<std::uint64_t, std::int32_t> gone;
  for (std::int32_t old = 0; old < before.size() && find_renamed; ++old) {
    if (!remains[old]) gone.emplace(before.content_hash(old), old);
  }
  for (const std::int32_t row : added) {
    if (const auto twin = gone.find(content_hash(row)); twin != gone.end()) {
      changes.renamed.emplace_back(describe(row)).old_id = before.id(twin->second);
      remains[twin->second] = true;
      gone.erase(twin);
    } else {
      changes.added.push_back(describe(row));
    }
  }
  for (std::int32_t old = 0; old < before.size(); ++old) {
    if (!remains[old]) changes.removed.push_back(before.describe(old));
  }
  return changes;
}

}  // namespace gateline::ops
