#include "gtfs/rules/periods.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kOneEndOnly =
    error("timeframe_only_start_or_end_time_specified", Domain::temporal, Loss::row, Reason::missing_field,
          "csvRowNumber", "A timeframe has only a start or only an end.", "Give both, or neither for the whole day.");
constexpr Rule kPastMidnight =
    error("timeframe_start_or_end_time_greater_than_twenty_four_hours", Domain::temporal, Loss::row,
          Reason::out_of_range, "csvRowNumber,fieldName,time", "A timeframe runs past 24:00:00.",
          "Split it at midnight, and put the second part on the next day's service.");
constexpr Rule kOverlap =
    error("timeframe_overlap", Domain::temporal, Loss::nothing, Reason::conflict,
          "prevCsvRowNumber,prevEndTime,currCsvRowNumber,currStartTime,timeframeGroupId,serviceId",
          "Two timeframes of one group and service overlap.", "Merge them, or start one where the other ends.");

void check_timeframes(const Feed& feed, Findings& out) {
  using Timeframe = Row<kTimeframes>;
  constexpr ServiceTime kMidnight{24 * 3600};
  constexpr std::array<Name<kTimeframes, time_kind>, 2> kEnds{"start_time", "end_time"};
  std::vector<Timeframe> readable;
  for (const Timeframe row : feed.rows<kTimeframes>()) {
    check_period(row, out);
    if (const auto missing = missing_half(row, "start_time", "end_time")) {
      out.add<kOneEndOnly>(row.at(*missing), row.line());
    }
    for (const auto end : kEnds) {
      if (row.time(end) > kMidnight) out.add<kPastMidnight>(row.at(end), row.line(), end.text(), row.time(end));
    }
    if (row.has("service_id") && !row.broken("timeframe_group_id") && !row.broken("start_time") &&
        !row.broken("end_time")) {
      readable.push_back(row);
    }
  }
  const auto group_of = [](Timeframe row) { return std::pair{row.text("timeframe_group_id"), row.text("service_id")}; };
  for_each_overlap(std::move(readable), group_of, [&](Timeframe earlier, Timeframe later) {
    out.add<kOverlap>(later.at("start_time"), earlier.line(), earlier.time("end_time"), later.line(),
                      later.time("start_time"), later.text("timeframe_group_id"), later.text("service_id"));
  });
}

}  // namespace

Checks timeframe_checks() {
  return {{{&kRangeOutOfOrder, &kRangeEqual, &kOneEndOnly, &kPastMidnight, &kOverlap},
           {&kTimeframes},
           on_tables<check_timeframes>}};
}

}  // namespace gateline::gtfs
