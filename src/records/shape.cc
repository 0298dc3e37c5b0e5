#include "records/shape.h"

#include <utility>

#include "base/format.h"

namespace gateline::records {

std::string Shape::columns_text() const {
  std::string text = table + '\n';
  for (const auto& [name, type, scale] : columns)
    text += formatted("{} {} {}\n", name, std::to_underlying(type), scale);
  return text;
}

std::string Shape::rows_text() const {
  std::string text = columns_text() + formatted("event {} sealed {} tokens", event, sealed);
  for (const int slot : tokens) text += formatted(" {}", slot);
  for (const std::vector<int>& key : keys) {
    text += "\nkey";
    for (const int slot : key) text += formatted(" {}", slot);
  }
  return text;
}

std::string Shape::index_text() const { return rows_text() + formatted("\nlatest {} by {}", latest_wins, version); }

}  // namespace gateline::records
