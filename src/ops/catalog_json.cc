#include "ops/catalog_json.h"

#include <re2/re2.h>

#include "base/format.h"
#include "ops/catalog_dialect.h"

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

}  // namespace

std::string duckdb_json_lines(std::string_view statements) {
  const std::size_t last = start_of_last(statements);
  return formatted(
      ".mode trash\n{}\n.mode list\n.headers off\n"
      "CREATE TEMP MACRO gateline_json(v) AS CASE\n"
      "  WHEN typeof(v) IN ('HUGEINT', 'UHUGEINT') THEN v::VARCHAR::JSON\n"
      "  WHEN typeof(v) LIKE 'DECIMAL%)' THEN to_json(v::VARCHAR)\n"
      "  WHEN typeof(v) IN ('FLOAT', 'DOUBLE') AND NOT isfinite(TRY_CAST(v AS DOUBLE)) THEN to_json(v::VARCHAR)\n"
      "  ELSE to_json(v) END;\n"
      "SELECT to_json(gateline_row)::VARCHAR\n"
      "FROM (SELECT gateline_json(COLUMNS(*)) AS '\\0' FROM query({})) AS gateline_row;\n",
      statements.substr(0, last), kDuckDb.literal(statements.substr(last)));
}

}  // namespace gateline::ops
