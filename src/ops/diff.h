#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/timetable.h"

namespace gateline::ops {

/// An empty text is a blank.
struct FieldChange {
  std::string field, before, after;
};

struct RowChange {
  std::string id;
  /// What people know it by.
  std::string name;
  std::vector<FieldChange> fields;
  /// For a trip that is the same under another ID, the one that it had.
  std::string old_id;
};

/// Each list is in the order of the rows.
struct RowChanges {
  std::uint64_t before = 0, after = 0;
  std::vector<RowChange> added, removed, changed, renamed;
};

/// A date on which the number of trips differs.
struct DayChange {
  Date date;
  std::uint64_t before = 0, after = 0;
};

/// A total is 0 if there was no finding, and nothing if the rule was not run.
struct FindingChange {
  std::string tier, rule, table;
  std::optional<std::uint64_t> before, after;
};

/// Another table whose rows differ, in more than their order.
struct TableChange {
  std::string_view table;
  std::uint64_t before = 0, after = 0;
};

struct Diff {
  const Timetable &before, &after;
  RowChanges routes, stops, trips;
  /// The numbers of dates with a trip.
  std::uint64_t days_before = 0, days_after = 0;
  std::vector<DayChange> days;
  std::vector<FindingChange> findings;
  std::vector<TableChange> tables;

  /// Lists at most `limit` of each kind of change, or all for 0.
  [[nodiscard]] std::string text(std::size_t limit) const;
  [[nodiscard]] std::string json() const;
};

Result<Diff> diff(const lake::FeedLog& log, const Timetable& before, const Timetable& after);

}  // namespace gateline::ops
