#include "ops/export_locations.h"

#include <map>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "gtfs/json_outline.h"
#include "lake/json_rows.h"

namespace gateline::ops {
namespace {

/// By the feature's ID.
std::map<std::string, std::string, std::less<>> properties_in(std::string_view original) {
  std::map<std::string, std::string, std::less<>> properties;
  for (const std::string_view text : gtfs::outline(original).value_or(gtfs::JsonOutline{}).features) {
    const auto feature = nlohmann::json::parse(text, nullptr, false);
    const auto id = feature.find("id");
    const auto own = feature.find("properties");
    if (id != feature.end() && own != feature.end() && own->is_object())
      properties.emplace(trim(id->is_string() ? id->get<std::string>() : id->dump()), own->dump());
  }
  return properties;
}

}  // namespace

Result<std::string> spell_locations(const lake::StoredTimetable& timetable, std::string_view original) {
  const auto whole = properties_in(original);
  const std::vector<lake::ColumnSpec> columns{{"id"}, {"geometry"}, {"stop_name"}, {"stop_desc"}};
  std::vector<std::string> features;
  GL_TRY(timetable.each_row("locations", columns, [&](std::span<const lake::ColumnValues> values, std::size_t row) {
    std::vector<std::string> stored;
    for (std::size_t at = 2; at < columns.size(); ++at) {
      if (values[at].defined[row] != 0)
        stored.push_back(formatted(R"("{}":{})", columns[at].name, lake::json_string(values[at].texts[row])));
    }
    const auto found = whole.find(values[0].texts[row]);
    features.push_back(formatted(
        R"({{"type":"Feature","id":{},"properties":{},"geometry":{}}})", lake::json_string(values[0].texts[row]),
        found != whole.end() ? found->second : '{' + join(stored, ",") + '}', values[1].texts[row]));
  }));
  if (features.empty()) return "";
  return formatted("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}\n", join(features, ",\n"));
}

}  // namespace gateline::ops
