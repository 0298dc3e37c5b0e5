#include "pipeline/api_source.h"

#include <algorithm>

#include "base/text.h"
#include "fetch/url.h"
#include "pipeline/section.h"

namespace gateline::pipeline {
namespace {

constexpr std::uint64_t kLargestCheckpoint = 1'000'000'000;

/// A bare name is taken for a member of the top object.
Result<std::string> read_pointer(Section& section, std::string_view key) {
  const std::string text = GL_TRY(section.text(key)).value_or("");
  if (text.starts_with('/') || text.empty()) return text == "/" ? "" : text;
  if (text.find_first_of("$.[/") == std::string::npos) return '/' + text;
  return section.mistake(key, formatted(R"({} takes a JSON Pointer, such as "/data/items".)", key));
}

Result<> read_numbered(Section& section, Paging& paging) {
  const std::optional<std::uint64_t> first = GL_TRY(section.count("first", 0, 1));
  if (!first && paging.type == Paging::Type::page) {
    return section.mistake("type", "say how the vendor numbers its first page: first = 1, or first = 0.");
  }
  paging.first = first.value_or(0);
  paging.overlap = GL_TRY(section.flag("overlap")).value_or(true);
  if (paging.type == Paging::Type::page) paging.total_pages = GL_TRY(read_pointer(section, "total_pages"));
  return {};
}

Result<> read_paging(Section section, Paging& paging) {
  using enum Paging::Type;
  const auto type = GL_TRY(section.choice("type", {"offset", "page", "cursor", "link"}));
  if (!type) return section.mistake("type", "paging needs a type: offset, page, cursor or link.");
  paging.type = std::array{offset, page, cursor, link}[*type];
  if (paging.type != link) paging.param = GL_TRY(section.required_text("param"));
  paging.limit_param = GL_TRY(section.text("limit_param")).value_or("");
  paging.limit = GL_TRY(section.count("limit", 1, 1'000'000)).value_or(0);
  paging.total = GL_TRY(read_pointer(section, "total"));
  paging.total_header = ascii_lower(GL_TRY(section.text("total_header")).value_or(""));
  paging.has_more = GL_TRY(read_pointer(section, "has_more"));
  if (paging.type == offset || paging.type == page) {
    GL_TRY(read_numbered(section, paging));
  } else {
    paging.next = GL_TRY(read_pointer(section, "next"));
    paging.next_header = ascii_lower(GL_TRY(section.text("next_header")).value_or(""));
  }
  GL_TRY(section.finish());
  if (paging.limit_param.empty() != (paging.limit == 0)) {
    return section.mistake("limit", R"(give both or neither, as in limit_param = "limit", limit = 500.)");
  }
  if (paging.type == cursor && paging.next.empty() && paging.next_header.empty()) {
    return section.mistake("type", R"(say where a page has its cursor: next = "/next_cursor", or next_header.)");
  }
  return {};
}

/// strftime would send a directive that it lacks as text, and takes %s in this machine's zone.
Result<> check_directives(const Section& section, std::string_view format) {
  constexpr std::string_view kKnown = "aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%";
  for (std::size_t at = format.find('%'); at != std::string_view::npos; at = format.find('%', at + 1)) {
    at = format.find_first_not_of("-_0^", at + 1);
    if (at < format.size() && kKnown.contains(format[at])) continue;
    return section.mistake("format",
                           "format has a % that cannot be filled in. Write a fraction of a second as .000, "
                           "and for Unix time write epoch_seconds.");
  }
  return {};
}

Result<> read_incremental(Section section, Incremental& incremental) {
  incremental.field = GL_TRY(section.required_text("field"));
  incremental.param = GL_TRY(section.required_text("param"));
  incremental.end_param = GL_TRY(section.text("end_param")).value_or("");
  incremental.lookback = GL_TRY(section.duration("lookback")).value_or(incremental.lookback);
  incremental.exclusive = GL_TRY(section.flag("exclusive")).value_or(false);
  incremental.format = GL_TRY(section.text("format")).value_or(incremental.format);
  constexpr std::array<std::string_view, 4> kFormats{"rfc3339", "date", "epoch_seconds", "epoch_millis"};
  if (!incremental.format.contains('%') && !std::ranges::contains(kFormats, incremental.format)) {
    return section.mistake("format", R"(format is rfc3339, date, epoch_seconds, epoch_millis or such as "%Y%m%d".)");
  }
  GL_TRY(check_directives(section, incremental.format));
  if (const std::optional<std::string> start = GL_TRY(section.text("start"))) {
    incremental.start = Date::from_iso(*start);
    if (!incremental.start) return section.mistake("start", R"(start takes a date, such as "2026-03-01".)");
  }
  if (const std::optional<fetch::Duration> step = GL_TRY(section.duration("step"))) {
    if (*step < std::chrono::minutes{1}) return section.mistake("step", "step is at least 1m.");
    if (incremental.end_param.empty() || !incremental.start)
      return section.mistake("step", "step needs an end_param and a start.");
    incremental.step = *step;
  }
  return section.finish();
}

Result<> check_no_secret(const Section& table) {
  for (const std::string& name : table.keys()) {
    // Other names that end in "key" are as often a column to sort or filter by.
    std::string letters = ascii_lower(name);
    std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
    if (std::ranges::contains(std::array{"apikey", "accesstoken", "token", "secret", "password"}, letters))
      return table.mistake(name, R"(a secret is named, never written here; see auth, with type = "api-key".)");
  }
  return {};
}

Result<> read_params(Section section, fetch::Pairs& params) {
  GL_TRY(check_no_secret(section));
  for (const std::string& name : section.keys()) {
    if (const Result<std::optional<double>> number = section.number(name, -1e15, 1e15)) {
      params.emplace_back(name, formatted("{:.15g}", **number));
    } else if (const Result<std::optional<bool>> flag = section.flag(name)) {
      params.emplace_back(name, **flag ? "true" : "false");
    } else {
      params.emplace_back(name, GL_TRY(section.required_text(name)));
    }
  }
  return {};
}

Result<> read_body(Section& feed, ApiSource& api) {
  const std::optional<std::string> body = GL_TRY(feed.json("body")), form = GL_TRY(feed.json("form"));
  if (body && form) return feed.mistake("form", "a request has a body or a form, not both.");
  api.is_form = form.has_value();
  api.body = body.value_or(form.value_or(""));
  return check_no_secret(GL_TRY(feed.section(form ? "form" : "body")));
}

Result<> read_checkpoint(Section section, ApiSource& api) {
  api.checkpoint_bytes = GL_TRY(section.size("size")).value_or(api.checkpoint_bytes);
  if (api.checkpoint_bytes > kLargestCheckpoint) return section.mistake("size", "size is at most 1GB.");
  api.checkpoint_every = GL_TRY(section.duration("every")).value_or(api.checkpoint_every);
  return section.finish();
}

}  // namespace

Result<std::shared_ptr<const ApiSource>> read_api(Section& feed) {
  ApiSource api;
  api.records = GL_TRY(read_pointer(feed, "records"));
  const Section paging = GL_TRY(feed.section("paging")), incremental = GL_TRY(feed.section("incremental"));
  constexpr std::array kKeys{"records", "paging", "incremental"};
  const auto* const key = std::ranges::find_if(kKeys, [&](const char* each) { return feed.has(each); });
  if (key == kKeys.end()) return nullptr;
  if (!ascii_lower(trim(GL_TRY(feed.text("url")).value_or(""))).starts_with("http")) {
    return feed.mistake(*key, formatted("{} is for an API, which needs a url that starts with https://.", *key));
  }
  if (feed.has("manifest")) return feed.mistake("manifest", "an API has no manifest; paging can name its total.");
  if (feed.has("paging")) GL_TRY(read_paging(paging, api.paging));
  if (feed.has("incremental")) GL_TRY(read_incremental(incremental, api.incremental.emplace()));
  api.error = GL_TRY(read_pointer(feed, "error"));
  GL_TRY(read_params(GL_TRY(feed.section("params")), api.params));
  GL_TRY(read_body(feed, api));
  GL_TRY(read_checkpoint(GL_TRY(feed.section("checkpoint")), api));
  api.asks_ahead = feed.has("concurrency");
  return std::make_shared<const ApiSource>(std::move(api));
}

fetch::Endpoint api_defaults() { return {.timeout = std::chrono::minutes{2}, .max_bytes = 256'000'000}; }

}  // namespace gateline::pipeline
