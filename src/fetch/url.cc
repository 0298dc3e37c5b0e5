#include "fetch/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/text.h"

namespace gateline::fetch {
namespace {

/// No agency code, format or date is as long as this, and few keys are shorter.
constexpr std::size_t kKeyLength = 16;

class Parsed {
 public:
  explicit Parsed(std::string_view url) { set(url); }

  /// Relative to what it holds.
  void set(std::string_view url) {
    code_ = curl_url_set(url_.get(), CURLUPART_URL, std::string{url}.c_str(),
                         CURLU_URLENCODE | CURLU_ALLOW_SPACE | CURLU_NON_SUPPORT_SCHEME);
  }
  void drop(CURLUPart part) { curl_url_set(url_.get(), part, nullptr, 0); }
  [[nodiscard]] CURLUcode code() const { return code_; }

  /// Empty for a part that it lacks.
  [[nodiscard]] std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    if (curl_url_get(url_.get(), part, &text, flags) != CURLUE_OK) return "";
    return std::unique_ptr<char, decltype(&curl_free)>{text, curl_free}.get();
  }
  [[nodiscard]] bool is_http() const { return get(CURLUPART_SCHEME) == "http" || get(CURLUPART_SCHEME) == "https"; }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
  CURLUcode code_ = CURLUE_OK;
};

/// Each is name=value, as it is sent.
std::vector<std::string_view> params_of(std::string_view url) {
  const std::string_view query = target_of(url).query;
  return query.empty() ? std::vector<std::string_view>{} : split(query, '&');
}

std::string_view name_in(std::string_view param) { return param.substr(0, param.find('=')); }

bool may_be_key(std::string_view param) {
  return is_secret_name(name_in(param)) || param.substr(param.find('=') + 1).size() >= kKeyLength;
}

/// The URL with each parameter as `change` gives it, and without those that it empties.
template <class Change>
std::string rewritten(std::string_view url, const Change& change) {
  std::string result{url.substr(0, url.find('?'))};
  char separator = '?';
  for (const std::string_view param : params_of(url)) {
    const std::string changed{change(param)};
    if (!changed.empty()) result += std::exchange(separator, '&') + changed;
  }
  return result;
}

}  // namespace

Result<std::string> check_url(std::string_view url) {
  Parsed parsed{trim(url)};
  if (parsed.code() != CURLUE_OK && url.contains("://")) {
    return fail(Blame::usage, "the URL cannot be read: {}", curl_url_strerror(parsed.code()));
  }
  if (!parsed.is_http() && parsed.get(CURLUPART_SCHEME) != "sftp") {
    return fail(Blame::usage, "a URL must begin with https://, http:// or sftp://");
  }
  if (!parsed.get(CURLUPART_PASSWORD).empty() || (parsed.is_http() && !parsed.get(CURLUPART_USER).empty())) {
    return fail(Blame::usage, "the URL holds credentials; name them instead, as in {}",
                R"(auth = { type = "basic", username = "me", password_env = "VENDOR_PASSWORD" })");
  }
  if (parsed.is_http()) parsed.drop(CURLUPART_FRAGMENT);
  return parsed.get(CURLUPART_URL);
}

std::string public_url(std::string_view url) {
  if (is_sftp(url)) return to_utf8(url);
  return to_utf8(rewritten(url, [](std::string_view param) {
    if (!may_be_key(param)) return std::string{param};
    return std::string{param.substr(0, param.find('=') + 1)} + "***";
  }));
}

bool is_secret_name(std::string_view name) {
  const std::string lower = ascii_lower(name);
  const std::array endings{"key",       "token", "secret",        "password",   "pass",   "pwd",   "sig",
                           "signature", "auth",  "authorization", "credential", "cookie", "appid", "app_id"};
  return std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

bool is_sftp(std::string_view url) { return ascii_lower(url.substr(0, 5)) == "sftp:"; }

std::string origin_of(std::string_view url) {
  const Parsed parsed{url};
  return formatted("{}://{}:{}", parsed.get(CURLUPART_SCHEME), ascii_lower(parsed.get(CURLUPART_HOST)),
                   parsed.get(CURLUPART_PORT, CURLU_DEFAULT_PORT));
}

bool is_at_home(std::string_view home, std::string_view url) {
  const std::string from = origin_of(home), to = origin_of(url);
  return from == to || (from.starts_with("http:") && from.ends_with(":80") &&
                        to == "https" + from.substr(4, from.size() - 6) + "443");
}

Result<std::string> resolve_url(std::string_view base, std::string_view reference) {
  Parsed parsed{base};
  parsed.set(reference);
  if (parsed.code() != CURLUE_OK || !parsed.is_http()) return fail(Blame::outside, "not an http or https URL");
  for (const CURLUPart part : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_FRAGMENT}) parsed.drop(part);
  return parsed.get(CURLUPART_URL);
}

Target target_of(std::string_view url) {
  url.remove_prefix(std::min(url.find("//") + 2, url.size()));
  const std::size_t query = std::min(url.find('?'), url.size()), path = std::min(url.find('/'), query);
  return {url.substr(0, path), url.substr(path, query - path), url.substr(std::min(query + 1, url.size()))};
}

std::string percent_decoded(std::string_view text) {
  if (text.empty()) return "";
  int size = 0;
  const std::unique_ptr<char, decltype(&curl_free)> decoded{
      curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size), curl_free};
  GL_ASSERT(decoded != nullptr);
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string form_encoded(const Pairs& params) {
  std::vector<std::string> parts;
  for (const auto& [name, value] : params) parts.push_back(percent_encoded(name) + '=' + percent_encoded(value));
  return join(parts, "&");
}

std::string with_params(std::string_view url, const Pairs& params) {
  std::string result{url};
  for (const auto& param : params) result = without_param(result, param.first);
  return params.empty() ? result : result + (result.contains('?') ? '&' : '?') + form_encoded(params);
}

std::vector<std::string> keys_in(std::string_view url) {
  std::vector<std::string> keys;
  for (const std::string_view param : params_of(url)) {
    if (may_be_key(param)) keys.push_back(percent_decoded(param.substr(param.find('=') + 1)));
  }
  return keys;
}

std::string without_keys_of(std::string_view url, std::string_view from) {
  const std::vector<std::string_view> ours = params_of(from);
  return rewritten(url, [&](std::string_view param) {
    return may_be_key(param) && std::ranges::contains(ours, param) ? "" : param;
  });
}

std::string with_keys_of(std::string_view url, std::string_view from) {
  std::string result{url};
  for (const std::string_view param : params_of(from)) {
    if (may_be_key(param) && !std::ranges::contains(params_of(url), name_in(param), name_in))
      result.append(result.contains('?') ? "&" : "?").append(param);
  }
  return result;
}

std::string without_param(std::string_view url, std::string_view name) {
  const std::string encoded = percent_encoded(name);
  return rewritten(
      url, [&](std::string_view param) { return name_in(param) == name || name_in(param) == encoded ? "" : param; });
}

}  // namespace gateline::fetch
