#include "ops/catalog_dialect.h"

#include <array>
#include <utility>

#include "base/format.h"

namespace gateline::ops {
namespace {

/// By lake::Type and then by Engine. A decimal's scale goes where {} is.
constexpr std::array<std::array<std::string_view, 4>, 10> kTypes{{
    {"VARCHAR", "STRING", "VARCHAR", "STRING"},
    {"BLOB", "BINARY", "VARBINARY", "BYTES"},
    {"BOOLEAN", "BOOLEAN", "BOOLEAN", "BOOL"},
    {"INTEGER", "INT", "INTEGER", "INT64"},
    {"BIGINT", "BIGINT", "BIGINT", "INT64"},
    {"DOUBLE", "DOUBLE", "DOUBLE", "FLOAT64"},
    {"DATE", "DATE", "DATE", "DATE"},
    {"TIMESTAMPTZ", "TIMESTAMP", "TIMESTAMP", "TIMESTAMP"},
    {"DECIMAL(18, {})", "DECIMAL(18, {})", "DECIMAL(18, {})", "NUMERIC"},
    {"MAP(VARCHAR, VARCHAR)", "MAP<STRING, STRING>", "MAP(VARCHAR, VARCHAR)",
     "STRUCT<key_value ARRAY<STRUCT<key STRING, value STRING>>>"},
}};
static_assert(kTypes.size() == std::to_underlying(lake::Type::text_map) + 1);

constexpr int kNumericScale = 9;

std::string doubling(std::string_view text, char quote) {
  std::string out{quote};
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

/// Spark would put a variable's value in place of ${NAME}, and a script is often cut at each semicolon.
std::string escaping(std::string_view text, char quote) {
  std::string out{quote};
  for (const char c : text) {
    if (c == quote || c == '\\') {
      out += {'\\', c};
    } else if (c == '$' || c == ';' || static_cast<unsigned char>(c) < ' ') {
      out += formatted("\\u{:04x}", static_cast<int>(c));
    } else {
      out += c;
    }
  }
  return out + quote;
}

template <class Spell>
std::string listed(std::span<const lake::ColumnSpec> columns, const Spell& spell) {
  std::string out;
  for (const lake::ColumnSpec& column : columns) out.append(out.empty() ? "" : ", ").append(spell(column));
  return out;
}

}  // namespace

std::string Dialect::name(std::string_view text) const {
  return engine == Engine::bigquery ? escaping(text, '`') : doubling(text, engine == Engine::spark ? '`' : '"');
}

std::string Dialect::literal(std::string_view text) const {
  return engine == Engine::spark || engine == Engine::bigquery ? escaping(text, '\'') : doubling(text, '\'');
}

std::string Dialect::type(const lake::ColumnSpec& column) const {
  if (engine == Engine::bigquery && column.type == lake::Type::decimal && column.scale > kNumericScale)
    return "BIGNUMERIC";
  return format_arguments(kTypes[std::to_underlying(column.type)][std::to_underlying(engine)],
                          std::make_format_args(column.scale));
}

std::string Dialect::names(std::span<const lake::ColumnSpec> columns) const {
  return listed(columns, [&](const auto& column) { return name(column.name); });
}

std::string Dialect::casts(std::span<const lake::ColumnSpec> columns, std::string_view value) const {
  return listed(columns, [&](const auto& column) {
    return formatted("CAST({} AS {}) AS {}", value, type(column), name(column.name));
  });
}

std::string committed_rows(std::string_view files, std::string_view feed_versions) {
  return formatted(
      "{} AS stored\n"
      "JOIN (SELECT DISTINCT feed_id, feed_date, version_id FROM {}) AS versions\n"
      "USING (feed_id, feed_date, version_id)",
      files, feed_versions);
}

}  // namespace gateline::ops
