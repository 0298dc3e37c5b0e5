#pragma once

#include <string_view>
#include <vector>

namespace gateline::gtfs {

class Context;

/// Adds the hooks that list the optional parts of GTFS that a feed uses, by the canonical validator's names and in its
/// order.
void list_features(Context& context, std::vector<std::string_view>& features);

}  // namespace gateline::gtfs
