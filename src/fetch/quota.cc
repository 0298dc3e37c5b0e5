#include "fetch/quota.h"

#include <curl/curl.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace gateline::fetch {
namespace {

std::optional<double> number_in(std::string_view text) {
  text = trim(text);
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc{} || end != text.end() || !(number >= 0 && number < 1e18)) return std::nullopt;
  return number;
}

/// In Unix seconds, from an HTTP date or from ISO 8601 in UTC.
std::optional<double> date_in(std::string text) {
  if (text.size() >= 20 && text[10] == 'T' && (text.ends_with('Z') || text.ends_with("+00:00"))) {
    text = text.substr(0, 4) + text.substr(5, 2) + text.substr(8, 2) + ' ' + text.substr(11, 8) + " GMT";
  }
  const time_t seconds = text.contains(':') ? curl_getdate(text.c_str(), nullptr) : -1;
  return seconds < 0 ? std::nullopt : std::optional<double>{seconds};
}

Duration span_of(double seconds) {
  return Duration{static_cast<std::int64_t>(std::ceil(std::clamp<double>(seconds, 0, kLongestWait.count()) * 1000))};
}

double our_time(const Response& response) { return static_cast<double>(response.ended.micros) / 1e6; }

/// Date has whole seconds only, so our own clock is the better one wherever it agrees.
double server_time(const Response& response) {
  const double ours = our_time(response), theirs = date_in(response.header("date")).value_or(ours);
  return ours >= theirs && ours < theirs + 1.1 ? ours : theirs;
}

std::optional<Duration> reset_in(const std::string& text, const Response& response, bool in_milliseconds) {
  const std::optional<double> number = number_in(text);
  if (number && *number < 1e9) return span_of(in_milliseconds ? *number / 1000 : *number);
  const std::optional<double> time = !number ? date_in(text) : *number < 1e12 ? *number : *number / 1000;
  if (!time) return std::nullopt;
  return span_of(*time - server_time(response));
}

/// The number after `name=` among parts such as `"hourly";r=12;t=40`.
std::optional<double> parameter(std::string_view parts, char separator, std::string_view name) {
  for (std::string_view part : split(parts, separator)) {
    part = trim(part);
    if (part.starts_with(name) && part.substr(name.size()).starts_with('='))
      return number_in(part.substr(name.size() + 1));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Duration> retry_after(const Response& response) {
  const std::string text = response.header("retry-after");
  if (const std::optional<double> seconds = number_in(text)) return span_of(*seconds);
  const std::optional<double> date = date_in(text);
  if (!date) return std::nullopt;
  return span_of(*date - date_in(response.header("date")).value_or(our_time(response)));
}

std::optional<Quota> read_quota(const Response& response, const QuotaHeaders& names) {
  std::optional<Quota> tightest;
  const auto offer = [&](std::optional<double> remaining, Duration reset) {
    if (!remaining) return;
    const Quota quota{static_cast<std::int64_t>(*remaining), reset};
    if (!tightest || std::pair{quota.remaining, -reset} < std::pair{tightest->remaining, -tightest->reset})
      tightest = quota;
  };
  const auto offer_headers = [&](const std::string& remaining, const std::string& reset, int window_seconds) {
    const std::optional<double> left = number_in(response.header(remaining));
    if (!left) return;
    const auto until = reset_in(response.header(reset), response, names.reset_in_milliseconds);
    offer(left, until.value_or(span_of(window_seconds)));
  };

  if (!names.remaining.empty()) offer_headers(names.remaining, names.reset, 1);
  const std::string list = response.header("ratelimit");
  for (const std::string_view item : split(list, ','))
    offer(parameter(item, ';', "r"), span_of(parameter(item, ';', "t").value_or(0)));
  offer(parameter(list, ',', "remaining"), span_of(parameter(list, ',', "reset").value_or(1)));
  for (const auto& [name, value] : response.headers) {
    for (const std::string prefix : {"ratelimit-", "x-ratelimit-", "x-rate-limit-"}) {
      if (!name.starts_with(prefix + "remaining")) continue;
      const std::string window = name.substr(prefix.size() + std::string_view{"remaining"}.size());
      offer_headers(name, window.empty() && !names.reset.empty() ? names.reset : prefix + "reset" + window,
                    window == "-minute" || window == "-hour" || window == "-day" ? 60 : 1);
    }
  }
  return tightest;
}

std::optional<int> read_ceiling(const Response& response) {
  const std::string list = response.header("ratelimit-policy");
  for (const std::string_view item : split(list, ',')) {
    const std::optional<double> quota = parameter(item, ';', "q");
    if (quota && item.contains(R"(qu="concurrent-requests")")) return static_cast<int>(std::clamp(*quota, 1.0, 1e6));
  }
  return std::nullopt;
}

}  // namespace gateline::fetch
