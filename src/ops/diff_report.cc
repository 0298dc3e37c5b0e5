#include <algorithm>

#include "base/text.h"
#include "lake/json_rows.h"
#include "ops/diff.h"

namespace gateline::ops {
namespace {

using lake::json_string;

constexpr std::size_t kWidth = 60;

/// The spellings of the items, with a separator between them.
template <class Items, class Spell>
std::string joined(const Items& items, std::string_view separator, const Spell& spell) {
  std::string text;
  for (const auto& item : items) text.append(text.empty() ? "" : separator).append(spell(item));
  return text;
}

template <class Items, class Spell>
std::string lines(const Items& items, std::size_t limit, const Spell& spell) {
  const std::size_t shown = limit == 0 ? items.size() : std::min(limit, items.size());
  std::string text;
  for (std::size_t at = 0; at < shown; ++at) text += "  " + spell(items[at]) + '\n';
  return shown < items.size() ? text + formatted("    and {} more\n", grouped(items.size() - shown)) : text;
}

std::string heading(std::string_view what, std::uint64_t before, std::uint64_t after,
                    std::initializer_list<std::pair<std::size_t, const char*>> counts) {
  std::vector<std::string> parts;
  for (const auto& [count, word] : counts) {
    if (count > 0) parts.push_back(formatted("{} {}", grouped(count), word));
  }
  if (parts.empty()) return formatted("{}: {}, no change\n", what, grouped(after));
  return formatted("{}: {} -> {}; {}\n", what, grouped(before), grouped(after), join(parts, ", "));
}

std::string field_text(const FieldChange& change) {
  if (change.before == change.after) return printable(change.field, kWidth) + " differ";
  const auto shown = [](const std::string& value) { return value.empty() ? "(blank)" : printable(value, kWidth); };
  return formatted("{} {} -> {}", printable(change.field, kWidth), shown(change.before), shown(change.after));
}

std::string rows_text(std::string_view what, const RowChanges& rows, std::size_t limit) {
  std::string text = heading(what, rows.before, rows.after,
                             {{rows.added.size(), "added"},
                              {rows.removed.size(), "removed"},
                              {rows.changed.size(), "changed"},
                              {rows.renamed.size(), "renamed"}});
  for (const auto& [mark, list] :
       {std::pair{'+', &rows.added}, {'-', &rows.removed}, {'~', &rows.changed}, {'=', &rows.renamed}}) {
    text += lines(*list, limit, [&](const RowChange& row) {
      std::string line = formatted("{} {}", mark, printable(row.id, kWidth));
      if (!row.name.empty()) line += formatted(" ({})", printable(row.name, kWidth));
      if (!row.old_id.empty()) line += ": was " + printable(row.old_id, kWidth);
      return row.fields.empty() ? line : line + ": " + joined(row.fields, "; ", field_text);
    });
  }
  return text;
}

/// Dates in a row that changed alike.
struct Period {
  DayChange first;
  Date last;
};

std::string days_text(const Diff& diff, std::size_t limit) {
  constexpr std::string_view kMarks = "+-~";
  std::array<std::vector<Period>, kMarks.size()> periods;
  std::array<std::size_t, kMarks.size()> counts{};
  for (const DayChange& day : diff.days) {
    std::size_t kind = 2;
    if (day.before == 0 || day.after == 0) kind = day.before == 0 ? 0 : 1;
    ++counts[kind];
    std::vector<Period>& list = periods[kind];
    const bool goes_on = !list.empty() && list.back().last + 1 == day.date &&
                         (kind < 2 || (list.back().first.before == day.before && list.back().first.after == day.after));
    (goes_on ? list.back() : list.emplace_back(day)).last = day.date;
  }
  std::string text = heading("service days", diff.days_before, diff.days_after,
                             {{counts[0], "added"}, {counts[1], "removed"}, {counts[2], "changed"}});
  for (std::size_t kind = 0; kind < kMarks.size(); ++kind) {
    text += lines(periods[kind], limit, [&](const Period& period) {
      const DayChange& day = period.first;
      return formatted("{} {}{}{}", kMarks[kind], day.date.iso(),
                       period.last > day.date ? " to " + period.last.iso() : "",
                       kind == 2 ? formatted(": {} -> {}", grouped(day.before), counted(day.after, "trip")) : "");
    });
  }
  return text;
}

std::string text_or_null(const std::string& text) { return text.empty() ? "null" : json_string(text); }

std::string row_json(const RowChange& row) {
  std::string json = R"({"id":)" + json_string(row.id) + R"(,"name":)" + text_or_null(row.name);
  if (!row.old_id.empty()) json += R"(,"old_id":)" + json_string(row.old_id);
  if (row.fields.empty()) return json + '}';
  return formatted(R"({},"fields":[{}]}})", json, joined(row.fields, ",", [](const FieldChange& change) {
                     return formatted(R"({{"field":{},"old":{},"new":{}}})", json_string(change.field),
                                      text_or_null(change.before), text_or_null(change.after));
                   }));
}

std::string rows_json(const RowChanges& rows) {
  return formatted(R"({{"old":{},"new":{},"added":[{}],"removed":[{}],"changed":[{}],"renamed":[{}]}})", rows.before,
                   rows.after, joined(rows.added, ",", row_json), joined(rows.removed, ",", row_json),
                   joined(rows.changed, ",", row_json), joined(rows.renamed, ",", row_json));
}

std::string version_json(const Timetable& timetable) {
  return formatted(R"({{"version_id":{},"feed_date":"{}"}})", json_string(timetable.version.id),
                   timetable.feed_date.iso());
}

}  // namespace

std::string Diff::text(std::size_t limit) const {
  std::string text = formatted("{}: {} -> {}\n", after.feed_id, before.label(), after.label());
  text += rows_text("routes", routes, limit) + rows_text("stops", stops, limit) + rows_text("trips", trips, limit);
  text += days_text(*this, limit);
  text += tables.empty() ? "other tables: no change\n" : formatted("other tables: {} changed\n", tables.size());
  text += lines(tables, 0, [](const TableChange& table) {
    return formatted("~ {}: {} -> {}", table.table, grouped(table.before), counted(table.after, "row"));
  });
  text += findings.empty() ? "findings: no change\n" : formatted("findings: {} changed\n", findings.size());
  return text + lines(findings, 0, [](const FindingChange& change) {
           return formatted("{} {}{}: {} -> {}", change.tier, change.rule,
                            change.table.empty() ? "" : " in " + change.table,
                            change.before.transform(grouped).value_or("not run"),
                            change.after.transform(grouped).value_or("not run"));
         });
}

std::string Diff::json() const {
  const auto day_json = [](const DayChange& day) {
    return formatted(R"({{"date":"{}","old":{},"new":{}}})", day.date.iso(), day.before, day.after);
  };
  const auto table_json = [](const TableChange& table) {
    return formatted(R"({{"table_name":"{}","old":{},"new":{}}})", table.table, table.before, table.after);
  };
  const auto finding_json = [](const FindingChange& change) {
    const auto number = [](std::optional<std::uint64_t> total) { return total ? std::to_string(*total) : "null"; };
    return formatted(R"({{"rule_id":{},"severity_tier":{},"table_name":{},"old":{},"new":{}}})",
                     json_string(change.rule), json_string(change.tier), text_or_null(change.table),
                     number(change.before), number(change.after));
  };
  return formatted(R"({{"feed_id":"{}","old":{},"new":{},"routes":{},"stops":{},"trips":{},)"
                   R"("service_days":{{"old":{},"new":{},"changed":[{}]}},"tables":[{}],"findings":[{}]}})"
                   "\n",
                   after.feed_id, version_json(before), version_json(after), rows_json(routes), rows_json(stops),
                   rows_json(trips), days_before, days_after, joined(days, ",", day_json),
                   joined(tables, ",", table_json), joined(findings, ",", finding_json));
}

}  // namespace gateline::ops
