#include "formats/rows.h"

#include <algorithm>

#include "formats/csv_simd.h"

namespace gateline {

void Rows::clear() {
  text.clear();
  bounds.clear();
  records.clear();
  irregularities.clear();
  empty_lines.clear();
  unusual_bytes = false;
}

void Rows::add(Record record, std::span<const std::string_view> cells) {
  record.first = bounds.size();
  records.push_back(record);
  for (std::size_t column = 0; column <= columns; ++column) {
    bounds.push_back(text.size());
    text.push_back(',');
    if (column >= std::min(columns, cells.size()) || cells[column].empty()) continue;
    unusual_bytes |= std::ranges::any_of(cells[column], [](char c) { return c < ' ' || c > '~'; });
    text.push_back('"');
    append(text, cells[column]);
    text.push_back('"');
  }
}

void Rows::seal() { text.resize(text.size() + simd::kOverread, '\0'); }

}  // namespace gateline
