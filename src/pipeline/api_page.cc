#include "pipeline/api_page.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>

#include "base/characters.h"
#include "base/text.h"
#include "fetch/echo.h"
#include "fetch/url.h"
#include "records/names.h"

namespace gateline::pipeline {
namespace {

using Element = simdjson::dom::element;
using simdjson::SUCCESS;

constexpr std::size_t kLongestCursor = 16 << 10;
constexpr int kSearchDepth = 4;

std::unexpected<Error> not_json() { return fail(Blame::outside, "the answer is not whole JSON"); }

/// The array at a pointer, and each of its elements, as parts of the text. It is empty if there is no array.
Result<std::string_view> find_records(std::string_view text, const std::string& pointer,
                                      std::vector<std::string_view>& records) {
  namespace lazy = simdjson::ondemand;
  thread_local lazy::parser parser;
  lazy::document document;
  std::string plain;
  const auto open = [&](std::string_view json) {
    return parser.iterate(json, json.size() + simdjson::SIMDJSON_PADDING).get(document);
  };
  simdjson::error_code opened = open(text);
  if (opened == simdjson::UTF8_ERROR || opened == simdjson::UNESCAPED_CHARS) {
    // A stray byte is to cost its record, not its page, so a copy without any is searched.
    plain.assign(text).reserve(text.size() + simdjson::SIMDJSON_PADDING);
    std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c > '~'; }, ' ');
    opened = open(plain);
  }
  if (opened != SUCCESS) return not_json();
  const char* const base = plain.empty() ? text.data() : plain.data();
  const auto original = [&](std::string_view part) { return trim(text.substr(part.data() - base, part.size())); };

  lazy::array array;
  std::string_view whole;
  if (document.at_pointer(pointer).get(array) != SUCCESS) return "";
  if (array.raw_json().get(whole) != SUCCESS || array.reset().error() != SUCCESS) return not_json();
  for (auto element : array) {
    std::string_view record;
    if (element.raw_json().get(record) != SUCCESS) return not_json();
    records.push_back(original(record));
  }
  return original(whole);
}

bool is_set(Element value) {
  if (value.is_object()) return value.get_object().size() > 0;
  if (value.is_array()) return value.get_array().size() > 0;
  return !std::ranges::contains(std::array{"null", "false", "0", R"("")", R"("0")", R"("false")"},
                                simdjson::minify(value));
}

bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, records::loose_name(name));
}

bool means_more(std::string_view name) { return is_among(name, {"hasmore", "hasnext", "hasnextpage", "hasmorepages"}); }

/// The pointer of the first member that is wanted, or nothing. Names with digits, which may be data, are passed over.
std::string search(Element within, bool (*wanted)(std::string_view, Element), int depth = 0) {
  simdjson::dom::object object;
  if (depth == kSearchDepth || within.get(object) != SUCCESS) return "";
  for (const auto& [name, value] : object) {
    if (name.find_first_of("0123456789/~") != std::string_view::npos) continue;
    const bool is_wanted = wanted(name, value);
    const std::string rest = is_wanted ? "" : search(value, wanted, depth + 1);
    if (is_wanted || !rest.empty()) return formatted("/{}{}", name, rest);
  }
  return "";
}

bool looks_like_records(std::string_view name, Element value) {
  return value.is_array() && value.at(0).is_object() &&
         !is_among(name, {"error", "errors", "messages", "warnings", "detail", "details", "links"});
}

bool looks_like_next(std::string_view name, Element value) {
  const std::string loose = records::loose_name(name);
  const bool is_named = loose.starts_with("nextpage") || loose.ends_with("nextlink") ||
                        is_among(name, {"next", "nextcursor", "nexttoken", "nexturl", "nexturi", "nextoffset", "cursor",
                                        "endcursor", "after", "continuationtoken"});
  return (is_named || means_more(name)) && is_set(value);
}

bool looks_like_total(std::string_view name, Element value) {
  return value.is_uint64() &&
         is_among(name, {"total", "totalcount", "totalrecords", "totalresults", "totalitems", "totalelements"});
}

