#include "ops/export_csv.h"

#include <algorithm>
#include <set>

#include "base/id_map.h"
#include "base/packing.h"
#include "base/parallel.h"
#include "base/text.h"
#include "lake/spelling.h"
#include "lake/table_writer.h"
#include "table/values.h"

namespace gateline::ops {
namespace {

using lake::Type;

/// Writes at most twice the text's size, and two bytes.
char* put_text(char* out, std::string_view text) {
  // At the start of a line, the canonical validator would take a # for a comment.
  char* const end = text.starts_with('#') ? nullptr : lake::copy_plain<'"', ','>(out, text);
  if (end != nullptr) return end;
  *out++ = '"';
  for (const char byte : text) {
    if (byte == '"') *out++ = '"';
    *out++ = byte;
  }
  *out = '"';
  return out + 1;
}

/// The spec requires a fare's `transfers`, in which a blank means "unlimited", though validators let it be missing.
bool must_have_column(const Field& field) { return field.need >= Need::column || field.name == "transfers"; }

/// The keys of a row group's maps, in order of first use.
Result<> list_keys(lake::Store& store, const std::string& key, int group, const lake::ColumnSpec& column,
                   std::vector<std::string>& names) {
  std::set<std::string, std::less<>> known;
  const auto add = [&](const lake::ParquetBatch& batch) {
    for (const std::string_view packed : batch.columns[0].texts) {
      std::size_t place = 0;
      for (Unpacker in{packed.begin()}; in.at < packed.end(); in.text(), ++place) {
        const std::string_view name = in.text();
        if ((place < names.size() && same_id(names[place], name)) || known.contains(name)) continue;
        known.insert(names.emplace_back(name));
      }
    }
    return Result<>{};
  };
  return lake::read_parquet(store, key, {&column, 1}, add, group);
}

}  // namespace

Result<CsvTable> CsvTable::open(lake::Store& store, const std::string& key, const Table& table) {
  const std::vector<lake::ColumnSpec> stored = lake::columns_of(table);
  const lake::ParquetOutline outline = GL_TRY(lake::outline_parquet(store, key, stored));
  const auto is_filled = [&](std::string_view name) {
    return std::ranges::contains(outline.filled, name, &lake::ColumnSpec::name);
  };
  CsvTable csv;
  csv.groups_ = outline.groups;
  for (const Field& field : table.fields) {
    if (!must_have_column(field) && !is_filled(field.name)) continue;
    if (field.kind == Kind::currency) csv.currency_ = csv.columns_.size();
    csv.columns_.push_back(*std::ranges::find(stored, field.name, &lake::ColumnSpec::name));
  }
  csv.fields_ = csv.columns_.size();
  if (is_filled("extra")) GL_TRY(csv.find_extras(store, key));
  return csv;
}

Result<> CsvTable::find_extras(lake::Store& store, const std::string& key) {
  columns_.push_back({"extra", Type::text_map});
  std::vector<std::vector<std::string>> names(groups_);
  GL_TRY(in_parallel(names.size(), [&](std::size_t group) {
    return list_keys(store, key, static_cast<int>(group), columns_.back(), names[group]);
  }));
  for (const std::vector<std::string>& in_group : names) {
    for (const std::string& name : in_group) {
      if (extra_places_.emplace(name, extras_.size()).second) extras_.push_back(name);
    }
  }
  return {};
}

std::string CsvTable::header() const {
  std::vector<std::string> names;
  for (const lake::ColumnSpec& column : columns().first(fields_)) names.push_back(column.name);
  for (const std::string& name : extras_) {
    std::string& cell = names.emplace_back(2 * name.size() + 2, ' ');
    cell.resize(put_text(cell.data(), name) - cell.data());
  }
  return join(names, ",") + '\n';
}

inline char* CsvTable::put_value(char* out, std::span<const lake::ColumnValues> values, std::size_t column,
                                 std::size_t row) const {
  const lake::ColumnValues& own = values[column];
  switch (columns_[column].type) {
    case Type::text:
      return put_text(out, own.texts[row]);
    case Type::float64:
      return lake::spell_real(out, own.reals[row]);
    case Type::date:
      return lake::spell_date(out, {static_cast<std::int32_t>(own.integers[row])}, false);
    case Type::decimal:
      return lake::spell_decimal(out, own.integers[row], kMoneyScale,
                                 currency_decimals(values[currency_].texts[row]).value_or(0));
    default:
      return lake::spell_integer(out, own.integers[row]);
  }
}

char* CsvTable::put_extras(char* out, std::string_view packed) const {
  thread_local std::vector<std::string_view> cells;
  cells.assign(extras_.size(), {});
  std::size_t place = 0;
  for (Unpacker in{packed.begin()}; in.at < packed.end(); ++place) {
    const std::string_view name = in.text();
    if (place == extras_.size() || !same_id(extras_[place], name)) place = extra_places_.find(name)->second;
    cells[place] = in.text();
  }
  for (const std::string_view cell : cells) {
    if (!cell.empty()) out = put_text(out, cell);
    *out++ = ',';
  }
  return out;
}

void CsvTable::spell(std::span<const lake::ColumnValues> values, std::size_t first, std::size_t end,
                     Buffer<char>& out) const {
  const std::size_t row_room = fields_ * (lake::kMostSpelt + 1) + extras_.size() * 3;
  char* at = extend(out, (end - first) * row_room + 2 * lake::text_bytes(values, first, end - first));
  for (std::size_t row = first; row < end; ++row) {
    for (std::size_t column = 0; column < fields_; ++column) {
      if (values[column].defined[row] != 0) at = put_value(at, values, column, row);
      *at++ = ',';
    }
    if (!extras_.empty()) at = put_extras(at, values.back().texts[row]);
    at[-1] = '\n';
  }
  out.resize(at - out.data());
}

}  // namespace gateline::ops
