#include "realtime/lists.h"

#include "lake/json_rows.h"

namespace gateline::realtime {
namespace {

void put_name(std::string& json, std::string_view name) {
  if (json.back() != '{') json += ',';
  json += lake::json_string(name);
  json += ':';
}

void put(std::string& json, std::string_view name, const Text& text) {
  if (!text) return;
  put_name(json, name);
  json += lake::json_string(*text);
}

void put(std::string& json, std::string_view name, std::optional<std::int64_t> number) {
  if (!number) return;
  put_name(json, name);
  json += std::to_string(*number);
}

void put_fields(std::string& json, const CarriageDetails& carriage) {
  put(json, "id", carriage.id);
  put(json, "label", carriage.label);
  put(json, "occupancy_status", carriage.occupancy_status);
  put(json, "occupancy_percentage", carriage.occupancy_percentage);
  put(json, "carriage_sequence", carriage.carriage_sequence);
}

void put_fields(std::string& json, const TimeRange& period) {
  if (period.start) put(json, "start", period.start->seconds);
  if (period.end) put(json, "end", period.end->seconds);
}

void put_fields(std::string& json, const Translation& translation) {
  put(json, "text", translation.text);
  put(json, "language", translation.language);
}

void put_fields(std::string& json, const LocalizedImage& image) {
  put(json, "url", image.url);
  put(json, "media_type", image.media_type);
  put(json, "language", image.language);
}

void put_list(std::string& json, const auto& items) {
  json += '[';
  for (const auto& item : items) {
    json += json.back() == '[' ? "{" : ",{";
    put_fields(json, item);
    json += '}';
  }
  json += ']';
}

Text list_json(const auto& items, Texts& texts) {
  if (items.empty()) return std::nullopt;
  put_list(texts.emplace_back(), items);
  return texts.back();
}

}  // namespace

Text carriages_json(std::span<const CarriageDetails> carriages, Texts& texts) { return list_json(carriages, texts); }

AlertLists alert_lists(const Alert& alert, Texts& texts) {
  AlertLists lists{.images = list_json(alert.images, texts)};
  for (std::size_t at = 0; at < alert.periods.size(); ++at) lists.periods[at] = list_json(alert.periods[at], texts);
  std::string json = "{";
  for (std::size_t at = 0; at < alert.texts.size(); ++at) {
    if (alert.texts[at].empty()) continue;
    put_name(json, Alert::kTexts[at]);
    put_list(json, alert.texts[at]);
  }
  if (json.size() > 1) lists.translations = texts.emplace_back(std::move(json += '}'));
  return lists;
}

}  // namespace gateline::realtime