std::optional<std::uint64_t> count_in(std::string_view text) {
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  const bool is_whole = end == text.end() || std::string_view{end, text.end()} == ".0";
  return error == std::errc{} && is_whole ? std::optional{count} : std::nullopt;
}

/// The target of rel="next" in a Link header (RFC 8288).
std::string next_link(std::string_view links) {
  for (const std::string_view link : split(links, '<')) {
    const std::size_t end = link.find('>');
    if (end == std::string_view::npos) continue;
    for (const std::string_view parameter : split(link.substr(end), ';')) {
      std::string words = ascii_lower(parameter);
      std::ranges::replace_if(words, [](char c) { return c == '"' || c == '=' || c == ','; }, ' ');
      if (trim(words).starts_with("rel ") && (words + ' ').contains(" next ")) return std::string{link.substr(0, end)};
    }
  }
  return "";
}

/// A page less its records.
class Envelope {
 public:
  Envelope(Element root, const fetch::Response& response, const ApiSource& api)
      : root_(root), response_(response), api_(api) {}

  Result<> read(Page& page, bool has_array, bool is_first) const {
    if (const std::string error = find_error(); !error.empty()) {
      return fail(Blame::outside, "the answer reports an error at {}", printable(error));
    }
    page.total =
        count_in(paging_.total_header.empty() ? text_at(paging_.total) : response_.header(paging_.total_header));
    page.total_pages = count_in(text_at(paging_.total_pages));
    page.has_more = has_more();
    if (!has_array) GL_TRY(check_lack_of_records(page, is_first));
    page.next = GL_TRY(next());
    return is_first && !page.records.empty() ? check_config(page) : Result<>{};
  }

 private:
  [[nodiscard]] std::optional<Element> at(std::string_view pointer) const {
    Element found;
    return !pointer.empty() && root_.at_pointer(pointer).get(found) == SUCCESS ? std::optional{found} : std::nullopt;
  }

  /// Of a string or a number.
  [[nodiscard]] std::string text_at(std::string_view pointer) const {
    const std::optional<Element> value = at(pointer);
    if (value && value->is_string()) return std::string{value->get_string().value_unsafe()};
    return value && value->is_number() ? simdjson::minify(*value) : "";
  }

  [[nodiscard]] std::string find_error() const {
    if (!api_.error.empty()) return at(api_.error).transform(is_set).value_or(false) ? api_.error : "";
    const auto is_error = [](std::string_view name, Element value) {
      if (is_among(name, {"error", "errors", "fault"})) return is_set(value);
      if (is_among(name, {"success", "ok"})) return value.is_bool() && !is_set(value);
      return is_among(name, {"status"}) && value.is_string() &&
             is_among(value.get_string().value_unsafe(), {"error", "fail", "failed", "failure"});
    };
    return search(root_, is_error, kSearchDepth - 1);
  }

  [[nodiscard]] std::optional<bool> has_more() const {
    const auto is_flag = [](std::string_view name, Element value) { return value.is_bool() && means_more(name); };
    const std::optional<Element> flag = at(paging_.has_more.empty() ? search(root_, is_flag) : paging_.has_more);
    return flag && !flag->is_null() ? std::optional{is_set(*flag)} : std::nullopt;
  }

  /// Some servers write an empty list as null, or leave it out and say that there is no more.
  [[nodiscard]] Result<> check_lack_of_records(const Page& page, bool is_first) const {
    const std::optional<Element> value = at(api_.records);
    if (value && value->is_null()) return {};
    const std::string other = search(root_, looks_like_records);
    const std::string place = api_.records.empty() ? "its top" : printable(api_.records);
    if (is_first && (!other.empty() || root_.at(0).is_object())) {
      return fail(Blame::usage, R"(the answer has no list of records at {}. Did you mean records = "{}"?)", place,
                  printable(other));
    }
    if (!value && other.empty() && (page.has_more == false || page.total == 0)) return {};
    return fail(Blame::outside, "the answer has no list of records at {}", place);
  }

