#include "report/sarif.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "base/version.h"
#include "report/digest.h"
#include "report/lines.h"
#include "report/verdict.h"

namespace gateline::report {
namespace {

/// Braces in a message would be read as placeholders, and brackets as links.
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '{' || c == '}') escaped += c;
    if (c == '[' || c == ']') escaped += '\\';
    escaped += c;
  }
  return {{"text", escaped}};
}

/// A breach of the spec is an error only if it blocks the feed, so that CI fails as `validate` does.
std::string_view level_of(Tier tier) { return std::array{"error", "warning", "note"}[std::to_underlying(tier)]; }

Json descriptor(const Entry& entry) {
  const Rule& rule = *entry.rule;
  return {{"id", rule.code},
          {"shortDescription", message(rule.summary)},
          {"help", message(rule.fix)},
          {"defaultConfiguration", {{"level", level_of(entry.tier)}}},
          {"properties",
           {{"tags", Json::array({name_of(rule.domain)})},
            {"canonicalSeverity", name_of(rule.severity)},
            {"totalFindings", entry.total}}}};
}

/// A file in a zip is placed as if the zip were a folder.
Json location(const std::string& input, const Sample& sample) {
  std::filesystem::path path{input};
  if (!sample.file.empty()) path += '/' + sample.file;
  path = path.lexically_normal();
  // Code scanning matches relative paths to the files of a repository.
  const std::string uri =
      input.contains("://") ? input : (path.is_absolute() ? "file://" : "") + percent_encoded(path.string(), "/");
  Json physical{{"artifactLocation", {{"uri", uri}}}};
  if (sample.line != 0) physical["region"] = {{"startLine", sample.line}};
  if (sample.line != 0 && !sample.row.empty()) physical["region"]["snippet"] = {{"text", sample.row}};
  return {{"physicalLocation", std::move(physical)}};
}

Json result(const std::string& input, std::size_t rule_index, const Notice& notice, const Sample& sample) {
  const Rule& rule = *notice.rule;
  std::string text{message_of(rule, sample)};
  if (!sample.field.empty()) text += formatted(" {} is \"{}\".", sample.field, sample.value);
  if (const std::string details = details_text(rule, sample); !details.empty()) text += formatted(" ({})", details);
  Json found{{"ruleId", rule.code},
             {"ruleIndex", rule_index},
             {"level", level_of(notice.tier)},
             {"message", message(text)},
             {"locations", Json::array({location(input, sample)})},
             {"properties", {{"tier", name_of(notice.tier)}, {"sample", sample_json(rule, sample)}}}};
  if (notice.waiver) found["suppressions"].push_back({{"kind", "external"}, {"justification", *notice.waiver}});
  return found;
}

Json invocation(const gtfs::Judgement& judgement) {
  Json invoked{{"executionSuccessful", !judgement.unreadable}};
  for (const auto& [reason, codes] : by_reason(judgement.not_run)) {
    invoked["toolExecutionNotifications"].push_back(
        {{"level", "note"}, {"message", message(formatted("Not checked ({}): {}.", reason, join(codes, ", ")))}});
  }
  return invoked;
}

}  // namespace

std::string report_sarif(const gtfs::Judgement& judgement, const Run& run) {
  Json rules = Json::array();
  Json results = Json::array();
  for (const Entry& entry : by_code(judgement.notices)) {
    for (const auto& [notice, sample] : entry.findings)
      results.push_back(result(run.input, rules.size(), *notice, *sample));
    rules.push_back(descriptor(entry));
  }
  Json document{{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}};
  Json& only = document["runs"][0];
  only["tool"]["driver"] = {{"name", "gateline"}, {"version", kVersion}, {"rules", std::move(rules)}};
  only["invocations"].push_back(invocation(judgement));
  only["results"] = std::move(results);
  only["properties"] = {{"verdict", verdict_of(judgement).code}, {"dateForValidation", run.date.iso()}};
  return json_text(document, run.pretty);
}

}  // namespace gateline::report
