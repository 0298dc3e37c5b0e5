#include "gtfs/rules/periods.h"
#include "gtfs/rules/tables.h"

namespace gateline::gtfs {
namespace {

constexpr Rule kOverlap = error("overlapping_frequency", Domain::temporal, Loss::nothing, Reason::conflict,
                                "prevCsvRowNumber,prevEndTime,currCsvRowNumber,currStartTime,tripId",
                                "A trip has two headways for the same part of the day.",
                                "Start each period no earlier than the one before it ends.");

void check_frequencies(const Feed& feed, Findings& out) {
  using Frequency = Row<kFrequencies>;
  const auto frequencies = feed.rows<kFrequencies>();
  std::vector<Frequency> timed;
  for (const Frequency row : frequencies) {
    check_period(row, out);
    if (row.has("trip_id") && row.has("start_time") && row.has("end_time")) timed.push_back(row);
  }
  // Rows with the same period are compared in order of headway.
  std::ranges::stable_sort(timed, {}, [](Frequency row) { return row.integer("headway_secs"); });
  const KeyIndex& by_trip = frequencies.index("trip_id");
  const auto trip_of = [&](Frequency row) { return by_trip.first(row.index()); };
  for_each_overlap(std::move(timed), trip_of, [&](Frequency earlier, Frequency later) {
    out.add<kOverlap>(later.at("start_time"), earlier.line(), earlier.time("end_time"), later.line(),
                      later.time("start_time"), later.text("trip_id"));
  });
}

}  // namespace

Checks frequency_checks() {
  return {{{&kRangeOutOfOrder, &kRangeEqual, &kOverlap}, {&kFrequencies}, on_tables<check_frequencies>}};
}

}  // namespace gateline::gtfs
