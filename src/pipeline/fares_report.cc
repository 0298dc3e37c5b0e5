#include "pipeline/fares_report.h"

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "fares/tables.h"
#include "lake/spelling.h"
#include "report/console.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

using fares::ours;
using fares::theirs;
using lake::Cell;
using report::Json;

std::string share_text(std::uint64_t part, std::uint64_t whole) {
  // Rounded down, so that 100% means all.
  const std::uint64_t thousandths = whole == 0 ? 0 : part * 1000 / whole;
  return formatted("{}.{}%", thousandths / 10, thousandths % 10);
}

Json sources_of(const ReconciledLine& line) {
  Json sources = Json::array();
  for (const auto& [side, run_id, raw_path, sum] : line.sources) {
    sources.push_back({{"side", side == ours ? "ours" : "theirs"},
                       {"run_id", run_id},
                       {"raw_path", raw_path},
                       {"records", sum.records},
                       {"amount", money_text(sum.amount)}});
  }
  return sources;
}

/// In the order of fares::reconciliation_columns().
std::vector<Cell> cells_of(const Reconciled& result, const ReconciledLine& line, std::string_view sources) {
  const fares::Line& figures = line.figures;
  const auto money = [](fares::Money units) { return Cell{static_cast<std::int64_t>(units)}; };
  const auto quarantined = [&](fares::Side side) {
    return figures.is_unread[side] ? Cell{} : money(figures.quarantined[side].amount);
  };
  std::vector<Cell> cells{line.date,
                          lake::null_if_empty(line.currency),
                          fares::kBalances[std::to_underlying(line.balance)],
                          money(figures.sides[ours].amount),
                          money(figures.sides[theirs].amount),
                          money(figures.variance())};
  for (const fares::Money part : figures.causes) cells.push_back(money(part));
  cells.insert(cells.end(), {money(figures.unexplained), money(figures.refunds), quarantined(ours), quarantined(theirs),
                             figures.sides[ours].records, figures.sides[theirs].records,
                             figures.sides[ours].records - figures.unmatched, figures.open_items,
                             figures.quarantined[ours].records + figures.quarantined[theirs].records, sources,
                             result.settlements_id, result.run_id});
  return cells;
}

/// An amount is a string, so that it stays exact.
Json json_of(const Cell& cell, lake::Type type) {
  if (const auto* number = std::get_if<std::int64_t>(&cell.value))
    return type == lake::Type::decimal ? Json(money_text(*number)) : Json(*number);
  if (const auto* date = std::get_if<Date>(&cell.value)) return date->iso();
  const auto* text = std::get_if<std::string_view>(&cell.value);
  return text != nullptr ? Json(*text) : Json{};
}

std::string quarantined_text(const fares::Line& figures) {
  std::vector<std::string> parts;
  for (const fares::Side side : {ours, theirs}) {
    const fares::Sum& sum = figures.quarantined[side];
    const std::string records = counted(sum.records, side == ours ? "tap" : "settlement");
    if (sum.records > 0)
      parts.push_back(figures.is_unread[side] ? records + ", unread"
                                              : formatted("{} in {}", money_text(sum.amount), records));
  }
  return join(parts, "; ");
}

}  // namespace

std::string money_text(fares::Money units) {
  std::array<char, lake::kMostSpelt> digits;
  return {digits.data(), lake::spell_decimal(digits.data(), static_cast<std::int64_t>(units), fares::kScale, 2)};
}

std::string aligned_json(std::string_view taps_id, std::span<const fares::AlignedDay> days) {
  std::string text;
  for (const fares::AlignedDay& day : days) {
    Json line{{"feed_id", taps_id}, {"service_date", day.date.iso()}, {"taps", day.taps()}};
    for (std::size_t at = 0; at < fares::kMethods.size(); ++at) line[fares::kMethods[at]] = day.by_method[at];
    line["ambiguous"] = day.ambiguous;
    line["reasons"] = Json::object();
    for (std::size_t at = 0; at < fares::kLacks.size(); ++at) {
      if (day.by_lack[at] > 0) line["reasons"][fares::kLacks[at]] = day.by_lack[at];
    }
    line["neighbour"] = day.is_neighbour;
    text += report::json_text(line);
  }
  return text;
}

std::string aligned_summary(std::span<const fares::AlignedDay> days) {
  std::uint64_t taps = 0;
  std::uint64_t matched = 0;
  for (const fares::AlignedDay& day : days) {
    taps += day.taps();
    matched += day.with_trip();
  }
  if (taps == 0) return "no taps to align";
  const auto dates = std::ranges::count_if(days, [](const fares::AlignedDay& day) { return day.taps() > 0; });
  return formatted("{} aligned on {}, {} with a trip", counted(taps, "tap"), counted(dates, "day"),
                   share_text(matched, taps));
}

