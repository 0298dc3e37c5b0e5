#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "lake/store.h"

/// Where everything is in a lake. Folders and partitions end in a slash, so they serve as prefixes.
namespace gateline::lake {

inline constexpr int kFormatVersion = 1;
inline constexpr std::string_view kLakeKey = "lake.json";
inline constexpr std::string_view kValid = "valid/";

/// The roots of tables.
inline constexpr std::string_view kRaw = "raw/";
inline constexpr std::string_view kQuarantine = "quarantine/";
inline constexpr std::string_view kNotices = "notices/";
inline constexpr std::string_view kOutcomes = "outcomes/";
inline constexpr std::string_view kFeedVersions = "feed_versions/";
inline constexpr std::string_view kResolutions = "resolutions/";
std::string gtfs_root(std::string_view table);
std::string records_root(std::string_view name);
/// The same, if it is a date.
std::optional<Date> partition_date(std::string_view key, std::string_view name);
std::string realtime_root(std::string_view table);
std::string fares_root(std::string_view table);

/// ROOT/feed_id=ID/
std::string feed_folder(std::string_view root, std::string_view feed_id);
/// ROOT/feed_id=ID/dt=DATE/, for realtime, records, notices, outcomes, feed_versions and resolutions.
std::string day_partition(std::string_view root, std::string_view feed_id, Date day);
std::string gtfs_partition(std::string_view table, std::string_view feed_id, Date feed_date);
std::string fares_partition(std::string_view table, std::string_view feed_id, Date service_date);
/// `tier` is P0, P1 or P2.
std::string quarantine_partition(std::string_view feed_id, Date day, std::string_view tier);
/// The value of `name` in a key that has a folder name=value.
std::optional<std::string_view> partition_value(std::string_view key, std::string_view name);

/// The name of a file that is alone in its partition, and is replaced atomically by the next.
inline constexpr std::string_view kWholePartition = "data.parquet";
/// The one file of a version's table.
std::string gtfs_key(std::string_view table, std::string_view feed_id, Date feed_date);
/// The name of the file that a commit adds to a partition: part-00000042.parquet.
std::string part_name(std::uint64_t sequence);

/// raw/feed_id=ID/dt=DATE/20260302T081500Z-SHA256.zip; `extension` is empty or has its dot.
std::string raw_key(std::string_view feed_id, Instant arrived, std::string_view sha256, std::string_view extension);

std::string commits_folder(std::string_view feed_id);
std::string entry_key(std::string_view feed_id, std::uint64_t sequence);
std::string head_key(std::string_view feed_id);
std::string staging_folder(std::string_view feed_id);
std::string index_folder(std::string_view feed_id);

/// Refuses an ID that is not safe in a path, or that a query engine would read as something other than text.
Result<> check_feed_id(std::string_view feed_id);

enum class Access : std::uint8_t { read, write };

/// Checks that this program knows the lake's format. To write, it starts a lake where there is none.
Result<std::unique_ptr<Store>> open_lake(std::string_view location, Access access);
Result<> check_lake(Store& store, Access access);
/// The feeds that have a commit, sorted.
Result<std::vector<std::string>> list_feeds(Store& store);

}  // namespace gateline::lake
