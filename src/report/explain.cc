#include "report/explain.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "gtfs/schema.h"
#include "report/console.h"
#include "report/digest.h"
#include "report/json.h"

namespace gateline::report {
namespace {

/// A name for programs, and a phrase for people.
struct Wording {
  std::string_view name, phrase;
};

Wording wording_of(Loss loss) {
  return std::array<Wording, 5>{{{"nothing", "nothing"},
                                 {"cell", "the cell"},
                                 {"row", "the row"},
                                 {"trip", "the whole trip"},
                                 {"by_field", "the cell or the row, by field"}}}[std::to_underlying(loss)];
}

/// The kind of data that a rule is for.
std::string_view kind_of(const Rule& rule) {
  if (rule.code.starts_with("realtime_") || std::isupper(rule.code.front()) != 0) return "gtfs-rt";
  return rule.code.starts_with("record_") ? "records" : "gtfs";
}

Wording origin_of(const Rule& rule) {
  if (kind_of(rule) == "gtfs-rt" && rule.origin != Origin::ours)
    return {"realtime", "MobilityData's GTFS-Realtime validator"};
  return std::array<Wording, 3>{{{"canonical", "the canonical validator 8.0.1"},
                                 {"newer", "the canonical validator, after 8.0.1"},
                                 {"gateline", "gateline's own"}}}[std::to_underlying(rule.origin)];
}

bool by_field(const Rule& rule) { return rule.cost.loss == Loss::by_field; }
std::string_view tiers_of(const Rule& rule) { return by_field(rule) ? "P0/P1" : name_of(rule.cost.tier); }
std::string threshold_of(const Rule& rule) { return formatted("{} {}", rule.threshold, rule.threshold_unit); }

Json rule_json(const Rule& rule) {
  Json threshold;
  if (!rule.threshold_unit.empty()) threshold = {{"value", rule.threshold}, {"unit", rule.threshold_unit}};
  return {{"code", rule.code},
          {"applies_to", kind_of(rule)},
          {"tier", tiers_of(rule)},
          {"domain", name_of(rule.domain)},
          {"severity", name_of(rule.severity)},
          {"sets_aside", wording_of(rule.cost.loss).name},
          {"reason_code", rule.cost.loss == Loss::nothing ? Json{} : Json(name_of(rule.reason))},
          {"threshold", threshold},
          {"origin", origin_of(rule).name},
          {"depends_on_date", rule.is_dated},
          {"summary", rule.summary},
          {"fix", rule.fix},
          {"sample_fields", split(rule.sample_fields, ',')}};
}

/// Keeps a text from ending its table cell, or from being read as HTML.
std::string markdown_cell(std::string_view text) {
  std::string cell;
  for (const char c : text) {
    if (c == '|' || c == '<' || c == '*') cell += '\\';
    cell += c;
  }
  return cell;
}

std::string markdown_row(const Rule& rule) {
  std::string grade = ascii_lower(name_of(rule.severity));
  if (rule.origin != Origin::canonical) grade += rule.origin == Origin::ours ? ", ours" : ", newer";
  std::string finding = markdown_cell(rule.summary);
  if (!rule.threshold_unit.empty()) finding += formatted(" Threshold: {}.", markdown_cell(threshold_of(rule)));
  const std::string_view loss = by_field(rule) ? "by field" : wording_of(rule.cost.loss).name;
  return formatted("| `{}` | {} | {} | {} | {} | {} |\n", rule.code, tiers_of(rule), grade, loss, finding,
                   markdown_cell(rule.fix));
}

std::string fields_with(const Table& table, Harm harm) {
  std::vector<std::string> names;
  for (const Field& field : table.fields) {
    if (field.harm == harm) names.emplace_back(field.name);
  }
  return join(names, ", ");
}

constexpr std::string_view kPreface = R"(# Rules

`make docs` writes this page from the rule declarations. `gateline explain CODE` shows one rule, with the fields of its
samples in report.json.

The tables give each rule's usual [tier](gtfs.md#tiers) and loss; a few rules weigh the case. P0/P1 means that both follow
[the field](#fields). The severity is the canonical validator's.
Codes are those of its release 8.0.1, unless marked *newer* (from a later one) or *ours*. Those that start
with `record_` are for [telemetry and fare files](records.md).

A config can [change a rule](config.md#rules): its tier, its threshold, or a waiver.
)";

constexpr std::string_view kRealtimePreface = R"(
## Realtime

These are for [GTFS-Realtime](realtime.md). The numbered codes and their severities are those of MobilityData's
GTFS-Realtime validator. A row is an entity, or a whole snapshot.

| Code | Tier | Severity | Sets aside | Finding | Fix | Domain |
|---|---|---|---|---|---|---|
)";

constexpr std::string_view kFieldsPreface = R"(
## Fields

A bad value in a vital field is P0 and sets its row aside. One in the last column is P1 and sets its row aside. In any
other field it is P1, and only the cell is set aside. A row of trips.txt or stop_times.txt takes its whole trip along.

| File | Vital | Costs its row |
|---|---|---|
)";

}  // namespace