  [[nodiscard]] Result<std::string> next() const {
    const bool is_link = paging_.type == Paging::Type::link;
    std::string next = !paging_.next.empty()          ? text_at(paging_.next)
                       : !paging_.next_header.empty() ? response_.header(paging_.next_header)
                       : is_link                      ? next_link(response_.header("link"))
                                                      : "";
    if (const auto value = at(paging_.next); value && next.empty() && is_set(*value)) {
      return fail(Blame::usage, "paging.next must name a string or a number, and {} is neither",
                  printable(paging_.next));
    }
    if (next.size() > kLongestCursor)
      return fail(Blame::outside, "its cursor or link is longer than the limit of {} KiB", kLongestCursor >> 10);
    if (!is_utf8(next)) return fail(Blame::outside, "its cursor or link is not UTF-8");
    if (!is_link || next.empty()) return next;
    const Result<std::string> url = fetch::resolve_url(response_.url, next);
    if (!url) return fail(Blame::outside, "its next link is not an http or https URL");
    return fetch::without_credentials(*url, response_.credentials);
  }

  /// A misspelt pointer would make the first page pass for the last, or turn a check off.
  [[nodiscard]] Result<> check_config(const Page& page) const {
    for (const auto& [key, is_missed] :
         {std::pair{"total", !(paging_.total + paging_.total_header).empty() && !page.total},
          {"total_pages", !paging_.total_pages.empty() && !page.total_pages},
          {"has_more", !paging_.has_more.empty() && !page.has_more}}) {
      if (is_missed) return fail(Blame::usage, "the answer has no value where paging.{} says", key);
    }
    const bool is_numbered = paging_.type == Paging::Type::offset || paging_.type == Paging::Type::page;
    if (is_numbered || !page.next.empty() || at(paging_.next) || page.has_more == false) return {};
    if (page.total && *page.total <= page.records.size()) return {};
    std::string sign = search(root_, looks_like_next);
    if (const std::string total = search(root_, looks_like_total);
        sign.empty() && paging_.type == Paging::Type::none && count_in(text_at(total)) > page.records.size())
      sign = total;
    if (sign.empty() && !next_link(response_.header("link")).empty()) sign = "its Link header";
    if (sign.empty()) return {};
    return fail(Blame::usage, "the answer points to more pages at {}, and {}", printable(sign),
                paging_.type == Paging::Type::none ? "the feed has no paging" : "paging.next does not say so");
  }

  Element root_;
  const fetch::Response& response_;
  const ApiSource& api_;
  const Paging& paging_ = api_.paging;
};

}  // namespace

std::string_view Page::records_from(std::size_t first) const {
  return first < records.size() ? std::string_view{records[first].begin(), records.back().end()} : "";
}

Result<Page> read_page(fetch::Response& response, const ApiSource& api, bool is_first) {
  Page page{.body = std::make_unique<std::string>(std::move(response.body))};
  page.body->reserve(page.body->size() + simdjson::SIMDJSON_PADDING);
  if (response.http_status == 204) return page;
  const std::string_view text = trim(without_bom(*page.body));
  if (text.empty()) return fail(Blame::outside, "the answer is empty");
  if (text.starts_with('<')) return fail(Blame::outside, "the answer is HTML or XML, not JSON");

  const std::string_view array = GL_TRY(find_records(text, api.records, page.records));
  std::string rest{text.begin(), array.empty() ? text.end() : array.begin()};
  if (!array.empty()) rest.append("[]").append(array.end(), text.end());
  if (!is_utf8(rest)) std::ranges::replace_if(rest, [](unsigned char c) { return c > '~'; }, '?');
  simdjson::dom::parser parser;
  Element root;
  if (parser.parse(rest).get(root) != SUCCESS) return not_json();
  GL_TRY(Envelope{root, response, api}.read(page, !array.empty(), is_first));
  return page;
}

}  // namespace gateline::pipeline
