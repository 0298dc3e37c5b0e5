#pragma once

#include <algorithm>
#include <tuple>
#include <vector>

#include "gtfs/rules/common.h"

/// For the tables whose rows cover a part of the day, from start_time to end_time.
namespace gateline::gtfs {

/// Reports a period that has no length.
template <const Table& T>
void check_period(Row<T> row, Findings& out) {
  if (!row.has("start_time") || !row.has("end_time")) return;
  const ServiceTime start = row.time("start_time"), end = row.time("end_time");
  if (start > end) {
    report_out_of_order<T, time_kind>(row, "start_time", "end_time", std::nullopt, kRangeOutOfOrder.cost, out);
  } else if (start == end) {
    out.add<kRangeEqual>(row.at("end_time"), T.file, row.line(), std::nullopt, "start_time", "end_time", end);
  }
}

/// Calls `report(earlier, later)` for each row that starts before the end of the one before it in its group.
template <const Table& T, class GroupOf, class Report>
void for_each_overlap(std::vector<Row<T>> rows, const GroupOf& group_of, const Report& report) {
  std::ranges::stable_sort(
      rows, {}, [&](Row<T> row) { return std::tuple{group_of(row), row.time("start_time"), row.time("end_time")}; });
  for (std::size_t at = 1; at < rows.size(); ++at) {
    const Row<T> earlier = rows[at - 1], later = rows[at];
    if (group_of(earlier) == group_of(later) && later.time("start_time") < earlier.time("end_time")) {
      report(earlier, later);
    }
  }
}

}  // namespace gateline::gtfs
