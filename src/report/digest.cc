#include "report/digest.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "gtfs/schema.h"

namespace gateline::report {
namespace {

/// Merges the notices that have the same key, keeping their order.
template <class KeyOf>
std::vector<Entry> merge(std::span<const Notice> notices, const KeyOf& key_of) {
  std::map<std::invoke_result_t<KeyOf, const Notice&>, Entry> merged;
  for (const Notice& notice : notices) {
    Entry& entry = merged.try_emplace(key_of(notice), notice.rule, notice.tier, notice.waiver).first->second;
    entry.tier = std::min(entry.tier, notice.tier);
    entry.total += notice.total;
    for (const Sample& sample : notice.samples) {
      if (entry.findings.size() < Notice::kMostSamples) entry.findings.push_back({&notice, &sample});
    }
  }
  std::vector<Entry> entries;
  entries.reserve(merged.size());
  for (auto& [key, entry] : merged) entries.push_back(std::move(entry));
  return entries;
}

/// The length of the CSV cell that a text starts with.
std::size_t cell_length(std::string_view text) {
  const bool opens_quoted = trim(text).starts_with('"');
  bool quoted = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"' && opens_quoted) quoted = !quoted;
    if (text[at] == ',' && !quoted) return at;
  }
  return text.size();
}

struct Speller {
  std::string operator()(std::monostate /*none*/) const { return ""; }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(LatLon place) const { return formatted("{:.6f}, {:.6f}", place.lat, place.lon); }
  /// Six decimals keep a coordinate whole, and drop the noise of a computed distance.
  std::string operator()(double number) const { return formatted("{}", std::round(number * 1e6) / 1e6); }
  std::string operator()(auto other) const { return formatted("{}", other); }
};

/// Roughly how much a finding sets aside, to put the costly ones first: nothing, a cell, a row or a trip.
int reach_of(const Entry& entry) {
  Loss loss = entry.rule->cost.loss;
  if (loss != Loss::by_field || entry.findings.empty()) return std::to_underlying(loss);
  const Table* table = entry.findings.front().notice->table;
  const int slot = table != nullptr ? table->slot(entry.findings.front().sample->field) : -1;
  loss = slot < 0 ? Loss::row : Cost::of(table->fields[slot].harm).loss;
  return std::to_underlying(loss == Loss::row && table == &gtfs::kStopTimes ? Loss::trip : loss);
}

}  // namespace

std::string_view effect_of(Tier tier) {
  return std::array{"blocking", "contained", "advisory"}[std::to_underlying(tier)];
}

std::uint64_t count_findings(std::span<const Notice> notices, Tier tier, std::optional<Domain> domain) {
  std::uint64_t count = 0;
  for (const Notice& notice : notices) {
    if (notice.tier == tier && (!domain || notice.rule->domain == domain)) count += notice.total;
  }
  return count;
}

std::vector<Entry> by_code(std::span<const Notice> notices) {
  return merge(notices, [](const Notice& notice) { return notice.rule->code; });
}

std::vector<Entry> worst_first(std::span<const Notice> notices) {
  auto entries = merge(notices, [](const Notice& notice) { return std::pair{notice.rule->code, notice.tier}; });
  std::ranges::stable_sort(entries, {}, [](const Entry& entry) {
    return std::tuple{entry.tier, entry.waiver.has_value(), entry.rule->severity, -reach_of(entry), ~entry.total};
  });
  return entries;
}

std::vector<Skipped> by_reason(std::span<const NotRun> not_run) {
  std::vector<Skipped> groups;
  for (const NotRun& skipped : not_run) {
    auto group = std::ranges::find(groups, skipped.reason, &Skipped::reason);
    if (group == groups.end()) group = groups.insert(group, {skipped.reason});
    group->codes.emplace_back(skipped.rule->code);
  }
  return groups;
}

MarkedRow mark_cell(const Sample& sample) {
  std::string_view row = sample.row;
  while (row.ends_with('\n') || row.ends_with('\r')) row.remove_suffix(1);
  if (!sample.column || row.empty()) return {row};
  std::size_t start = 0;
  for (int column = 0; column < *sample.column; ++column) {
    start += cell_length(row.substr(start)) + 1;
    if (start > row.size()) return {row};
  }
  const std::string_view cell = row.substr(start, cell_length(row.substr(start)));
  // A row with broken quoting, or one that is not CSV, may not divide where the reader divided it.
  const std::string_view value = std::string_view{sample.value}.substr(0, sample.value.find('"'));
  if (!cell.contains(value)) return {row};
  return {row.substr(0, start), cell, row.substr(start + cell.size()), true};
}

std::string location_of(const Sample& sample) {
  return sample.line == 0 ? sample.file : formatted("{}:{}", sample.file, sample.line);
}

std::vector<Detail> details_of(const Rule& rule, const Sample& sample) {
  const bool marked = mark_cell(sample).marked;
  const auto shown_already = [&](std::string_view name, std::string_view value) {
    if (name == "filename" || name == "childFilename") return value == sample.file;
    if (name == "csvRowNumber" || name == "newCsvRowNumber" || name == "line")
      return value == std::to_string(sample.line);
    if (name == "fieldName" || name == "childFieldName" || name == "columnName") return value == sample.field;
    if (name == "fieldValue") return marked && value == sample.value;
    return (name == "message" || name == "parentFilename" || name == "parentFieldName") &&
           ascii_lower(sample.note).contains(ascii_lower(value));
  };
  const std::vector<std::string_view> names = split(rule.sample_fields, ',');
  std::vector<Detail> details;
  for (std::size_t at = 0; at < std::min(names.size(), sample.values.size()); ++at) {
    std::string value = std::visit(Speller{}, sample.values[at]);
    if (!value.empty() && !shown_already(names[at], value)) details.push_back({names[at], std::move(value)});
  }
  return details;
}

std::string details_text(const Rule& rule, const Sample& sample) {
  std::vector<std::string> parts;
  for (const Detail& detail : details_of(rule, sample)) parts.push_back(formatted("{}: {}", detail.name, detail.value));
  return join(parts, ", ");
}

}  // namespace gateline::report
