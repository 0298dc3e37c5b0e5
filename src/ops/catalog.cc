#include "ops/catalog.h"

#include <algorithm>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/text.h"
#include "lake/commit.h"
#include "lake/layout.h"
#include "lake/side_by_side.h"

namespace gateline::ops {
namespace {

/// Only a feed whose last commit still has files in staging is locked, so a run under way holds up no query.
Result<> finish_commits(lake::Store& store) {
  const std::string any_feed = lake::staging_folder("");
  const std::vector<std::string> staged = GL_TRY(store.list(any_feed.substr(0, any_feed.find('/') + 1)));
  std::set<std::string_view> feeds;
  for (const std::string& key : staged) feeds.insert(lake::partition_value(key, "feed_id").value_or(""));
  for (const std::string_view feed_id : feeds) {
    if (!lake::check_feed_id(feed_id)) continue;
    const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store, feed_id));
    const auto waits = [&](const lake::CommittedFile& file) { return std::ranges::binary_search(staged, file.staged); };
    if (last && std::ranges::any_of(last->files, waits)) GL_TRY(lake::FeedLog::open(store, feed_id));
  }
  return {};
}

/// Stops at the first file, `depth` folders down. Folders can be empty, once their files have been removed.
Result<bool> holds_files(lake::Store& store, const std::string& folder, std::size_t depth) {
  if (depth == 0) {
    return std::ranges::any_of(GL_TRY(store.list(folder)), [](const auto& key) { return key.ends_with(".parquet"); });
  }
  for (const std::string& name : GL_TRY(store.list_folders(folder))) {
    if (name.contains('=') && GL_TRY(holds_files(store, folder + name + '/', depth - 1))) return true;
  }
  return false;
}

Result<> find_files(lake::Store& store, Catalog& catalog) {
  const std::size_t at_once = store.is_local() ? 1 : lake::kMostAtOnce;
  GL_TRY(lake::side_by_side(catalog.tables.size(), at_once, [&](std::size_t at) -> Result<> {
    CatalogTable& table = catalog.tables[at];
    const std::size_t keys = table.partition_keys.size();
    table.has_files =
        GL_TRY(catalog.feed_id.empty() ? holds_files(store, table.root, keys)
                                       : holds_files(store, lake::feed_folder(table.root, catalog.feed_id), keys - 1));
    return {};
  }));
  for (CatalogTable& table : catalog.tables) table.has_files &= !table.is_versioned() || catalog.versions().has_files;
  return {};
}

/// DuckDB takes every NAME=VALUE folder of a path for a column, even one above the lake.
Result<> check_location(const Catalog& catalog) {
  for (const std::string_view folder : split(catalog.location, '/')) {
    if (!folder.contains('=')) continue;
    const std::string key = ascii_lower(folder.substr(0, folder.find('=')));
    const auto is_key = [&](const lake::ColumnSpec& column) { return ascii_lower(column.name) == key; };
    for (const CatalogTable& table : catalog.tables) {
      if (std::ranges::none_of(table.all_columns(), is_key)) continue;
      return fail(Blame::usage,
                  "the lake is inside the folder {}, which would overwrite the column {} of {}; name it by a path "
                  "without that folder, such as a link",
                  printable(folder), printable(key), table.name);
    }
  }
  return {};
}

}  // namespace

std::vector<lake::ColumnSpec> CatalogTable::all_columns() const {
  std::vector<lake::ColumnSpec> all = partition_keys;
  all.insert(all.end(), columns.begin(), columns.end());
  return all;
}

Result<Catalog> Catalog::of(lake::Store& store, std::string location) {
  GL_TRY(finish_commits(store));
  if (location.empty()) location = store.locate("");
  if (std::error_code ignored; !location.contains(":/")) location = std::filesystem::absolute(location, ignored);
  if (!location.ends_with('/')) location += '/';
  if (!is_utf8(location)) return fail(Blame::usage, "SQL cannot name {}: it is not UTF-8", printable(location));

  Catalog catalog{.location = std::move(location)};
  for (pipeline::LakeTable& table : GL_TRY(pipeline::lake_tables(store))) catalog.tables.push_back({std::move(table)});
  GL_TRY(check_location(catalog));
  GL_TRY(find_files(store, catalog));
  return catalog;
}

Result<Catalog> Catalog::only(lake::Store& store, std::string_view feed) const {
  Catalog catalog{.location = location, .feed_id = std::string{feed}, .tables = tables};
  GL_TRY(find_files(store, catalog));
  return catalog;
}

Result<> Catalog::pin_versions(lake::Store& store) {
  std::vector<std::string> folders{lake::feed_folder("", feed_id)};
  if (feed_id.empty()) folders = GL_TRY(store.list_folders(lake::kFeedVersions));
  std::vector<std::vector<std::string>> partitions(folders.size());
  GL_TRY(lake::side_by_side(folders.size(), store.is_local() ? 2 : lake::kMostAtOnce, [&](std::size_t at) -> Result<> {
    const std::string_view feed = lake::partition_value(folders[at], "feed_id").value_or("");
    if (!lake::check_feed_id(feed)) return {};
    const std::optional<lake::Entry> last = GL_TRY(lake::peek_last_entry(store, feed));
    if (!last || last->state.empty()) return {};
    const auto state = nlohmann::json::parse(last->state);
    if (!state.contains("versions")) return {};
    for (const auto& version : state["versions"].items())
      partitions[at].push_back(formatted("feed_id={}/feed_date={}", feed, version.key()));
    return {};
  }));
  pinned.emplace();
  for (const std::vector<std::string>& some : partitions) pinned->insert(pinned->end(), some.begin(), some.end());
  // One of them may have been committed just now.
  return finish_commits(store);
}

const CatalogTable& Catalog::versions() const {
  return *std::ranges::find(tables, lake::kFeedVersions, &CatalogTable::root);
}

}  // namespace gateline::ops
