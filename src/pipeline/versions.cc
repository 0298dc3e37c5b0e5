#include "pipeline/versions.h"

#include <map>

#include "lake/layout.h"
#include "lake/parts.h"

namespace gateline::pipeline {

Result<std::vector<GtfsVersion>> list_versions(lake::Store& store, std::string_view feed_id,
                                               std::uint64_t last_commit) {
  using lake::Type;
  const std::vector<lake::ColumnSpec> columns{
      {"version_id"}, {"feed_date", Type::date}, {"service_start", Type::date}, {"service_end", Type::date}};
  // The files are named by day and commit, so a version comes after the one that it replaced.
  std::map<Date, GtfsVersion> latest;
  for (const std::string& key : GL_TRY(store.list(lake::feed_folder(lake::kFeedVersions, feed_id)))) {
    if (const auto part = lake::PartRange::of(key); !part || part->first > last_commit) continue;
    GL_TRY(lake::read_parquet(store, key, columns, [&](const lake::ParquetBatch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        const auto date = [&](int at) { return Date{static_cast<std::int32_t>(batch.columns[at].integers[row])}; };
        const Date end = batch.columns[3].defined[row] != 0 ? date(3) : date(2) + -1;
        latest[date(1)] = {std::string{batch.columns[0].texts[row]}, date(1), date(2), end};
      }
      return Result<>{};
    }));
  }
  std::vector<GtfsVersion> versions;
  versions.reserve(latest.size());
  for (auto& [feed_date, version] : latest) versions.push_back(std::move(version));
  return versions;
}

const GtfsVersion* in_force(std::span<const GtfsVersion> versions, Date date) {
  const GtfsVersion* found = nullptr;
  for (const GtfsVersion& version : versions) {
    if (version.covers(date) && (found == nullptr || version.feed_date <= date)) found = &version;
  }
  return found;
}

}  // namespace gateline::pipeline
