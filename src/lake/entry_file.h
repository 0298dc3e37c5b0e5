#pragma once

#include "lake/commit.h"

/// How a feed's entries are kept in _commits/.
namespace gateline::lake {

/// As an entry holds a state or a mark: JSON less its white space, or empty for none.
std::string compact_json(std::string_view text);
std::string spell_entry(const Entry& entry);

struct LogEnd {
  /// The number of the last entry, or 0.
  std::uint64_t last = 0;
  /// Whether the hint names it, which it does only once the entry is finished.
  bool is_hinted = false;
};

Result<LogEnd> find_end(Store& store, std::string_view feed_id);
Result<> write_hint(Store& store, std::string_view feed_id, std::uint64_t sequence);

}  // namespace gateline::lake
