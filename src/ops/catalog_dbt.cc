#include "ops/catalog_dbt.h"

#include <array>
#include <filesystem>

#include "base/text.h"
#include "gtfs/registry.h"
#include "ops/catalog_dialect.h"
#include "ops/catalog_duckdb.h"

namespace gateline::ops {
namespace {

namespace fs = std::filesystem;

struct ProjectFile {
  std::string_view path, text;
};

constexpr auto kProject = std::to_array<ProjectFile>({
#include "warehouse.inc"
});

/// Marks the folder as gateline's, and names its lake.
constexpr const char* kMarker = "lake.txt";
/// Both are named alike, because DuckDB names a database as its file, and dbt's views refer to that name.
constexpr const char* kMarts = "warehouse.duckdb";
constexpr const char* kBuilt = "target/warehouse.duckdb";

/// A YAML string that is still `text` after dbt has rendered it as Jinja.
std::string yaml_text(std::string_view text) {
  std::string out = "\"";
  while (!text.empty()) {
    const std::string_view before = text;
    const std::int32_t c = next_character(text);
    if (c == '{') {
      out += "{{ '{' }}";
    } else if (c == '"' || c == '\\' || c == '\n') {
      out += {'\\', c == '\n' ? 'n' : before[0]};
    } else if ((c >= 0 && c < ' ') || (c >= 0x7F && c <= 0x9F) || c == 0x2028 || c == 0x2029) {
      out += formatted("\\u{:04x}", c);
    } else {
      out += before.substr(0, before.size() - text.size());
    }
  }
  return out + '"';
}

/// For Python's % operator, which dbt-duckdb is told to apply to a location.
std::string double_percents(std::string_view text) {
  std::string out;
  for (const char c : text) out.append(c == '%' ? 2 : 1, c);
  return out;
}

/// However its path is spelt.
bool is_lake_of(const Catalog& catalog, const std::string& location) {
  std::error_code ignored;
  return location == catalog.location || fs::equivalent(location, catalog.location, ignored);
}

std::string profile(const Catalog& catalog, const std::string& database) {
  const DuckDbAccess access{catalog.location};
  std::string text = formatted(
      "gateline:\n  target: duckdb\n  outputs:\n    duckdb:\n      type: duckdb\n      path: {}\n"
      "      extensions: [{}]\n      settings:\n",
      yaml_text(database), join(access.extensions, ", "));
  for (const auto& [name, value] : access.settings) text += formatted("        {}: {}\n", name, yaml_text(value));
  if (!access.secret.empty()) text += "      secrets:\n        -\n";
  for (const auto& [name, value] : access.secret) text += formatted("          {}: {}\n", name, yaml_text(value));
  return text;
}

}  // namespace

std::string dbt_sources(const Catalog& catalog, std::string_view schema) {
  std::vector<std::string> dated;
  for (const Rule* rule : gtfs::all_rules()) {
    if (rule->is_dated) dated.emplace_back(rule->code);
  }
  std::string text = formatted(
      "# Made by `gateline catalog --dialect dbt`.\nversion: 2\n\nsources:\n  - name: lake\n    schema: {}\n"
      "    config:\n      meta:\n        formatter: oldstyle\n"
      "        # The GTFS rules that are checked again when a feed is unchanged.\n        dated_rules: [{}]\n"
      "    tables:\n",
      yaml_text(schema), join(dated, ", "));
  for (const CatalogTable& table : catalog.tables) {
    text += formatted(
        "      - name: {}\n        description: The files under {}\n        config:\n          meta:\n"
        "            external_location: {}\n        columns:\n",
        yaml_text(table.name), table.root, yaml_text(double_percents('(' + duckdb_select(catalog, table) + ')')));
    for (const lake::ColumnSpec& column : table.all_columns())
      text += formatted("          - {{name: {}, data_type: \"{}\"}}\n", yaml_text(column.name), kDuckDb.type(column));
  }
  return text;
}

DbtFolder::DbtFolder(const std::string& path) {
  std::error_code ignored;
  path_ = fs::absolute(path, ignored) / "";
}

Result<File> DbtFolder::prepare(const Catalog& catalog, std::string_view schema) const {
  GL_TRY(make_folders(path_));
  File folder = GL_TRY(File::open(path_));
  GL_TRY(folder.lock());
  if (const Result<std::string> lake = read_file(path_ + kMarker); lake && !is_lake_of(catalog, *lake)) {
    return fail(Blame::usage, "{} holds the marts of the lake {}; name another --dir, or delete it", printable(path_),
                printable(*lake));
  } else if (std::error_code ignored; !lake && !fs::is_empty(path_, ignored)) {
    return fail(Blame::usage, "{} holds files that `gateline dbt` did not write; name a new or empty --dir",
                printable(path_));
  }

  const auto put = [&](std::string_view name, std::string_view text) -> Result<> {
    const fs::path file = fs::path{path_} / name;
    GL_TRY(make_folders(file.parent_path()));
    return write_file(file, text);
  };
  GL_TRY(put(kMarker, catalog.location));
  for (const auto& [name, text] : kProject) GL_TRY(put(name, text));
  GL_TRY(put("models/sources.yml", dbt_sources(catalog, schema)));
  GL_TRY(put("profiles.yml", profile(catalog, path_ + kBuilt)));
  GL_TRY(make_folders(fs::path{path_ + kBuilt}.parent_path()));
  return folder;
}

Result<> DbtFolder::publish() const {
  std::error_code error;
  if (!fs::exists(path_ + kBuilt, error)) return {};
  const std::string copy = path_ + kBuilt + ".copy";
  fs::copy_file(path_ + kBuilt, copy, fs::copy_options::overwrite_existing, error);
  if (!error) fs::rename(copy, path_ + kMarts, error);
  if (error) return fail(Blame::outside, "cannot write {}{}: {}", printable(path_), kMarts, error.message());
  return {};
}

std::string DbtFolder::attachment(const Catalog& catalog) const {
  std::error_code ignored;
  if (!fs::exists(path_ + kMarts, ignored) || !is_lake_of(catalog, read_file(path_ + kMarker).value_or(""))) return {};
  return formatted("ATTACH {} (READ_ONLY);\nSET search_path = 'memory.main,warehouse.main';\n",
                   kDuckDb.literal(path_ + kMarts));
}

}  // namespace gateline::ops
