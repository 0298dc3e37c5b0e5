#include "report/lines.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "report/digest.h"

namespace gateline::report {
namespace {

struct ToJson {
  Json operator()(std::monostate /*none*/) const { return nullptr; }
  Json operator()(LatLon place) const { return Json::array({place.lat, place.lon}); }
  Json operator()(const auto& other) const { return other; }
};

Json or_null(const std::string& text) { return text.empty() ? Json{} : Json(text); }
Json line_of(const Sample& sample) { return sample.line == 0 ? Json{} : Json(sample.line); }

/// A blank cell is "", and no cell at all is null.
Json cell_of(const Sample& sample) { return sample.field.empty() ? Json{} : Json(sample.value); }

}  // namespace

Json sample_json(const Rule& rule, const Sample& sample) {
  const std::vector<std::string_view> names = split(rule.sample_fields, ',');
  Json object = Json::object();
  for (std::size_t at = 0; at < std::min(names.size(), sample.values.size()); ++at) {
    if (Json value = std::visit(ToJson{}, sample.values[at]); !value.is_null()) object[names[at]] = std::move(value);
  }
  return object;
}

std::string findings_ndjson(std::span<const Notice> notices) {
  std::string text;
  for (const Notice& notice : notices) {
    const Rule& rule = *notice.rule;
    for (const Sample& sample : notice.samples) {
      text += json_text(Json{{"rule_id", rule.code},
                             {"severity_tier", name_of(notice.tier)},
                             {"severity", name_of(rule.severity)},
                             {"domain", name_of(rule.domain)},
                             {"file", or_null(sample.file)},
                             {"row_index", line_of(sample)},
                             {"field", or_null(sample.field)},
                             {"raw_value", cell_of(sample)},
                             {"message", message_of(rule, sample)},
                             {"fix", rule.fix},
                             {"waiver", or_null(notice.waiver.value_or(""))},
                             {"total", notice.total},
                             {"sample", sample_json(rule, sample)}});
    }
  }
  return text;
}

std::string log_lines(std::span<const Notice> notices, std::string_view feed_id, Instant when) {
  const std::string timestamp = when.iso();
  const auto line = [&](const Rule& rule, Tier tier, const Sample& sample) {
    return Json{{"timestamp", timestamp},
                {"level", std::array{"error", "warning", "info"}[std::to_underlying(tier)]},
                {"feed_id", feed_id},
                {"domain", name_of(rule.domain)},
                {"severity_tier", name_of(tier)},
                {"rule_id", rule.code},
                {"file", or_null(sample.file)},
                {"row_index", line_of(sample)},
                {"raw_value", sample.field.empty() ? or_null(std::string{mark_cell(sample).before}) : cell_of(sample)},
                {"message", message_of(rule, sample)}};
  };
  std::string text;
  for (const Entry& entry : by_code(notices)) {
    for (const auto& [notice, sample] : entry.findings) text += json_text(line(*entry.rule, notice->tier, *sample));
    if (entry.total == entry.findings.size()) continue;
    Json last =
        line(*entry.rule, entry.tier,
             {.note = formatted("{} findings in all, of which {} are logged.", entry.total, entry.findings.size())});
    last["count"] = entry.total;
    text += json_text(last);
  }
  return text;
}

std::string log_failure(std::string_view message, std::string_view feed_id, Instant when) {
  Json line{{"timestamp", when.iso()}, {"level", "error"}, {"feed_id", feed_id}};
  for (const char* key : {"domain", "severity_tier", "rule_id", "file", "row_index", "raw_value"}) line[key] = nullptr;
  line["message"] = message;
  return json_text(line);
}

std::string samples_json(const Notice& notice) {
  Json samples = Json::array();
  for (const Sample& sample : notice.samples) samples.push_back(sample_json(*notice.rule, sample));
  return std::string{trim(json_text(samples))};
}

}  // namespace gateline::report
