#include "ops/catalog_query.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "lake/layout.h"
#include "ops/catalog_dialect.h"
#include "ops/catalog_duckdb.h"

namespace gateline::ops {
namespace {

std::size_t start_of_last(std::string_view statements) {
  // The first group is what may follow the last statement.
  static const RE2 token{R"((?s)(\s+|--[^\n]*|/\*.*?\*/|;)|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|\$\$.*?\$\$|\w+|.)",
                         RE2::Latin1};
  std::size_t start = 0, after_semicolon = 0;
  absl::string_view rest = statements;
  for (absl::string_view filler; RE2::Consume(&rest, token, &filler);) {
    if (filler == ";") after_semicolon = statements.size() - rest.size();
    if (filler.empty()) start = after_semicolon;
  }
  return start;
}

std::set<std::string> feeds_named_in(absl::string_view query) {
  static const RE2 comparison{R"re((?i)feed_id"?\s*=\s*'([^']*)')re", RE2::Latin1};
  std::set<std::string> feeds;
  for (std::string feed_id; RE2::FindAndConsume(&query, comparison, &feed_id);) feeds.insert(feed_id);
  return feeds;
}

}  // namespace

Result<std::string> duckdb_session_for(std::string_view query, Catalog catalog, lake::Store& store) {
  const std::string text = ascii_lower(query);
  const auto is_read = [&](const CatalogTable& table) { return table.is_versioned() && text.contains(table.name); };
  const std::set<std::string> feeds = feeds_named_in(query);
  std::optional<Catalog> focus;
  if (catalog.feed_id.empty() && feeds.size() == 1 && lake::check_feed_id(*feeds.begin()))
    focus = GL_TRY(catalog.only(store, *feeds.begin()));
  if (std::ranges::any_of(catalog.tables, is_read)) GL_TRY((focus ? *focus : catalog).pin_versions(store));
  return duckdb_session(catalog, focus ? &*focus : nullptr);
}

std::string duckdb_json_lines(std::string_view statements) {
  const std::size_t last = start_of_last(statements);
  return formatted(
      ".mode trash\n{}\n.mode list\n.headers off\n"
      "CREATE TEMP MACRO gateline_json(v) AS CASE\n"
      "  WHEN typeof(v) IN ('HUGEINT', 'UHUGEINT') THEN v::VARCHAR::JSON\n"
      "  WHEN typeof(v) LIKE 'DECIMAL%)' OR typeof(v) = 'TIMESTAMP WITH TIME ZONE' THEN to_json(v::VARCHAR)\n"
      "  WHEN typeof(v) IN ('FLOAT', 'DOUBLE') AND NOT isfinite(TRY_CAST(v AS DOUBLE)) THEN to_json(v::VARCHAR)\n"
      "  ELSE to_json(v) END;\n"
      "SELECT to_json(gateline_row)::VARCHAR\n"
      "FROM (SELECT gateline_json(COLUMNS(*)) AS '\\0' FROM query({})) AS gateline_row;\n",
      statements.substr(0, last), kDuckDb.literal(statements.substr(last)));
}

}  // namespace gateline::ops
