#include "report/canonical.h"

#include <chrono>
#include <ctime>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "base/version.h"
#include "gtfs/registry.h"
#include "report/digest.h"
#include "report/lines.h"
#include "report/uri.h"
#include "report/verdict.h"

namespace gateline::report {
namespace {

/// This machine's time with its offset, in whole seconds. The C library has the zone without loading all others.
std::string local_time(Instant instant) {
  const std::time_t seconds = instant.seconds();
  std::tm local{};
  localtime_r(&seconds, &local);
  const std::chrono::seconds offset{local.tm_gmtoff};
  const std::string clock = formatted("{:%FT%T}", std::chrono::sys_seconds{std::chrono::seconds{seconds}} + offset);
  if (local.tm_gmtoff == 0) return clock + 'Z';
  return formatted("{}{}{:%R}", clock, local.tm_gmtoff < 0 ? '-' : '+', std::chrono::abs(offset));
}

Json feed_info(const gtfs::Overview& overview) {
  const gtfs::Overview::Publisher& publisher = overview.publisher;
  Json info{{"publisherName", publisher.name}, {"publisherUrl", publisher.url}, {"feedLanguage", publisher.language}};
  if (publisher.start_date) info["feedStartDate"] = *publisher.start_date;
  if (publisher.end_date) info["feedEndDate"] = *publisher.end_date;
  info["feedEmail"] = publisher.email;
  info["feedServiceWindowStart"] = overview.service_window ? overview.service_window->first.iso() : "";
  info["feedServiceWindowEnd"] = overview.service_window ? overview.service_window->second.iso() : "";
  return info;
}

void add_feed(Json& summary, const gtfs::Judgement& judgement, const Run& run) {
  const gtfs::Overview& overview = judgement.overview;
  summary["feedInfo"] = feed_info(overview);
  summary["agencies"] = Json::array();
  for (const auto& [name, url, phone, email, timezone] : overview.agencies) {
    summary["agencies"].push_back(
        {{"name", name}, {"url", url}, {"phone", phone}, {"email", email}, {"timezone", timezone}});
  }
  summary["files"] = judgement.files;
  summary["validationTimeSeconds"] = run.seconds;
  summary["memoryUsageRecords"] = Json::array();
  const gtfs::Overview::Counts& counts = overview.counts;
  summary["counts"] = {{"Shapes", counts.shapes}, {"Stops", counts.stops},       {"Routes", counts.routes},
                       {"Trips", counts.trips},   {"Agencies", counts.agencies}, {"Blocks", counts.blocks}};
  summary["gtfsFeatures"] = overview.features;
}

Json summary_of(const gtfs::Judgement& judgement, const Run& run) {
  Json summary{{"validatorVersion", formatted("gateline {}", kVersion)},
               {"validatedAt", local_time(run.started)},
               {"gtfsInput", file_uri(run.input)},
               {"threads", run.threads}};
  if (run.files) {
    summary["outputDirectory"] = run.files->folder;
    summary["systemErrorsReportName"] = run.files->system_errors;
    summary["validationReportName"] = run.files->json;
    summary["htmlReportName"] = run.files->html;
  }
  summary["countryCode"] = run.country.empty() ? "ZZ" : run.country;
  summary["dateForValidation"] = run.date.iso();
  if (!judgement.unreadable) add_feed(summary, judgement, run);
  return summary;
}

Json notice_of(const Entry& entry) {
  const Rule& rule = *entry.rule;
  Json samples = Json::array();
  for (const Entry::Finding& finding : entry.findings) samples.push_back(sample_json(rule, *finding.sample));
  Json notice{{"code", rule.code}, {"severity", name_of(rule.severity)}, {"totalNotices", entry.total}};
  notice["sampleNotices"] = std::move(samples);
  notice["tier"] = name_of(entry.tier);
  notice["domain"] = name_of(rule.domain);
  notice["ours"] = rule.origin == Origin::ours;
  notice["waived"] = entry.waiver.has_value();
  if (entry.waiver) notice["waiverReason"] = *entry.waiver;
  return notice;
}

Json tally_of(const Tally& tally) {
  Json reasons = Json::object();
  for (std::size_t reason = 0; reason < tally.reasons.size(); ++reason) {
    if (tally.reasons[reason] != 0) reasons[name_of(static_cast<Reason>(reason))] = tally.reasons[reason];
  }
  return {{"total", tally.total},         {"valid", tally.valid}, {"quarantined", tally.quarantined},
          {"duplicate", tally.duplicate}, {"cells", tally.cells}, {"reasonCodes", std::move(reasons)}};
}

}  // namespace

std::string report_json(const gtfs::Judgement& judgement, const Run& run) {
  Json report{{"summary", summary_of(judgement, run)},
              {"notices", Json::array()},
              {"verdict", verdict_of(judgement).code},
              {"matrix", Json::object()},
              {"tables", Json::object()},
              {"notRun", Json::array()}};
  for (const Entry& entry : by_code(judgement.notices)) report["notices"].push_back(notice_of(entry));
  for (const Tier tier : kTiers) {
    for (const Domain domain : kDomains) {
      report["matrix"][name_of(tier)][name_of(domain)] = count_findings(judgement.notices, tier, domain);
    }
  }
  for (const auto& [table, tally] : judgement.tables) report["tables"][table->name] = tally_of(tally);
  for (const auto& [rule, reason] : judgement.not_run)
    report["notRun"].push_back({{"code", rule->code}, {"reason", reason}});
  return json_text(report, run.pretty);
}

std::string system_errors_json(const gtfs::Judgement& judgement, const Run& run) {
  Json errors{{"notices", Json::array()}};
  if (judgement.unreadable) {
    const Json sample{{"exception", "java.io.IOException"}, {"message", *judgement.unreadable}};
    errors["notices"].push_back(
        {{"code", "i_o_error"}, {"severity", "ERROR"}, {"totalNotices", 1}, {"sampleNotices", Json::array({sample})}});
  }
  return json_text(errors, run.pretty);
}

std::string notice_schema_json(bool pretty) {
  Json schema = Json::object();
  for (const Rule* rule : gtfs::all_rules()) {
    Json properties = Json::object();
    for (const std::string_view name : split(rule->sample_fields, ',')) properties[name] = {{"fieldName", name}};
    schema[rule->code] = {{"code", rule->code},       {"severityLevel", name_of(rule->severity)},
                          {"type", "object"},         {"shortSummary", rule->summary},
                          {"description", rule->fix}, {"properties", std::move(properties)},
                          {"deprecated", false}};
  }
  return json_text(schema, pretty);
}

}  // namespace gateline::report
