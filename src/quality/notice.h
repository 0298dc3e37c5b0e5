#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/geo.h"
#include "quality/rule.h"

namespace gateline {

/// A value in a sample. Texts are valid UTF-8. An empty one is left out of reports.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, LatLon>;

/// One finding, kept in full. Its texts are valid UTF-8.
struct Sample {
  /// The physical line, or 0 for a finding about a whole file or feed.
  std::uint32_t line = 0;
  /// In the order of the rule's sample_fields.
  std::vector<Value> values;
  std::string file;
  std::string field;
  /// The cell as written.
  std::string value;
  /// The start of the row as written, if it was at hand.
  std::string row;
  /// What is particular to this finding, if the rule's summary does not say enough.
  std::string note;
  /// Where it belongs on a map.
  std::optional<LatLon> place;
  /// The position of the field among the row's cells, from 0, if the file has that column.
  std::optional<int> column;
};

/// The findings of one rule, in one table, at one tier.
struct Notice {
  static constexpr std::size_t kMostSamples = 1000;

  const Rule* rule;
  /// Null for a finding about the feed as a whole, or a file that is no table.
  const Table* table;
  Tier tier;
  /// The reason given in the config. A waived finding stays on record, as P2.
  std::optional<std::string> waiver;
  std::uint64_t total = 0;
  /// The first by line, so they do not depend on how the work was shared out.
  std::vector<Sample> samples;
};

/// A rule that could not be checked, in whole or in part.
struct NotRun {
  const Rule* rule;
  std::string reason;
};

/// A sentence for logs and the ledger: the note, or else the rule's summary.
inline std::string_view message_of(const Rule& rule, const Sample& sample) {
  return sample.note.empty() ? rule.summary : sample.note;
}

}  // namespace gateline
