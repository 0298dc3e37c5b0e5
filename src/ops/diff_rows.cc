#include "ops/diff_rows.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <unordered_map>

#include "base/packing.h"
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

std::uint64_t scramble(std::uint64_t value) {
  const auto product = static_cast<unsigned __int128>(value) * 0x9E3779B97F4A7C15ULL;
  return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
}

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
  const auto add = [=](auto cells, auto bits_of) {
    const std::uint8_t* const defined = values.defined.data();
    for (std::size_t row = 0; row < hashes.size(); ++row)
      hashes[row] += scramble(bits_of(cells[row]) ^ seed) & (0 - std::uint64_t{defined[row]});
  };
  if (column.type == Type::text) return add(values.texts, [](std::string_view text) { return tag_of(text); });
  if (column.type == Type::text_map) return add(values.texts, hash_map);
  // Adding zero makes one value of -0 and 0.
  if (column.type == Type::float64)
    return add(values.reals, [](double real) { return std::bit_cast<std::uint64_t>(real + 0.0); });
  add(values.integers, [](std::int64_t integer) { return static_cast<std::uint64_t>(integer); });
}

void add_to(Digest& digest, std::span<const std::uint64_t> hashes) {
  std::uint64_t sum = 0;
  // Unless a row is mixed again, values could move from one row to another unseen.
  for (const std::uint64_t hash : hashes) sum += scramble(hash);
  std::atomic_ref{digest.rows} += hashes.size();
  std::atomic_ref{digest.sum} += sum;
}

using VisitHashes = std::function<void(std::span<const std::string_view> owners, std::span<const std::uint64_t>)>;

/// Hashes each row, less its `owner` column if one is named. Several threads may visit at once.
Result<> hash_rows(const Timetable& timetable, const Table& table, std::string_view owner, const VisitHashes& visit,
                   Tasks& tasks) {
  const std::string key = timetable.key(table.name);
  const lake::ParquetOutline outline = GL_TRY(lake::outline_parquet(timetable.store, key, value_columns(table)));
  std::vector<lake::ColumnSpec> columns = outline.filled;
  std::erase_if(columns, [&](const lake::ColumnSpec& column) { return column.name == owner; });
  columns.push_back({std::string{owner}});
  for (int group = 0; group < outline.groups; ++group) {
    tasks.emplace_back([&store = timetable.store, key, columns, visit, group] {
      std::vector<std::uint64_t> hashes;
      const auto add = [&](const lake::ParquetBatch& batch) {
        hashes.assign(batch.rows, 0);
        for (std::size_t at = 0; at + 1 < columns.size(); ++at) hash_column(columns[at], batch.columns[at], hashes);
        visit(batch.columns.back().texts, hashes);
        return Result<>{};
      };
      return lake::read_parquet(store, key, columns, add, group);
    });
  }
  return {};
}

using Extras = std::map<std::string_view, std::pair<std::string_view, std::string_view>>;

}  // namespace

Result<> digest_table(const Timetable& timetable, const Table& table, Digest& digest, Tasks& tasks) {
  return hash_rows(timetable, table, "", [&digest](auto /*owners*/, auto hashes) { add_to(digest, hashes); }, tasks);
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
  const std::string_view map = values.back().texts[row];
  char* out =
      extend(packed_, lake::text_bytes(values, row, 1) + columns.size() * (kMostPackedNumber + lake::kMostSpelt));
  const auto put = [&](std::string_view text) { out = std::ranges::copy(text, pack_number(out, text.size())).out; };
  put(values[key_].texts[row]);
  std::array<char, lake::kMostSpelt> digits;
  for (int slot = 0; slot + 1 < std::ssize(columns); ++slot) {
    const lake::ColumnValues& own = values[slot];
    if (own.defined[row] == 0 || slot == key_) {
      *out++ = 0;
    } else if (columns[slot].type == Type::text) {
      put(own.texts[row]);
    } else {
      put({digits.data(), own.reals.empty() ? lake::spell_integer(digits.data(), own.integers[row])
                                            : lake::spell_real(digits.data(), own.reals[row])});
    }
  }
  std::vector<std::pair<std::string_view, std::string_view>> extras;
  for (Unpacker in{map.begin()}; in.at < map.end();) {
    const std::string_view name = in.text();
    extras.emplace_back(name, in.text());
  }
  std::ranges::sort(extras);
  for (const auto& [name, text] : extras) {
    put(name);
    put(text);
  }
  packed_.resize(out - packed_.data());
  starts_.push_back(packed_.size());
}

Result<> KeyedRows::add_children(const Timetable& timetable, const Table& table, Tasks& tasks) {
  const std::span digests{children_.emplace_back(&table, std::vector<Digest>(size())).digests};
  const auto add = [this, digests](std::span<const std::string_view> owners, std::span<const std::uint64_t> hashes) {
    for (std::size_t first = 0, end = 0; first < owners.size(); first = end) {
      // Equal texts mostly come from one entry of a dictionary.
      const std::string_view owner = owners[first];
      while (end < owners.size() && (owners[end].begin() == owner.begin() || owners[end] == owner)) ++end;
      if (const std::int32_t row = find(owner); row != kNone) add_to(digests[row], hashes.subspan(first, end - first));
    }
  };
  return hash_rows(timetable, table, table_->fields[key_].name, add, tasks);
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
