#include "lake/layout.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/characters.h"
#include "base/format.h"
#include "base/text.h"
#include "lake/side_by_side.h"

namespace gateline::lake {
namespace {

constexpr std::string_view kCommits = "_commits/";
constexpr std::size_t kFeedIdLength = 64;
/// As the value of a partition key, DuckDB or Polars makes a null, a date, a number or a boolean of these.
constexpr auto kRetyped = std::to_array<std::string_view>({"null", "epoch", "infinity", "inf", "nan", "true", "false"});

bool is_letter(char c) { return c >= 'a' && c <= 'z'; }
bool suits_feed_id(char c) { return is_letter(c) || is_digit(c) || c == '_' || c == '-'; }

Result<> check_format(const Store& store, const std::string& text) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  const auto version = json.find("format_version");
  if (version == json.end() || !version->is_number_unsigned() || *version == 0) {
    return fail(Blame::data, "{} is damaged: it gives no format_version", store.locate(kLakeKey));
  }
  if (version->get<std::uint64_t>() > kFormatVersion) {
    return fail(Blame::usage, "the lake at {} has format {}, and this gateline knows only format {}; upgrade gateline",
                store.locate(""), version->dump(), kFormatVersion);
  }
  return {};
}

}  // namespace

std::string gtfs_root(std::string_view table) { return formatted("{}gtfs/{}/", kValid, table); }
std::string records_root(std::string_view name) { return formatted("{}records/{}/", kValid, name); }

std::string realtime_root(std::string_view table) { return formatted("{}realtime/{}/", kValid, table); }
std::string fares_root(std::string_view table) { return formatted("{}fares/{}/", kValid, table); }

std::string feed_folder(std::string_view root, std::string_view feed_id) {
  return formatted("{}feed_id={}/", root, feed_id);
}

std::string day_partition(std::string_view root, std::string_view feed_id, Date day) {
  return formatted("{}dt={}/", feed_folder(root, feed_id), day.iso());
}

std::string gtfs_partition(std::string_view table, std::string_view feed_id, Date feed_date) {
  return formatted("{}feed_date={}/", feed_folder(gtfs_root(table), feed_id), feed_date.iso());
}

std::string fares_partition(std::string_view table, std::string_view feed_id, Date service_date) {
  return formatted("{}service_date={}/", feed_folder(fares_root(table), feed_id), service_date.iso());
}

std::string quarantine_partition(std::string_view feed_id, Date day, std::string_view tier) {
  return formatted("{}severity_tier={}/", day_partition(kQuarantine, feed_id, day), tier);
}

std::optional<std::string_view> partition_value(std::string_view key, std::string_view name) {
  for (const std::string_view part : split(key, '/')) {
    if (part.starts_with(name) && part.substr(name.size()).starts_with('=')) return part.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::optional<Date> partition_date(std::string_view key, std::string_view name) {
  return partition_value(key, name).and_then(Date::from_iso);
}

std::string gtfs_key(std::string_view table, std::string_view feed_id, Date feed_date) {
  return gtfs_partition(table, feed_id, feed_date).append(kWholePartition);
}

std::string part_name(std::uint64_t sequence) { return formatted("part-{:08}.parquet", sequence); }

std::string raw_key(std::string_view feed_id, Instant arrived, std::string_view sha256, std::string_view extension) {
  return formatted("{}{}-{}{}", day_partition(kRaw, feed_id, arrived.date()), arrived.compact(), sha256, extension);
}

std::string commits_folder(std::string_view feed_id) { return feed_folder(kCommits, feed_id); }

std::string entry_key(std::string_view feed_id, std::uint64_t sequence) {
  return formatted("{}{:08}.json", commits_folder(feed_id), sequence);
}

std::string head_key(std::string_view feed_id) { return commits_folder(feed_id) + "HEAD"; }
std::string staging_folder(std::string_view feed_id) { return feed_folder("_staging/", feed_id); }
std::string index_folder(std::string_view feed_id) { return feed_folder("_index/", feed_id); }

Result<> check_feed_id(std::string_view feed_id) {
  if (feed_id.empty() || !is_letter(feed_id.front()) || !std::ranges::all_of(feed_id, suits_feed_id)) {
    return fail(Blame::usage,
                "'{}' cannot be a feed ID: start with a letter, and use only a-z, 0-9, _ and -, as in metro-bus",
                printable(feed_id));
  }
  if (feed_id.size() > kFeedIdLength) {
    return fail(Blame::usage, "'{}' cannot be a feed ID: it is longer than {} characters", printable(feed_id),
                kFeedIdLength);
  }
  if (std::ranges::contains(kRetyped, feed_id)) {
    return fail(Blame::usage, "'{0}' cannot be a feed ID: query engines would not read it as text; try {0}-feed",
                feed_id);
  }
  return {};
}

Result<std::unique_ptr<Store>> open_lake(std::string_view location, Access access) {
  std::unique_ptr<Store> store = GL_TRY(open_store(location));
  GL_TRY(check_lake(*store, access));
  return store;
}

Result<> check_lake(Store& store, Access access) {
  std::optional<std::string> text = GL_TRY(store.read(kLakeKey));
  if (!text && access == Access::write) {
    if (GL_TRY(store.create_if_absent(kLakeKey, formatted("{{\"format_version\": {}}}\n", kFormatVersion)))) return {};
    text = GL_TRY(store.read(kLakeKey));
  }
  if (!text) {
    return fail(Blame::usage, "there is no lake at {} (it has no {}); name one with --lake, or ingest a feed first",
                store.locate(""), kLakeKey);
  }
  return check_format(store, *text);
}

Result<std::vector<std::string>> list_feeds(Store& store) {
  const std::vector<std::string> folders = GL_TRY(store.list_folders(kCommits));
  std::vector<std::string> feeds(folders.size());
  GL_TRY(side_by_side(folders.size(), store.is_local() ? 1 : kMostAtOnce, [&](std::size_t at) -> Result<> {
    const auto id = partition_value(folders[at], "feed_id");
    if (!id || !check_feed_id(*id)) return {};
    if (GL_TRY(store.exists(entry_key(*id, 1))) || GL_TRY(store.exists(head_key(*id)))) feeds[at] = *id;
    return {};
  }));
  std::erase(feeds, "");
  return feeds;
}

}  // namespace gateline::lake
