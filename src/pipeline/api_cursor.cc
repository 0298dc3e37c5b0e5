#include "pipeline/api_cursor.h"

#include <ctime>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "fetch/url.h"

namespace gateline::pipeline {
namespace {

using Json = nlohmann::json;

/// Calls `visit` with the name and place of each part of a pull.
template <class AnyPull, class Visit>
void each_part(AnyPull& pull, const Visit& visit) {
  auto& at = pull.position;
  visit("since", pull.since), visit("until", pull.until), visit("newest", pull.newest), visit("stalls", pull.stalls);
  visit("pages", at.pages), visit("records", at.records), visit("next", at.next), visit("total", at.total);
  visit("anchor", at.anchor), visit("size", at.size), visit("largest", at.largest), visit("pass", at.pass);
  visit("shifted", at.shifted), visit("grew", at.grew);
}

Json stored(const auto& value) { return value; }
Json stored(Instant time) { return time.micros; }
template <class T>
Json stored(const std::optional<T>& value) {
  return value ? stored(*value) : Json{};
}

void load(const Json& json, auto& value) { json.get_to(value); }
void load(const Json& json, Instant& time) { json.get_to(time.micros); }
template <class T>
void load(const Json& json, std::optional<T>& value) {
  if (!json.is_null()) load(json, value.emplace());
}

bool has_clock(const std::string& format) {
  return format != "date" &&
         (!format.contains('%') || std::ranges::any_of(std::array{"%H", "%I", "%T", "%R"},
                                                       [&](const char* hour) { return format.contains(hour); }));
}

/// Rounds down, or for the end of a span up.
std::string spell(Instant time, const std::string& format, const std::chrono::time_zone* zone, bool is_end) {
  const bool has_seconds = !format.contains('%') || format.contains("%S") || format.contains("%T");
  if (is_end)
    time.micros += (!has_clock(format) ? kMicrosPerDay : has_seconds ? kMicrosPerSecond : 60 * kMicrosPerSecond) - 1;
  std::time_t seconds = time.seconds();
  if (format.starts_with("epoch")) return std::to_string(format == "epoch_millis" ? seconds * 1000 : seconds);
  const std::string pattern = format == "rfc3339" ? "%Y-%m-%dT%H:%M:%SZ" : format == "date" ? "%Y-%m-%d" : format;
  if (zone != nullptr && !pattern.contains('Z') && !pattern.contains("%z")) {
    // Near a change of the clocks, the offset that makes the span wider.
    const auto offset = [&](int hours) {
      return zone->get_info(std::chrono::sys_seconds{std::chrono::seconds{seconds + hours * 3600}}).offset.count();
    };
    seconds += is_end ? std::max(offset(-1), offset(1)) : std::min(offset(-1), offset(1));
  }
  std::tm parts{};
  std::string text(pattern.size() + 200, '\0');
  text.resize(std::strftime(text.data(), text.size(), pattern.c_str(), gmtime_r(&seconds, &parts)));
  return text;
}

}  // namespace

void Cursor::restore(std::string_view mark) {
  if (mark.empty()) return;
  try {
    const Json json = Json::parse(mark);
    if (json.at("list") != list) return;
    load(json.at("watermark"), watermark);
    if (json.at("paging") != paging || !json.contains("pull")) return;
    Pull begun;
    each_part(begun, [&](const char* name, auto& part) { load(json.at("pull").at(name), part); });
    pull = std::move(begun);
  } catch (const Json::exception&) {
    // Pulling again is always safe.
    watermark.reset();
  }
}

std::string Cursor::mark() const {
  Json json{{"list", list}, {"paging", paging}, {"watermark", stored(watermark)}};
  if (pull) each_part(*pull, [&](const char* name, const auto& part) { json["pull"][name] = stored(part); });
  return json.dump();
}

Query::Query(const std::string& url, const ApiSource& api, const std::chrono::time_zone* zone,
             std::optional<Instant> since, Instant until)
    : api_(api), url_(fetch::with_params(url, api.params)) {
  if (api.paging.limit > 0) params_.emplace_back(api.paging.limit_param, std::to_string(api.paging.limit), true);
  if (!api.incremental) return;
  const Incremental& incremental = *api.incremental;
  const bool is_number = incremental.format.starts_with("epoch");
  if (since) {
    if (incremental.exclusive) since->micros -= has_clock(incremental.format) ? kMicrosPerSecond : kMicrosPerDay;
    params_.emplace_back(incremental.param, spell(*since, incremental.format, zone, false), is_number);
  }
  if (!incremental.end_param.empty())
    params_.emplace_back(incremental.end_param, spell(until, incremental.format, zone, true), is_number);
}

Ask Query::ask(const std::string& place) const {
  std::vector<Param> params = params_;
  if (!place.empty()) params.emplace_back(api_.paging.param, place, api_.paging.type != Paging::Type::cursor);
  fetch::Pairs pairs;
  if (api_.body.empty()) {
    for (const Param& param : params) pairs.emplace_back(param.name, param.value);
    return {fetch::with_params(url_, pairs)};
  }
  Json body = Json::parse(api_.body);
  for (const Param& param : params) {
    const bool is_pointer = param.name.starts_with('/');
    Json* member = &body;
    for (const std::string_view name : split(std::string_view{param.name}.substr(is_pointer ? 1 : 0), '/')) {
      if (!member->is_object()) *member = Json::object();
      member = &(*member)[std::string{name}];
    }
    *member = param.is_number ? Json::parse(param.value) : Json(param.value);
  }
  if (!api_.is_form) return {url_, body.dump()};
  for (const auto& [name, value] : body.items())
    pairs.emplace_back(name, value.is_string() ? value.get<std::string>() : value.dump());
  return {url_, fetch::form_encoded(pairs)};
}

}  // namespace gateline::pipeline
