#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

/// The sidecar file in which a sender says how many records a file has.
namespace gateline::pipeline {

inline constexpr std::size_t kManifestBytes = 1 << 20;

/// Fills in a pattern's {name} and {stem} for a file's bare name.
std::string manifest_name(std::string_view pattern, std::string_view file);

/// Finds the count for `file`. A text that has none, or several, is the data's fault. One that `is_shared` by a
/// folder may be about other files so far.
Result<std::uint64_t> read_manifest(std::string text, std::string_view file, bool is_shared);

}  // namespace gateline::pipeline
