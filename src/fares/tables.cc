#include "fares/tables.h"

#include <vector>

namespace gateline::fares {
namespace {

using lake::Type;

lake::ColumnSpec money(const char* name) { return {name, Type::decimal, kScale}; }

}  // namespace

std::span<const lake::ColumnSpec> aligned_tap_columns() {
  static const std::vector<lake::ColumnSpec> columns{
      {"transaction_id"},
      {"tap_timestamp", Type::timestamp},
      {"device_id"},
      {"fare_media_type"},
      {"transaction_type"},  // fare or refund
      money("amount"),       // Never negative.
      {"currency"},
      {"vehicle_id"},
      {"trip_id"},
      {"start_secs", Type::int32},  // With trip_id, it names a run of a frequency-based trip.
      {"route_id"},
      {"stop_id"},
      {"stop_sequence", Type::int32},
      {"method"},  // realtime, schedule, stop or unmatched
      {"reason"},  // Why a trip or a stop is missing.
      {"time_gap_secs", Type::int32},
      {"distance_m", Type::int32},
      {"ambiguous", Type::boolean},
      {"version_id"},  // Of the timetable.
      {"source_run_id"},
      {"source_line", Type::int64},
  };
  return columns;
}

std::span<const lake::ColumnSpec> reconciliation_columns() {
  static const std::vector<lake::ColumnSpec> columns{
      {"business_date", Type::date},
      {"currency"},
      {"status"},  // balanced, in_transit or variance
      money("ours"),
      money("theirs"),
      money("variance"),  // ours - theirs, and also the sum of the next eight.
      money("other_day"),
      money("in_transit"),
      money("overdue"),
      money("settled_late"),
      money("amount_differs"),
      money("only_theirs"),
      money("duplicate_reference"),
      money("total_differs"),
      money("unexplained"),  // The sizes of the open items that timing does not excuse, so that none cancel.
      money("refunds"),
      money("quarantined_ours"),
      money("quarantined_theirs"),
      {"taps", Type::int64},
      {"settlements", Type::int64},
      {"matched", Type::int64},
      {"open_items", Type::int64},
      {"quarantined_records", Type::int64},
      {"sources"},  // JSON: what each raw file adds.
      {"settlements_feed_id"},
      {"run_id"},
  };
  return columns;
}

std::span<const lake::ColumnSpec> open_item_columns() {
  static const std::vector<lake::ColumnSpec> columns{
      {"business_date", Type::date},
      {"currency"},
      {"class"},
      {"transaction_id"},
      money("ours"),
      money("theirs"),
      money("variance"),
      {"other_date", Type::date},
      {"ours_raw_path"},
      {"ours_line", Type::int64},
      {"theirs_raw_path"},
      {"theirs_line", Type::int64},
      {"quarantine_entry_id"},
  };
  return columns;
}

}  // namespace gateline::fares
