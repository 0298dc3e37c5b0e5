#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "base/result.h"
#include "gtfs/settings.h"
#include "pipeline/fares_config.h"
#include "pipeline/realtime_settings.h"
#include "pipeline/source.h"
#include "pipeline/upkeep_config.h"

namespace gateline::pipeline {

/// What gateline.toml says about one feed.
struct FeedConfig {
  std::string id;
  /// gtfs, gtfs-rt, a built-in contract or a contract's path; empty if the config does not name the feed.
  std::string kind;
  Encoding encoding;
  std::string country;
  std::optional<gtfs::Bounds> bounds;
  bool publish_blocked = false;
  Policy policy;
  /// For records: what the feed changes about its contract, as JSON, and where its key is if not in GATELINE_KEY.
  std::string contract;
  bool card_data = true;
  std::string key_file;
  FeedSource source;
  /// How often `run --watch` fetches it, and how long it may bring nothing before `status` calls it stale.
  std::optional<std::chrono::milliseconds> every, stale_after;
  /// For realtime, the GTFS feed that it is checked against.
  std::string schedule;
  RealtimeSettings realtime;
  Upkeep upkeep;
  /// For fare taps.
  FareSteps fares;

  [[nodiscard]] bool has_records() const { return !kind.empty() && kind != "gtfs" && kind != "gtfs-rt"; }
};

struct Config {
  /// Relative to the working folder.
  std::optional<std::string> lake;
  /// What the feeds of a run may hold between them, in bytes.
  std::uint64_t memory = 1'000'000'000;
  /// Where `run --watch` serves its metrics, and where `run` writes them. Empty for the defaults.
  std::string metrics_listen, metrics_file;
  /// The top-level settings, which every feed starts from.
  FeedConfig defaults;
  std::map<std::string, FeedConfig, std::less<>> feeds;

  /// The feed's settings, or the defaults under that ID.
  [[nodiscard]] FeedConfig feed(std::string_view id) const;
};

/// Reads the config at `path`, or with an empty path ./gateline.toml if there is one. A mistake is a usage error
/// that names its line.
Result<Config> load_config(const std::string& path);

/// From west, south, east and north, as in GeoJSON.
Result<gtfs::Bounds> make_bounds(std::span<const double> edges);

/// Upper-cases a country code; one that ISO 3166 lacks is a usage error.
Result<std::string> make_country(std::string_view code);

/// The rules of every kind of data, by code.
std::span<const Rule* const> all_rules();
/// Null for an unknown code.
const Rule* find_rule(std::string_view code);

/// The complaint about a code that is no rule.
std::string unknown_rule(std::string_view code);

/// How much text is checked at a time. Tests change it, to show that no result depends on it.
std::size_t block_bytes(std::size_t usual);

gtfs::Settings gtfs_settings(const FeedConfig& feed, Date date);

}  // namespace gateline::pipeline