std::string aligned_text(std::string_view taps_id, std::span<const fares::AlignedDay> days) {
  std::vector<report::Line> rows{
      {{"service date"}, {"taps"}, {"realtime"}, {"schedule"}, {"stop"}, {"unmatched"}, {"ambiguous"}}};
  std::array<std::uint64_t, fares::kLacks.size()> lacks{};
  for (const fares::AlignedDay& day : days) {
    if (day.taps() == 0) continue;
    auto& row =
        rows.emplace_back(report::Line{{day.date.iso() + (day.is_neighbour ? " *" : "")}, {grouped(day.taps())}});
    for (const std::uint64_t count : day.by_method) row.push_back({grouped(count)});
    row.push_back({grouped(day.ambiguous)});
    std::ranges::transform(lacks, day.by_lack, lacks.begin(), std::plus{});
  }
  std::string text = formatted("{}: {}\n", taps_id, aligned_summary(days));
  if (rows.size() > 1) text += '\n' + report::aligned(rows, "<>>>>>>", {});
  if (std::ranges::contains(days, true, &fares::AlignedDay::is_neighbour))
    text += "  * Outside the period: only its taps near midnight were matched again, so that each is under one date.\n";
  std::vector<std::string> reasons;
  for (std::size_t at = 0; at < lacks.size(); ++at) {
    if (lacks[at] > 0) reasons.push_back(formatted("{} {}", grouped(lacks[at]), fares::kLacks[at]));
  }
  return reasons.empty() ? text : text + formatted("\nWithout a trip or a stop: {}\n", join(reasons, ", "));
}

void write_line(const Reconciled& result, const ReconciledLine& line, lake::RecordWriter& writer) {
  writer.add(cells_of(result, line, trim(report::json_text(sources_of(line)))));
}

std::string reconciled_json(const Reconciled& result) {
  std::string text;
  for (const ReconciledLine& line : result.lines) {
    const std::vector<Cell> cells = cells_of(result, line, "");
    Json object;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const lake::ColumnSpec& column = fares::reconciliation_columns()[at];
      object[column.name] = json_of(cells[at], column.type);
    }
    object["sources"] = sources_of(line);
    object["feed_id"] = result.taps_id;
    text += report::json_text(object);
  }
  return text;
}

std::string reconciled_summary(const Reconciled& result) {
  if (result.run_id.empty() && result.variances > 0)
    return formatted("nothing new; {} still with a variance", counted(result.variances, "line"));
  if (result.lines.empty()) return "no taps or settlements to reconcile";
  const auto waiting = std::ranges::count(result.lines, fares::Balance::in_transit, &ReconciledLine::balance);
  return formatted("{} against {}: {} balanced, {} in transit, {} with a variance",
                   counted(result.lines.size(), "line"), result.settlements_id,
                   grouped(result.lines.size() - waiting - result.variances), grouped(waiting),
                   grouped(result.variances));
}

std::string reconciled_text(const Reconciled& result) {
  std::vector<report::Line> rows(1);
  for (const char* name :
       {"business date", "currency", "status", "ours", "theirs", "variance", "open items", "in quarantine"})
    rows[0].push_back({name});
  std::uint64_t items = 0;
  bool is_unread = false;
  for (const auto& [date, currency, balance, figures, sources] : result.lines) {
    rows.push_back({{date.iso()},
                    {printable(currency, 12)},
                    {std::string{fares::kBalances[std::to_underlying(balance)]}},
                    {money_text(figures.sides[ours].amount)},
                    {money_text(figures.sides[theirs].amount)},
                    {money_text(figures.variance())},
                    {grouped(figures.open_items)},
                    {quarantined_text(figures)}});
    items += figures.open_items;
    is_unread |= figures.is_unread[ours] || figures.is_unread[theirs];
  }
  std::string text = formatted("{}: {}\n", result.taps_id, reconciled_summary(result));
  if (rows.size() > 1) text += '\n' + report::aligned(rows, "<<<>>>>>", {});
  if (!result.first_items.empty()) text += '\n';
  for (const std::string& item : result.first_items) text += item;
  if (items > result.first_items.size())
    text += formatted("\n{} in all; --open-items FILE lists them.\n", counted(items, "open item"));
  if (is_unread)
    text += "\nThe amounts in quarantine cannot be read without the feed's key, its contract and the archived input.\n";
  return text;
}

void write_item(const OpenItem& item, lake::RecordWriter& writer) {
  using Half = std::optional<OpenItem::Half>;
  const auto amount = [](const Half& half) { return half ? Cell{half->amount} : Cell{}; };
  const auto path = [](const Half& half) { return half ? lake::null_if_empty(half->raw_path) : Cell{}; };
  const auto line = [](const Half& half) { return half && half->line != 0 ? Cell{half->line} : Cell{}; };
  writer.add({item.date, lake::null_if_empty(item.currency), fares::kCauses[std::to_underlying(item.cause)],
              lake::null_if_empty(item.transaction_id), amount(item.ours), amount(item.theirs), item.variance,
              item.other_date, path(item.ours), line(item.ours), path(item.theirs), line(item.theirs),
              lake::null_if_empty(item.quarantine_entry_id)});
}

std::string item_text(const OpenItem& item) {
  const auto amount = [](const std::optional<OpenItem::Half>& half) {
    return half ? money_text(half->amount) : "none";
  };
  std::string text =
      formatted("  {}  {:<19}  {}: ours {}, theirs {}", item.date.iso(), fares::kCauses[std::to_underlying(item.cause)],
                item.transaction_id.empty() ? "the day's total" : printable(item.transaction_id, 40), amount(item.ours),
                amount(item.theirs));
  if (item.other_date) text += ", the other on " + item.other_date->iso();
  if (!item.quarantine_entry_id.empty()) text += formatted(", in quarantine as {}", item.quarantine_entry_id);
  return text + '\n';
}

}  // namespace gateline::pipeline
