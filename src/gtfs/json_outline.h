#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gateline::gtfs {

/// A GeoJSON text cut into its features, so that each can be parsed alone and kept as it was written.
struct JsonOutline {
  /// The elements of the root's `features`, as parts of the text.
  std::vector<std::string_view> features;
  /// The text with a 0 in place of each.
  std::string shell;
};

/// Follows only quotes and brackets, and leaves all other syntax to a parser. Gives nothing if they nest past
/// limits::kJsonDepth.
std::optional<JsonOutline> outline(std::string_view json);

}  // namespace gateline::gtfs
