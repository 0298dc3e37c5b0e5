#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/id_map.h"
#include "lake/parquet_reader.h"
#include "ops/diff.h"
#include "table/schema.h"

namespace gateline::ops {

/// A sum of hashes of rows, which neither their order nor that of their `extra` changes.
struct Digest {
  std::uint64_t rows = 0, sum = 0;
  bool operator==(const Digest&) const = default;
};

/// Work that is put off, so that the row groups of all tables can share the cores. Any may run beside any other.
using Tasks = std::vector<std::function<Result<>()>>;

/// The digest is complete once the tasks have run.
Result<> digest_table(const Timetable& timetable, const Table& table, Digest& digest, Tasks& tasks);

/// A small table in memory, with each row's values as text.
class KeyedRows {
 public:
  /// `names` are the fields that say what people know a row by.
  static Result<KeyedRows> read(const Timetable& timetable, const Table& table, std::vector<std::string_view> names);

  /// Counts the rows of another table that have a row's key, such as a trip's stop times, among its values. This must
  /// stay in place until the tasks have run.
  Result<> add_children(const Timetable& timetable, const Table& table, Tasks& tasks);

  [[nodiscard]] std::int32_t size() const { return static_cast<std::int32_t>(starts_.size()) - 1; }
  /// Empty if it is blank.
  [[nodiscard]] std::string_view value(std::int32_t row, int slot) const;

  /// With `find_renamed`, a row that differs from a removed one only in its key is `renamed`.
  [[nodiscard]] RowChanges changes_since(const KeyedRows& before, bool find_renamed) const;

 private:
  struct Children {
    const Table* table;
    /// By row.
    std::vector<Digest> digests;
  };

  explicit KeyedRows(const Table& table);
  void add(std::span<const lake::ColumnSpec> columns, std::span<const lake::ColumnValues> values, std::size_t row);
  [[nodiscard]] std::string_view id(std::int32_t row) const;
  [[nodiscard]] std::string_view packed_values(std::int32_t row) const;
  [[nodiscard]] std::int32_t find(std::string_view wanted) const;
  [[nodiscard]] std::uint64_t content_hash(std::int32_t row) const;
  [[nodiscard]] RowChange describe(std::int32_t row) const;
  [[nodiscard]] std::vector<FieldChange> differences(std::int32_t row, const KeyedRows& before, std::int32_t old) const;

  const Table* table_;
  int key_;
  std::vector<std::string_view> names_;
  /// A row is its key; a text for each field, with an empty one for the key; and its extra names and values, sorted.
  Buffer<char> packed_;
  std::vector<std::size_t> starts_{0};
  IdMap by_id_;
  std::vector<Children> children_;
};

}  // namespace gateline::ops
