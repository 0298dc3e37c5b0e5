#include "gtfs/json_outline.h"

#include "base/limits.h"
#include "base/text.h"

namespace gateline::gtfs {
namespace {

/// The position of the quote that closes the string at `at`, or past the end.
std::size_t end_of_string(std::string_view json, std::size_t at) {
  for (++at; at < json.size() && json[at] != '"'; ++at) {
    if (json[at] == '\\') ++at;
  }
  return at;
}

}  // namespace

std::optional<JsonOutline> outline(std::string_view json) {
  JsonOutline found;
  int depth = 0;
  bool in_features = false;
  std::string_view last_string;
  // The shell has the text up to here.
  std::size_t copied = 0;
  const auto copy_through = [&](std::size_t at) {
    found.shell += json.substr(copied, at + 1 - copied);
    copied = at + 1;
  };
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char c = json[at];
    if (in_features && depth == 2 && (c == ',' || c == ']' || c == '}')) {
      if (const std::string_view feature = trim(json.substr(copied, at - copied)); !feature.empty()) {
        found.features.push_back(feature);
        found.shell += '0';
      }
      copied = at;
      copy_through(at);
      in_features = c == ',';
    }
    if (c == '"') {
      const std::size_t end = end_of_string(json, at);
      last_string = json.substr(at + 1, end - at - 1);
      at = end;
    } else if (c == '[' || c == '{') {
      if (++depth > limits::kJsonDepth) return std::nullopt;
      if (depth != 2 || c != '[' || last_string != "features") continue;
      in_features = true;
      copy_through(at);
    } else if ((c == ']' || c == '}') && depth > 0) {
      --depth;
    }
  }
  found.shell += json.substr(copied);
  return found;
}

}  // namespace gateline::gtfs
