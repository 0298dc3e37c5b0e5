#include "report/html.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "report/digest.h"
#include "report/drawings.h"
#include "report/page.h"
#include "report/verdict.h"

namespace gateline::report {
namespace {

using nlohmann::json;

constexpr std::string_view kTemplate =
#include "report/feed.html.inc"
    ;

json named(std::string_view name, std::string_view value) { return {{"name", name}, {"value", printable(value)}}; }

json sample_data(const Rule& rule, const Sample& sample) {
  json row;
  if (const auto [before, cell, after, marked] = mark_cell(sample); !sample.row.empty()) {
    const auto whole = [](std::string_view text) { return printable(text, text.size()); };
    row = {{"before", whole(before)}, {"cell", whole(cell)}, {"after", whole(after)}, {"marked", marked}};
  }
  json details = json::array();
  for (const Detail& detail : details_of(rule, sample)) details.push_back(named(detail.name, detail.value));
  return {{"location", printable(location_of(sample), 60)},
          {"field", printable(sample.field, 60)},
          {"row", std::move(row)},
          {"note", printable(sample.note)},
          {"details", std::move(details)}};
}

/// Less the backticks that mark code on a terminal.
std::string prose(std::string_view text) {
  std::string plain{text};
  std::erase(plain, '`');
  return plain;
}

/// The first example of each of the few gravest things that block the feed.
json causes_data(std::span<const Entry> entries) {
  constexpr std::size_t kMostCauses = 3;
  json causes = json::array();
  for (const Entry& entry : entries | std::views::take(kMostCauses)) {
    if (entry.tier != Tier::p0 || entry.findings.empty()) continue;
    const Sample& sample = *entry.findings.front().sample;
    causes.push_back({{"anchor", anchor_of(entry)},
                      {"code", entry.rule->code},
                      {"location", printable(location_of(sample), 60)},
                      {"message", printable(message_of(*entry.rule, sample))}});
  }
  return causes;
}

/// The first part of an entry's samples is in view, and the second is folded away.
json entry_data(const Entry& entry) {
  constexpr std::size_t kMostShown = 50;
  const std::size_t in_view = entry.tier == Tier::p2 ? 3 : 5;
  const Rule& rule = *entry.rule;
  json parts = json::array();
  std::size_t shown = 0;
  for (const auto& [notice, sample] : entry.findings | std::views::take(kMostShown)) {
    parts[shown++ < in_view ? 0 : 1].push_back(sample_data(rule, *sample));
  }
  return {{"anchor", anchor_of(entry)},
          {"code", rule.code},
          {"words", split(rule.code, '_')},
          {"tier", name_of(entry.tier)},
          {"domain", name_of(rule.domain)},
          {"severity", ascii_lower(name_of(rule.severity))},
          {"summary", prose(rule.summary)},
          {"fix", prose(rule.fix)},
          {"waived", entry.waiver.has_value()},
          {"waiver", printable(entry.waiver.value_or(""))},
          {"total", entry.total},
          {"unshown", entry.total - shown},
          {"parts", std::move(parts)}};
}

/// The distinct values of a field of the agencies, as many as fit in a few lines.
std::string listed(const gtfs::Overview& overview, std::string gtfs::Overview::Agency::* field) {
  constexpr std::size_t kMostListed = 6;
  std::vector<std::string> values;
  for (const gtfs::Overview::Agency& agency : overview.agencies) {
    if ((agency.*field).empty() || std::ranges::contains(values, agency.*field)) continue;
    if (values.size() == kMostListed) return join(values, ", ") + " and others";
    values.push_back(agency.*field);
  }
  return join(values, ", ");
}

json facts_data(const gtfs::Overview& overview) {
  using Agency = gtfs::Overview::Agency;
  json facts = json::array();
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) facts.push_back(named(name, value));
  };
  const std::size_t agencies = overview.agencies.size();
  add(agencies > 1 ? grouped(agencies) + " agencies" : "Agency", listed(overview, &Agency::name));
  if (agencies == 1) add("Website", overview.agencies.front().url);
  add("Time zone", listed(overview, &Agency::timezone));
  if (const auto& window = overview.service_window) add("Service", window->first.iso() + " to " + window->second.iso());
  const gtfs::Overview::Publisher& publisher = overview.publisher;
  const std::string start = publisher.start_date.value_or("");
  const std::string end = publisher.end_date.value_or("");
  if (!start.empty() && !end.empty()) add("Declared valid", formatted("{} to {}", start, end));
  add("Publisher", publisher.name);
  add("Contact", publisher.email);
  add("Version", publisher.version);
  return facts;
}

json figures_data(const gtfs::Overview::Counts& counts) {
  json figures = json::array();
  for (const auto& [name, count] : {std::pair{"route", counts.routes},
                                    {"stop", counts.stops},
                                    {"trip", counts.trips},
                                    {"shape", counts.shapes},
                                    {"block", counts.blocks}}) {
    figures.push_back({{"name", formatted("{}{}", name, count == 1 ? "" : "s")}, {"count", count}});
  }
  return figures;
}

json tally_data(std::string_view name, const Tally& tally) {
  return {{"name", name},
          {"total", tally.total},
          {"valid", tally.valid},
          {"lost", {tally.quarantined, tally.duplicate, tally.cells}}};
}

/// Without its folders, which are nothing to whoever is sent the page.
std::string bare_name(const std::string& input) {
  const std::filesystem::path path{input};
  return printable((path.has_filename() ? path : path.parent_path()).filename().string());
}

std::string name_of_feed(const gtfs::Overview& overview, const std::string& fallback) {
  const bool one_agency = overview.agencies.size() == 1;
  const std::string& name = one_agency ? overview.agencies.front().name : overview.publisher.name;
  return name.empty() ? fallback : printable(name, 100);
}

}  // namespace

std::string report_html(const gtfs::Judgement& judgement, const Run& run) {
  const gtfs::Overview& overview = judgement.overview;
  const std::vector<Entry> entries = worst_first(judgement.notices);
  const Verdict verdict = verdict_of(judgement);
  const std::string input = bare_name(run.input);
  const std::string name = name_of_feed(overview, input);
  json data{{"name", name},
            {"input", input},
            {"date", run.date.iso()},
            {"verdict", {{"code", verdict.code}, {"headline", verdict.headline}, {"grounds", verdict.grounds}}},
            {"causes", causes_data(entries)},
            {"matrix",
             matrix_data([&](Tier tier, Domain domain) { return count_findings(judgement.notices, tier, domain); })},
            {"figures", figures_data(overview.counts)},
            {"facts", facts_data(overview)},
            {"features", overview.features},
            {"map", map_data(overview.sketch, entries)},
            {"chart", chart_data(overview, run.date)},
            {"entries", json::array()},
            {"not_run", json::array()}};
  for (const Entry& entry : entries) data["entries"].push_back(entry_data(entry));
  for (const auto& [reason, codes] : by_reason(judgement.not_run)) {
    data["not_run"].push_back({{"reason", printable(reason)}, {"codes", join(codes, ", ")}});
  }
  for (const auto& [table, tally] : judgement.tables) data["tables"].push_back(tally_data(table->file, tally));
  data["tables"].push_back(tally_data("All files", judgement.sum()));
  return render_page(name + ": GTFS validation report", kTemplate, std::move(data));
}

}  // namespace gateline::report
