#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "table/batch.h"
#include "table/key_index.h"

namespace gateline {

/// Something that the parser noticed about a cell. The caller decides which rule that is.
struct CellProblem {
  enum Type : std::uint8_t {
    /// Blank, though required or recommended.
    missing,
    // With these the cell stays filled.
    padded,
    unprintable_id,
    unlisted_value,
    overlong,
    // With these it is broken.
    undecodable,
    replacement_character,
    line_break,
    invalid,
    out_of_range,
    unstorable_amount,
  };
  std::uint32_t row;
  std::uint16_t slot;
  Type type;
};

/// The longest value that raises no `overlong`.
inline constexpr std::size_t kUsualValueLength = 4096;

struct ParseOptions {
  /// For phone numbers; empty accepts them all.
  std::string_view country;
  /// By slot, where to look references up. May be shorter than the slots, and hold nulls.
  std::span<const KeyIndex* const> targets;
};

/// Fills `batch.columns` from `batch.rows`, a column at a time, and appends what it notices.
void parse_columns(Batch& batch, const ParseOptions& options, std::vector<CellProblem>& problems);

}  // namespace gateline
