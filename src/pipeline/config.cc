#include "pipeline/config.h"

#include <unicode/uloc.h>

#include <cstdlib>
#include <filesystem>

#include "base/format.h"
#include "base/settings_file.h"
#include "base/text.h"
#include "gtfs/registry.h"
#include "lake/layout.h"
#include "pipeline/api_source.h"
#include "pipeline/section.h"
#include "realtime/rules.h"
#include "records/contract.h"
#include "records/rules.h"

namespace gateline::pipeline {
namespace {

constexpr std::chrono::milliseconds kShortestTick{100};

Result<> read_override(Section section, const Rule& rule, Policy::Override& changed) {
  if (const auto tier = GL_TRY(section.choice("tier", {"P0", "P1", "P2"}))) changed.tier = static_cast<Tier>(*tier);
  if (const auto threshold = GL_TRY(section.number("threshold", 0, 1e12))) {
    if (rule.threshold_unit.empty()) return section.mistake("threshold", formatted("{} has no threshold.", rule.code));
    changed.threshold = threshold;
  }
  if (auto reason = GL_TRY(section.text("waive"))) {
    if (trim(*reason).empty()) return section.mistake("waive", "waive takes the reason for the waiver.");
    changed.waiver = std::move(reason);
  }
  return section.finish();
}

Result<> read_rules(Section rules, Policy& policy) {
  for (const std::string& code : rules.keys()) {
    const Rule* rule = find_rule(code);
    if (rule == nullptr) return rules.mistake(code, unknown_rule(code));
    GL_TRY(read_override(GL_TRY(rules.section(code)), *rule, policy.rules[code]));
  }
  return {};
}

/// The settings that can stand both at the top and in a feed.
Result<> read_settings(Section& section, FeedConfig& feed) {
  if (const auto name = GL_TRY(section.text("encoding"))) {
    feed.encoding = GL_TRY(section.located("encoding", Encoding::named(*name)));
  }
  if (const auto code = GL_TRY(section.text("country"))) {
    feed.country = GL_TRY(section.located("country", make_country(*code)));
  }
  if (const auto edges = GL_TRY(section.numbers("bounds"))) {
    feed.bounds = GL_TRY(section.located("bounds", make_bounds(*edges)));
  }
  if (const auto action = GL_TRY(section.choice("on_block", {"keep", "publish"}))) feed.publish_blocked = action == 1;
  if (const auto rate = GL_TRY(section.number("max_quarantine_rate", 0, 1))) feed.policy.max_quarantine_rate = *rate;
  feed.key_file = GL_TRY(section.path("key_file")).value_or(feed.key_file);
  GL_TRY(read_upkeep(section, feed.upkeep));
  GL_TRY(read_spooling(section, feed.realtime));
  return read_rules(GL_TRY(section.section("rules")), feed.policy);
}

Result<> read_kind(Section& section, FeedConfig& feed) {
  const std::string kind = GL_TRY(section.text("kind")).value_or("gtfs");
  feed.kind = ascii_lower(kind);
  if (feed.kind == "gtfs") return {};
  if (feed.kind == "gtfs-rt") {
    feed.schedule = GL_TRY(section.text("schedule")).value_or("");
    if (!feed.schedule.empty()) GL_TRY(section.located("schedule", lake::check_feed_id(feed.schedule)));
    feed.realtime.paired_with = GL_TRY(section.text("paired_with")).value_or("");
    if (!feed.realtime.paired_with.empty() && feed.schedule.empty())
      return section.mistake("paired_with", "paired_with is for feeds that name the same schedule.");
    return {};
  }
  if (!records::is_built_in(feed.kind)) {
    feed.kind = section.resolve(kind);
    if (std::error_code error; !std::filesystem::is_regular_file(feed.kind, error)) {
      constexpr std::array<std::string_view, 6> kNames{"gtfs",      "gtfs-rt",     "telemetry",
                                                       "fare-taps", "settlements", "devices"};
      return section.mistake("kind", formatted("kind is '{}', but must be gtfs-rt, {}.{}", printable(kind),
                                               records::kKinds, did_you_mean(kind, kNames)));
    }
  }
  feed.contract = GL_TRY(section.json("contract")).value_or("");
  feed.card_data = GL_TRY(section.flag("card_data")).value_or(true);
  feed.fares = GL_TRY(read_fare_steps(section));
  return {};
}

Result<> read_feed(Section section, FeedConfig& feed) {
  for (const char* key : {"lake", "memory", "metrics"}) {
    if (section.has(key)) return section.mistake(key, formatted("{} goes at the top, above the first [table].", key));
  }
  GL_TRY(read_kind(section, feed));
  if (feed.has_records() && section.has("timezone"))
    return section.mistake("timezone", formatted("timezone goes under [feeds.{}.contract].", feed.id));
  feed.every = GL_TRY(section.duration("every"));
  if (feed.every && *feed.every < kShortestTick) return section.mistake("every", "every is at least 100ms.");
  const fetch::Endpoint usual = feed.kind == "gtfs-rt" ? realtime_defaults(feed.every) : fetch::Endpoint{};
  std::shared_ptr<const ApiSource> api = feed.has_records() ? GL_TRY(read_api(section)) : nullptr;
  feed.source = GL_TRY(read_source(section, api ? api_defaults() : usual));
  feed.source.api = std::move(api);
  if (feed.kind == "gtfs-rt" && feed.source.place.contains("://") &&
      (!feed.source.endpoint || !feed.source.pattern.empty())) {
    return section.mistake("url", "a realtime feed has one URL to poll, or a path to snapshots on this machine.");
  }
  if (feed.has_records()) feed.source.manifest = GL_TRY(section.text("manifest")).value_or("");
  feed.stale_after = GL_TRY(section.duration("stale_after"));
  GL_TRY(read_settings(section, feed));
  return section.finish();
}

Result<> read_metrics(Section section, Config& config) {
  config.metrics_listen = GL_TRY(section.text("listen")).value_or("");
  config.metrics_file = GL_TRY(section.path("file")).value_or("");
  return section.finish();
}

}  // namespace

FeedConfig Config::feed(std::string_view id) const {
  const auto found = feeds.find(id);
  FeedConfig config = found != feeds.end() ? found->second : defaults;
  config.id = id;
  return config;
}

Result<Config> load_config(const std::string& path) {
  const std::string file = path.empty() ? "gateline.toml" : path;
  Config config;
  if (std::error_code error; !std::filesystem::is_regular_file(file, error)) {
    if (path.empty()) return config;
    return fail(Blame::usage, "there is no config file at {}", printable(path));
  }
  Section top = GL_TRY(Section::parse(GL_TRY(read_settings_file(file)), file));
  config.lake = GL_TRY(top.path("lake"));
  config.memory = GL_TRY(top.size("memory")).value_or(config.memory);
  GL_TRY(read_metrics(GL_TRY(top.section("metrics")), config));
  GL_TRY(read_settings(top, config.defaults));
  Section feeds = GL_TRY(top.section("feeds"));
  for (const std::string& id : feeds.keys()) {
    GL_TRY(feeds.located(id, lake::check_feed_id(id)));
    GL_TRY(read_feed(GL_TRY(feeds.section(id)), config.feeds[id] = config.feed(id)));
  }
  GL_TRY(top.finish());
  return config;
}

Result<gtfs::Bounds> make_bounds(std::span<const double> edges) {
  if (edges.size() != 4 || !(std::abs(edges[0]) <= 180 && std::abs(edges[2]) <= 180 && edges[1] >= -90 &&
                             edges[1] <= edges[3] && edges[3] <= 90)) {
    return fail(Blame::usage, "bounds are four numbers in degrees: west, south, east, north");
  }
  return gtfs::Bounds{{edges[1], edges[0]}, {edges[3], edges[2]}};
}

Result<std::string> make_country(std::string_view code) {
  const std::string wanted = ascii_lower(code) == "uk" ? "gb" : ascii_lower(code);
  for (const char* const* country = uloc_getISOCountries(); *country != nullptr; ++country) {
    if (ascii_lower(*country) == wanted) return *country;
  }
  return fail(Blame::usage, "'{}' is not a two-letter country code such as US or DE", printable(code));
}

std::size_t block_bytes(std::size_t usual) {
  const char* bytes = std::getenv("GATELINE_BLOCK_BYTES");
  return bytes == nullptr ? usual : std::clamp<std::size_t>(std::strtoull(bytes, nullptr, 10), 1, 64 << 20);
}

gtfs::Settings gtfs_settings(const FeedConfig& feed, Date date) {
  gtfs::Settings settings{
      .date = date, .encoding = feed.encoding, .country = feed.country, .bounds = feed.bounds, .policy = feed.policy};
  settings.block_bytes = block_bytes(settings.block_bytes);
  return settings;
}

std::span<const Rule* const> all_rules() {
  static const std::vector<const Rule*> all = [] {
    std::vector<const Rule*> rules{std::from_range, gtfs::all_rules()};
    rules.append_range(records::kRules);
    for (const Rule& rule : realtime::kRules) rules.push_back(&rule);
    std::ranges::sort(rules, {}, &Rule::code);
    return rules;
  }();
  return all;
}

const Rule* find_rule(std::string_view code) {
  const auto found = std::ranges::find(all_rules(), code, &Rule::code);
  return found == all_rules().end() ? nullptr : *found;
}

std::string unknown_rule(std::string_view code) {
  std::vector<std::string_view> codes;
  for (const Rule* rule : all_rules()) codes.push_back(rule->code);
  return formatted("there is no rule '{}'.{} `gateline explain` lists them.", printable(code),
                   did_you_mean(code, codes));
}

}  // namespace gateline::pipeline
