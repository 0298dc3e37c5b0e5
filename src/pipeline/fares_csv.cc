#include "pipeline/fares_csv.h"

#include "base/file.h"
#include "fares/tables.h"
#include "formats/spreadsheet.h"
#include "pipeline/fares_report.h"

namespace gateline::pipeline {
namespace {

void append_value(std::string& csv, lake::Type type, const lake::ColumnValues& values, std::size_t row) {
  if (type == lake::Type::text) return append_as_text(csv, values.texts[row]);
  const std::int64_t number = values.integers[row];
  if (type == lake::Type::date) {
    csv += Date{static_cast<std::int32_t>(number)}.iso();
  } else {
    csv += type == lake::Type::decimal ? money_text(number) : std::to_string(number);
  }
}

}  // namespace

Result<> write_items_csv(const lake::FeedLog& taps, fares::Period period, const std::string& path) {
  const auto files = GL_TRY(fares::fares_table(taps.store(), fares::kOpenItems, taps.feed_id()).files(period));
  const std::span<const lake::ColumnSpec> columns = fares::open_item_columns();
  std::string csv;
  for (const lake::ColumnSpec& column : columns) csv += column.name + ',';
  csv.back() = '\n';
  File out = GL_TRY(File::create(path));
  GL_TRY(out.write(csv));
  for (const fares::StoredTable::File& file : files) {
    GL_TRY(lake::read_parquet(taps.store(), file.key, columns, [&](const lake::ParquetBatch& batch) {
      csv.clear();
      for (std::size_t row = 0; row < batch.rows; ++row) {
        for (std::size_t at = 0; at < columns.size(); ++at) {
          if (batch.columns[at].defined[row] != 0) append_value(csv, columns[at].type, batch.columns[at], row);
          csv += at + 1 < columns.size() ? ',' : '\n';
        }
      }
      return out.write(csv);
    }));
  }
  return {};
}

}  // namespace gateline::pipeline