std::string explain_text(const Rule& rule) {
  const auto fact = [](std::string_view name, std::string_view text) {
    return wrapped(formatted("  {:15}", name), text);
  };
  const bool tunable = !rule.threshold_unit.empty();
  std::string text = formatted("{}\n\n{}{}\n", rule.code, wrapped("  ", rule.summary), wrapped("  Fix: ", rule.fix));
  text += fact("Tier", by_field(rule)
                           ? "P0 in a field that the timetable depends on, else P1 (docs/rules.md lists the fields)"
                           : formatted("{} ({})", name_of(rule.cost.tier), effect_of(rule.cost.tier)));
  text += fact("Domain", name_of(rule.domain));
  text += fact("Severity", name_of(rule.severity));
  text += fact("Sets aside", wording_of(rule.cost.loss).phrase);
  if (tunable) text += fact("Threshold", threshold_of(rule));
  if (rule.is_dated) text += fact("Depends on", "the date of validation");
  text += fact("Origin", origin_of(rule).phrase);
  const std::vector<std::string_view> fields = split(rule.sample_fields, ',');
  text += fact("Sample fields", join(std::vector<std::string>(fields.begin(), fields.end()), ", "));
  text += formatted(
      "\nTo change it, put any of these in the config (for one feed, under [feeds.ID.rules.CODE]):\n\n"
      "  [rules.{}]\n",
      rule.code);
  if (tunable) text += formatted("  threshold = {}\n", rule.threshold);
  return text + formatted("  tier = \"{}\"\n  waive = \"the reason\"\n", rule.cost.tier == Tier::p2 ? "P1" : "P2");
}

std::string explain_json(const Rule& rule) { return json_text(rule_json(rule)); }

std::string rules_text(std::span<const Rule* const> rules) {
  std::string text;
  for (const Rule* rule : rules) {
    const std::size_t stop = rule->summary.find(". ");
    text += formatted("{:5}  {:11}  {:48}  {}\n", tiers_of(*rule), name_of(rule->domain), rule->code,
                      rule->summary.substr(0, stop == std::string_view::npos ? stop : stop + 1));
  }
  return text;
}

std::string rules_json(std::span<const Rule* const> rules) {
  Json all = Json::array();
  for (const Rule* rule : rules) all.push_back(rule_json(*rule));
  return json_text(all);
}

std::string rules_markdown(std::span<const Rule* const> rules) {
  std::string text{kPreface};
  for (const Domain domain : kDomains) {
    std::string title{name_of(domain)};
    title[0] = static_cast<char>(std::toupper(title[0]));
    text += formatted("\n## {}\n\n| Code | Tier | Severity | Sets aside | Finding | Fix |\n|---|---|---|---|---|---|\n",
                      title);
    for (const Rule* rule : rules) {
      if (rule->domain == domain && kind_of(*rule) != "gtfs-rt") text += markdown_row(*rule);
    }
  }
  text += kRealtimePreface;
  for (const Rule* rule : rules) {
    if (kind_of(*rule) == "gtfs-rt") text += formatted("{} {} |\n", trim(markdown_row(*rule)), name_of(rule->domain));
  }
  text += kFieldsPreface;
  for (const Table* table : gtfs::kTables) {
    const std::string vital = fields_with(*table, Harm::vital);
    const std::string costly = fields_with(*table, Harm::row);
    if (!vital.empty() || !costly.empty()) text += formatted("| {} | {} | {} |\n", table->file, vital, costly);
  }
  return text;
}

}  // namespace gateline::report
