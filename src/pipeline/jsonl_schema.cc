#include "pipeline/jsonl_schema.h"

#include <set>

#include "base/text.h"

namespace gateline::pipeline {
namespace {

/// Leaves room for a number that tells two names apart.
constexpr std::size_t kLongestStem = 290;
constexpr int kMostNumericScale = 9;

bool is_letter(std::int32_t c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

std::string plain_name(std::string_view name) {
  std::string plain;
  while (!name.empty()) {
    const std::int32_t c = next_character(name);
    plain += is_letter(c) || (c >= '0' && c <= '9') ? static_cast<char>(c) : '_';
  }
  // BigQuery keeps several prefixes with an underscore for itself.
  if (plain.empty() || !is_letter(plain.front())) plain.insert(0, plain.starts_with('_') ? "c" : "c_");
  return plain.substr(0, kLongestStem);
}

std::string_view type_of(const lake::ColumnSpec& column) {
  constexpr auto kTypes = std::to_array<std::string_view>(
      {"STRING", "BYTES", "BOOLEAN", "INTEGER", "INTEGER", "FLOAT", "DATE", "TIMESTAMP", "NUMERIC", "RECORD"});
  static_assert(kTypes.size() == std::to_underlying(lake::Type::text_map) + 1);
  const bool is_fine = column.type == lake::Type::decimal && column.scale > kMostNumericScale;
  return is_fine ? "BIGNUMERIC" : kTypes[std::to_underlying(column.type)];
}

}  // namespace

std::vector<lake::ColumnSpec> bigquery_columns(const LakeTable& table) {
  std::set<std::string> taken;
  for (const lake::ColumnSpec& key : table.partition_keys) taken.insert(key.name);
  std::vector<lake::ColumnSpec> columns = table.columns;
  std::vector<std::string*> unfit;
  for (lake::ColumnSpec& column : columns) {
    if (plain_name(column.name) != column.name || !taken.insert(ascii_lower(column.name)).second)
      unfit.push_back(&column.name);
  }
  for (std::string* name : unfit) {
    const std::string stem = *name = plain_name(*name);
    for (int number = 2; !taken.insert(ascii_lower(*name)).second; ++number) *name = formatted("{}_{}", stem, number);
  }
  return columns;
}

std::string bigquery_schema(std::span<const lake::ColumnSpec> columns) {
  constexpr std::string_view kPairs =
      R"(, "mode": "REPEATED", "fields": [{"name": "key", "type": "STRING"}, {"name": "value", "type": "STRING"}])";
  std::vector<std::string> lines;
  for (const lake::ColumnSpec& column : columns) {
    lines.push_back(formatted(R"( {{"name": "{}", "type": "{}"{}}})", column.name, type_of(column),
                              column.type == lake::Type::text_map ? kPairs : ""));
  }
  return formatted("[\n{}\n]\n", join(lines, ",\n"));
}

}  // namespace gateline::pipeline
