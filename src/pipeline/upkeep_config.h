#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace gateline::pipeline {

class Section;

/// What becomes of a feed's data once it is in the lake.
struct Upkeep {
  /// How long `compact` leaves its raw files; nothing is for ever.
  std::optional<std::chrono::milliseconds> raw_retention;
  /// The folder or bucket in which every run brings its JSON Lines up to date, or empty.
  std::string export_jsonl;
  /// Empty for all.
  std::vector<std::string> export_tables;
};

/// Reads the keys of those names. One that is absent leaves its value as it is.
Result<> read_upkeep(Section& section, Upkeep& upkeep);

}  // namespace gateline::pipeline
