#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/id_map.h"
#include "formats/csv_line.h"
#include "formats/source.h"

namespace gateline::csv {

/// What a quick first pass learns about a file whose rows belong in groups, such as the stop times of a trip.
/// With it, the second pass can take whole groups in parallel, and nothing that it finds is provisional.
struct Survey {
  struct Block {
    std::uint32_t bytes;
    std::uint32_t first_line;
    /// Whether it holds rows of a scattered key.
    bool has_strays;
  };
  /// The text in pieces, cut only where the key changes.
  std::vector<Block> blocks;
  /// The tags of the keys whose rows are not all together.
  TagMap scattered;
  /// So many are scattered that the survey stopped telling them apart.
  bool all_scattered = false;
  /// Roughly how much text the scattered keys hold.
  std::uint64_t scattered_bytes = 0;
  /// The file has more lines than the limit; the survey stopped there.
  bool too_many_lines = false;

  [[nodiscard]] bool is_scattered(std::string_view key) const {
    return !key.empty() && (all_scattered || scattered.find(tag_of(key)) != kNone);
  }
};

struct SurveyRequest {
  Dialect dialect;
  /// Without one, every row is a group of its own.
  std::optional<std::size_t> key_column;
  std::uint32_t first_line;
  std::size_t block_bytes;
  /// Sees each piece of text as it is read.
  std::function<void(std::string_view)> observe;
};

/// Reads `start` and then the rest of `source`. Fails past the limits on the size of a row or a group.
Result<Survey> survey(std::string_view start, Source& source, const SurveyRequest& request);

}  // namespace gateline::csv
