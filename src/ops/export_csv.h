#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "lake/parquet_reader.h"
#include "table/schema.h"

namespace gateline::ops {

/// Spells a stored GTFS table as its file again. An optional column that is blank throughout is left out.
class CsvTable {
 public:
  static Result<CsvTable> open(lake::Store& store, const std::string& key, const Table& table);

  [[nodiscard]] bool is_empty() const { return groups_ == 0 || columns_.empty(); }
  [[nodiscard]] int groups() const { return groups_; }
  /// Those that spell() is to be given.
  [[nodiscard]] std::span<const lake::ColumnSpec> columns() const { return columns_; }
  [[nodiscard]] std::string header() const;
  /// As lake::SpellRows. Any thread may call it.
  void spell(std::span<const lake::ColumnValues> values, std::size_t first, std::size_t end, Buffer<char>& out) const;

 private:
  Result<> find_extras(lake::Store& store, const std::string& key);
  char* put_value(char* out, std::span<const lake::ColumnValues> values, std::size_t column, std::size_t row) const;
  char* put_extras(char* out, std::string_view packed) const;

  int groups_ = 0;
  /// The spec's fields, and then `extra` if that has values.
  std::vector<lake::ColumnSpec> columns_;
  std::size_t fields_ = 0;
  /// The column that says how many decimals an amount has.
  std::size_t currency_ = 0;
  std::vector<std::string> extras_;
  std::map<std::string, std::size_t, std::less<>> extra_places_;
};

}  // namespace gateline::ops
