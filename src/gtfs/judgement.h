#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "gtfs/overview.h"
#include "gtfs/schema.h"
#include "quality/notice.h"
#include "quality/tally.h"

namespace gateline::gtfs {

/// The result of taking a feed through the checks and the gate.
struct Judgement {
  struct TableTally {
    const Table* table;
    Tally tally;
  };

  /// Gravest tier first, then by code and table.
  std::vector<Notice> notices;
  /// By code. A rule may be here with several reasons.
  std::vector<NotRun> not_run;
  /// The tables that the feed has, in the schema's order.
  std::vector<TableTally> tables;
  Overview overview;
  /// The names of the feed's files, known or not, sorted.
  std::vector<std::string> files;
  /// Why the input could not be read to its end, if so. There is then a P0 notice that says the same, and no table.
  std::optional<std::string> unreadable;

  [[nodiscard]] bool reaches(Tier tier) const {
    return std::ranges::any_of(notices, [&](const Notice& notice) { return notice.tier <= tier && !notice.waiver; });
  }
  [[nodiscard]] bool blocked() const { return reaches(Tier::p0); }

  [[nodiscard]] Tally tally(const Table& table) const {
    const auto found = std::ranges::find(tables, &table, &TableTally::table);
    return found == tables.end() ? Tally{} : found->tally;
  }
  [[nodiscard]] bool has_trips() const { return tally(kTrips).valid > 0 && tally(kStopTimes).valid > 0; }
  [[nodiscard]] Tally sum() const {
    Tally all;
    for (const TableTally& counted : tables) all += counted.tally;
    return all;
  }
};

}  // namespace gateline::gtfs
