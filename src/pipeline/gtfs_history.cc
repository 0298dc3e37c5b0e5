#include "pipeline/gtfs_history.h"

#include <nlohmann/json.hpp>

#include "gtfs/schema.h"
#include "lake/layout.h"
#include "lake/parquet_reader.h"

namespace gateline::pipeline {
namespace {

using nlohmann::json;

Result<std::vector<std::string>> read_ids(const lake::FeedLog& log, const Table& table, Date feed_date) {
  const std::string key = lake::gtfs_key(table.name, log.feed_id(), feed_date);
  std::vector<std::string> ids;
  const std::array columns{lake::ColumnSpec{std::string{table.fields[0].name}}};
  GL_TRY(lake::read_parquet(log.store(), key, columns, [&](const lake::ParquetBatch& batch) {
    ids.insert(ids.end(), batch.columns[0].texts.begin(), batch.columns[0].texts.end());
    return Result<>{};
  }));
  return ids;
}

}  // namespace

Result<GtfsHistory> GtfsHistory::of(const lake::FeedLog& log, const std::string& committed) {
  GtfsHistory history;
  if (committed.empty()) return history;
  try {
    const json state = json::parse(committed);
    if (state.at("kind") != "gtfs") {
      return fail(Blame::usage, "the feed {} holds {}, not GTFS; use another ID", log.feed_id(),
                  state.at("kind").get<std::string>());
    }
    history.last_raw = {state.at("raw_path"), state.at("sha256")};
    history.last_feed_date = Date::from_iso(state.value("feed_date", ""));
    for (const auto& [day, version] : state.at("versions").items()) {
      const std::optional<Date> date = Date::from_iso(day);
      if (!date) return fail(Blame::data, "the last commit of {} is damaged: '{}' is no date", log.feed_id(), day);
      history.versions[*date] = {version.at("id"),      version.at("fingerprint"), version.at("sequence"),
                                 version.at("records"), version.at("trips"),       version.at("published_blocked")};
      if (version.contains("encoding")) history.versions[*date].encoding = version.at("encoding").get<std::string>();
    }
  } catch (const json::exception& error) {
    return fail(Blame::data, "the last commit of {} is damaged: {}", log.feed_id(), error.what());
  }
  return history;
}

std::string GtfsHistory::state() const {
  auto listed = json::object();
  for (const auto& [date, version] : versions) {
    listed[date.iso()] = {{"id", version.id},
                          {"fingerprint", version.fingerprint},
                          {"sequence", version.sequence},
                          {"records", version.records},
                          {"trips", version.trips},
                          {"published_blocked", version.published_blocked}};
    if (version.encoding) listed[date.iso()]["encoding"] = *version.encoding;
  }
  return nlohmann::json{{"kind", "gtfs"},
                        {"raw_path", last_raw.key},
                        {"sha256", last_raw.sha256},
                        {"feed_date", last_feed_date ? last_feed_date->iso() : ""},
                        {"versions", listed}}
      .dump();
}

const std::pair<const Date, GtfsHistory::Version>* GtfsHistory::latest(Date date) const {
  const auto after = versions.upper_bound(date);
  return after == versions.begin() ? nullptr : &*std::prev(after);
}

Result<std::optional<gtfs::Baseline>> GtfsHistory::baseline(const lake::FeedLog& log, Date date) const {
  const auto* found = latest(date);
  if (found == nullptr) return std::nullopt;
  const auto& [feed_date, version] = *found;
  auto stops = read_ids(log, gtfs::kStops, feed_date);
  auto routes = read_ids(log, gtfs::kRoutes, feed_date);
  for (const auto* ids : {&stops, &routes}) {
    if (*ids) continue;
    // A damaged partition must not stand in the way of the load that replaces it.
    if (ids->error().blame == Blame::data) return std::nullopt;
    return std::unexpected(ids->error());
  }
  return gtfs::Baseline{feed_date, version.trips, *std::move(stops), *std::move(routes)};
}

}  // namespace gateline::pipeline
