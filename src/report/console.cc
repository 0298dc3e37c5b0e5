#include "report/console.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/format.h"
#include "base/text.h"
#include "report/digest.h"

namespace gateline::report {
namespace {

std::size_t line_width() {
  constexpr std::size_t kNarrowest = 60, kWidest = 100;
  return std::clamp(terminal_width().value_or(kWidest), kNarrowest, kWidest);
}

Ink ink_of(Tier tier) { return std::array{Ink::red, Ink::yellow, Ink::blue}[std::to_underlying(tier)]; }

Cell number(std::uint64_t count, Ink ink) { return {grouped(count), count == 0 ? Ink::dim : ink}; }

/// The end of a text, so that a cell far along its row stays in view.
std::string printable_tail(std::string_view bytes, std::size_t width) {
  const std::string whole = printable(bytes, bytes.size());
  std::string_view tail = whole;
  while (width_of(tail) > width) next_character(tail);
  return tail.size() == whole.size() ? whole : formatted("…{}", tail);
}

std::string excerpt(const Sample& sample, Ink ink, Pen pen) {
  const MarkedRow row = mark_cell(sample);
  const std::string line = formatted("  {} | ", sample.line);
  if (!row.marked) return formatted("{}{}\n", pen(Ink::dim, line), printable(row.before, line_width() - line.size()));
  const std::string before = printable_tail(row.before, 45);
  const std::string cell = printable(row.cell, 40);
  const std::size_t used = std::min(line_width(), line.size() + width_of(before) + width_of(cell));
  const std::string marker =
      formatted("{:^>{}} {}", '^', std::max<std::size_t>(1, width_of(cell)), printable(sample.field));
  return formatted("{}{}{}{}\n{}{}{}\n", pen(Ink::dim, line), before, pen(ink, cell),
                   printable(row.after, line_width() - used), pen(Ink::dim, formatted("{:>{}}", "| ", line.size())),
                   std::string(width_of(before), ' '), pen(ink, marker));
}

std::string in_full(const Entry& entry, Pen pen) {
  const Rule& rule = *entry.rule;
  const Sample none;
  const Sample& sample = entry.findings.empty() ? none : *entry.findings.front().sample;
  std::string text = formatted("{} {} {}\n", pen(ink_of(entry.tier), name_of(entry.tier)), pen(Ink::bold, rule.code),
                               pen(Ink::dim, formatted("({})", counted(entry.total, "finding"))));
  text += wrapped("  ", printable(message_of(rule, sample)));
  if (!sample.file.empty()) {
    const bool name_field = !sample.field.empty() && !mark_cell(sample).marked;
    text += formatted("  {} {}{}\n", pen(Ink::dim, "-->"), printable(location_of(sample)),
                      name_field ? ", " + printable(sample.field) : "");
  }
  if (!sample.row.empty()) text += excerpt(sample, ink_of(entry.tier), pen);
  text += wrapped("  with: ", printable(details_text(rule, sample)));
  return text + wrapped("  fix:  ", rule.fix);
}

Line in_brief(const Entry& entry) {
  constexpr std::size_t kLongestRemark = 60;
  std::string remark;
  if (!entry.findings.empty()) remark = printable_tail(location_of(*entry.findings.front().sample), kLongestRemark);
  if (entry.waiver) remark = printable("waived: " + *entry.waiver, kLongestRemark);
  return {{std::string{name_of(entry.tier)}, ink_of(entry.tier)},
          {std::string{entry.rule->code}},
          {ascii_lower(name_of(entry.rule->severity)), Ink::dim},
          {grouped(entry.total)},
          {remark, Ink::dim}};
}

Line tally_line(std::string_view name, const Tally& tally) {
  return {{printable(name)},
          number(tally.total, Ink::plain),
          number(tally.valid, Ink::plain),
          number(tally.quarantined, Ink::yellow),
          number(tally.duplicate, Ink::yellow),
          number(tally.cells, Ink::yellow)};
}

}  // namespace

std::string Pen::operator()(Ink ink, std::string_view text) const {
  if (!colour || ink == Ink::plain || text.empty()) return std::string{text};
  return formatted("\x1b[{}m{}\x1b[0m", static_cast<int>(ink), text);
}

std::optional<std::size_t> terminal_width() {
  static const auto width = []() -> std::optional<std::size_t> {
    winsize size{};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0) return std::nullopt;
    return size.ws_col;
  }();
  return width;
}

