#include <charconv>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "pipeline/health.h"
#include "report/json.h"

namespace gateline::pipeline {
namespace {

using nlohmann::json;

/// One text, less its trailing zeros: in an entry, an array would take a line for each number.
std::string spell(const Counts& counts) {
  std::string text;
  for (const std::uint64_t value : counts.values) text += formatted(" {}", value);
  while (text.ends_with(" 0")) text.resize(text.size() - 2);
  return std::string{trim(text)};
}

Counts read_counts(const json& spelt) {
  const auto& text = spelt.get_ref<const std::string&>();
  const char* at = text.data();
  const char* const end = at + text.size();
  Counts counts;
  for (std::uint64_t& value : counts.values) {
    at = std::from_chars(at, end, value).ptr;
    if (at != end) ++at;
  }
  return counts;
}

Date read_date(const std::string& text) { return Date::from_iso(text).value(); }

constexpr std::array kTimes{
    std::pair{"first_run_micros", &Health::first_run}, std::pair{"last_run_micros", &Health::last_run},
    std::pair{"last_success_micros", &Health::last_success}, std::pair{"last_new_data_micros", &Health::last_new_data},
    std::pair{"faltering_since_micros", &Health::faltering_since}};
constexpr std::array kFailures{std::pair{"failure", &Health::failure}, std::pair{"refusal", &Health::refusal}};

}  // namespace

std::string Health::mark() const {
  json mark{{"kind", kind},
            {"fetched", is_fetched},
            {"vehicles", has_vehicles},
            {"total", spell(total)},
            {"published", spell(last_published)}};
  for (const auto& [name, member] : kTimes) {
    if (const std::optional<Instant>& time = this->*member) mark[name] = time->micros;
  }
  if (last_blocked) mark["blocked"] = spell(*last_blocked);
  for (const auto& [name, member] : kFailures) {
    if (const std::optional<Failure>& each = this->*member) {
      mark[name] = {{"since_micros", each->since.micros},
                    {"runs", each->runs},
                    {"reason", each->reason},
                    {"raw_path", each->raw_path}};
    }
  }
  if (version) {
    mark["version"] = {{"id", version->id},
                       {"feed_date", version->feed_date.iso()},
                       {"service_end", version->service_end ? version->service_end->iso() : ""}};
  }
  mark["days"] = json::object();
  for (const auto& [date, counts] : days) mark["days"][date.iso()] = spell(counts);
  return report::json_text(mark);
}

std::optional<Health> Health::from_mark(std::string_view text) {
  if (text.empty()) return std::nullopt;
  try {
    const json mark = json::parse(text);
    Health health{.kind = mark.at("kind"),
                  .is_fetched = mark.at("fetched"),
                  .has_vehicles = mark.at("vehicles"),
                  .total = read_counts(mark.at("total")),
                  .last_published = read_counts(mark.at("published"))};
    for (const auto& [name, member] : kTimes) {
      if (mark.contains(name)) health.*member = Instant{mark[name]};
    }
    if (mark.contains("blocked")) health.last_blocked = read_counts(mark["blocked"]);
    for (const auto& [name, member] : kFailures) {
      if (const auto found = mark.find(name); found != mark.end())
        health.*member =
            Failure{{found->at("since_micros")}, found->at("runs"), found->at("reason"), found->at("raw_path")};
    }
    if (const auto found = mark.find("version"); found != mark.end()) {
      health.version = {found->at("id"), read_date(found->at("feed_date")),
                        Date::from_iso(found->at("service_end").get<std::string>())};
    }
    for (const auto& [date, counts] : mark.at("days").items()) health.days[read_date(date)] = read_counts(counts);
    return health;
  } catch (const json::exception&) {
    return std::nullopt;
  } catch (const std::bad_optional_access&) {
    return std::nullopt;
  }
}

std::string kind_in(std::string_view state) {
  const json parsed = json::parse(state, nullptr, false);
  const char* const name = parsed.contains("contract") ? "contract" : "kind";
  return parsed.contains(name) && parsed[name].is_string() ? parsed[name].get<std::string>() : "";
}

std::uint64_t latest_version_commit(std::string_view state) {
  const json parsed = json::parse(state, nullptr, false);
  if (!parsed.contains("versions") || parsed["versions"].empty()) return 0;
  const json& latest = parsed["versions"].back();
  return latest.contains("sequence") && latest["sequence"].is_number() ? latest["sequence"].get<std::uint64_t>() : 0;
}

}  // namespace gateline::pipeline
