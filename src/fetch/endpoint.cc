#include "fetch/endpoint.h"

#include <algorithm>
#include <cstdlib>

#include "base/characters.h"
#include "base/settings_file.h"
#include "base/text.h"

namespace gateline::fetch {

Result<std::string> Secret::read() const {
  const std::string place =
      file.empty() ? "the environment variable " + printable(variable) : "the file " + printable(file);
  std::string stored;
  if (!file.empty()) {
    Result<std::string> content = read_settings_file(file);
    if (!content) return fail(Blame::usage, "{}", content.error().message);
    stored = *std::move(content);
  } else if (const char* value = std::getenv(variable.c_str())) {
    stored = value;
  } else {
    return fail(Blame::usage, "{} is not set", place);
  }
  const std::string_view secret = trim(without_bom(stored));
  // A file is empty for a moment while it is rewritten, which is worth another attempt.
  if (secret.empty()) return fail(file.empty() ? Blame::usage : Blame::outside, "{} is empty", place);
  if (std::ranges::any_of(secret, [](char c) { return c != ' ' && is_padding(c); })) {
    return fail(Blame::usage, "{} must hold the secret alone, on one line, in UTF-8", place);
  }
  return std::string{secret};
}

}  // namespace gateline::fetch