std::size_t width_of(std::string_view text) {
  // std::format knows them from Unicode's tables.
  const std::size_t room = 2 * text.size() + 1;
  return room + text.size() - std::formatted_size("{:{}}", text, room);
}

std::string wrapped(std::string_view lead, std::string_view text) {
  if (text.empty()) return "";
  std::string lines{lead};
  std::size_t used = lead.size();
  bool first = true;
  for (const std::string_view word : split(text, ' ')) {
    if (!std::exchange(first, false)) {
      const bool fits = used + 1 + width_of(word) <= line_width();
      lines += fits ? " " : '\n' + std::string(lead.size(), ' ');
      used = fits ? used + 1 : lead.size();
    }
    lines += word;
    used += width_of(word);
  }
  return lines + '\n';
}

std::string aligned(std::span<const Line> lines, std::string_view sides, Pen pen) {
  std::vector<std::size_t> widths(sides.size());
  for (const Line& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at) widths[at] = std::max(widths[at], width_of(line[at].text));
  }
  std::string text;
  for (const Line& line : lines) {
    for (std::size_t at = 0; at < line.size(); ++at) {
      const std::string gap(widths[at] - width_of(line[at].text), ' ');
      const std::string cell = pen(line[at].ink, line[at].text);
      text += formatted("  {}{}", sides[at] == '<' ? cell : gap, sides[at] == '<' ? gap : cell);
    }
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string matrix_text(std::span<const Notice> notices, Pen pen) {
  std::vector<Line> lines{{{"Findings", Ink::bold}}};
  for (const Domain domain : kDomains) lines[0].push_back({std::string{name_of(domain)}, Ink::bold});
  for (const Tier tier : kTiers) {
    Line& line = lines.emplace_back(Line{{formatted("{} {}", name_of(tier), effect_of(tier))}});
    for (const Domain domain : kDomains) line.push_back(number(count_findings(notices, tier, domain), ink_of(tier)));
  }
  return aligned(lines, "<>>>>", pen);
}

std::string tallies_text(std::span<const NamedTally> tables, Pen pen) {
  if (tables.empty()) return "";
  std::vector<Line> lines(1);
  for (const char* heading : {"Rows", "total", "valid", "quarantined", "duplicate", "cells set aside"}) {
    lines[0].push_back({heading, Ink::bold});
  }
  Tally sum;
  for (const auto& [name, tally] : tables) {
    sum += tally;
    if (tables.size() == 1 || tally.valid != tally.total || tally.cells != 0) lines.push_back(tally_line(name, tally));
  }
  if (tables.size() > 1) lines.push_back(tally_line(formatted("all {} tables", tables.size()), sum));
  return aligned(lines, "<>>>>>", pen);
}

std::string findings_text(std::span<const Notice> notices, Pen pen) {
  constexpr std::size_t kMostInFull = 3;
  const std::vector<Entry> entries = worst_first(notices);
  std::vector<std::string> blocks;
  std::vector<Line> rest;
  for (const Entry& entry : entries) {
    // Advice is spelt out only if there is nothing worse to attend to.
    const bool matters = entry.tier != Tier::p2 || (blocks.empty() && !entry.waiver);
    if (matters && blocks.size() < kMostInFull) {
      blocks.push_back(in_full(entry, pen));
    } else {
      rest.push_back(in_brief(entry));
    }
  }
  if (!rest.empty()) {
    blocks.push_back(formatted("{} {}\n{}", pen(Ink::bold, "Also found"),
                               pen(Ink::dim, "(`gateline explain CODE` says more)"), aligned(rest, "<<<><", pen)));
  }
  return join(blocks, "\n");
}

std::string not_run_text(std::span<const NotRun> not_run, Pen pen) {
  constexpr std::size_t kMostNamed = 6;
  std::string text;
  for (auto& [reason, codes] : by_reason(not_run)) {
    const std::size_t unnamed = codes.size() - std::min(codes.size(), kMostNamed);
    codes.resize(codes.size() - unnamed);
    text += wrapped("  ", printable(reason) + ':');
    text += wrapped("    ", join(codes, ", ") + (unnamed == 0 ? "" : formatted(" and {} more", unnamed)));
  }
  return text.empty() ? "" : formatted("{}\n{}", pen(Ink::bold, "Not checked"), text);
}

}  // namespace gateline::report
