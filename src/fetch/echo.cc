#include "fetch/echo.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"
#include "fetch/url.h"

namespace gateline::fetch {
namespace {

constexpr std::size_t kTellingLength = 6, kUniqueLength = 20;

void blot(std::span<char> text, std::string_view word) {
  if (word.empty()) return;
  while (char* found = static_cast<char*>(memmem(text.data(), text.size(), word.data(), word.size()))) {
    std::fill_n(found, word.size(), '*');
    text = text.subspan(found - text.data() + word.size());
  }
}

/// No escaping touches letters, digits and "-_.", so the runs of those go too.
void blot_any_spelling(std::span<char> text, const std::string& credential) {
  blot(text, credential);
  blot(text, percent_encoded(credential));
  std::string runs = credential;
  std::ranges::replace_if(
      runs, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '_' && c != '.'; }, ' ');
  for (const std::string_view run : split(runs, ' ')) {
    if (run.size() >= kTellingLength) blot(text, run);
  }
}

bool is_complaint(std::string_view body) {
  constexpr std::size_t kLongest = 1024;
  const std::string start = ascii_lower(trim(body.substr(0, kLongest)));
  // A snapshot too can start with a line feed and '<', but then comes a control character.
  if (start.size() > 1 && start[0] == '<' && start[1] > ' ') return true;
  constexpr std::array kWords{"error", "invalid", "denied", "unauthori", "expired", "exceeded"};
  return body.size() <= kLongest && std::ranges::any_of(kWords, [&](const char* word) { return start.contains(word); });
}

}  // namespace

void blot_answer(std::string& body, std::span<const std::string> credentials, std::string_view url) {
  blot_credentials(body, is_complaint(body) ? std::string_view{} : body, credentials, url);
}

void blot_credentials(std::string& text, std::string_view data, std::span<const std::string> credentials,
                      std::string_view url) {
  const std::span<char> all{text};
  const std::size_t begin = data.empty() ? 0 : data.data() - text.data();
  const auto blot_around = [&](const std::string& credential) {
    blot_any_spelling(all.first(begin), credential);
    blot_any_spelling(all.subspan(begin + data.size()), credential);
  };
  for (const std::string& key : keys_in(url)) {
    if (key.size() >= kTellingLength) blot_around(key);
  }
  for (const std::string& credential : credentials) {
    blot_around(credential);
    if (credential.size() < kUniqueLength) continue;
    blot(all.subspan(begin, data.size()), credential);
    if (const std::string encoded = percent_encoded(credential); encoded != credential)
      blot(all.subspan(begin, data.size()), encoded);
  }
}

std::string without_credentials(std::string url, std::span<const std::string> credentials) {
  const std::string query{target_of(url).query};
  for (const std::string_view param : split(query, '&')) {
    const std::string_view name = param.substr(0, param.find('='));
    const std::string value = percent_decoded(param.substr(name.size()));
    const auto is_carried = [&](const std::string& credential) {
      return value.ends_with(credential) && (credential.size() >= kUniqueLength || is_secret_name(name));
    };
    if (std::ranges::any_of(credentials, is_carried)) url = without_param(url, name);
  }
  return url;
}

}  // namespace gateline::fetch
