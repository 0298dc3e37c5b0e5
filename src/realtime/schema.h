#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "lake/parquet_schema.h"
#include "table/schema.h"

namespace gateline::realtime {

/// The kind of feed, in a config and after --kind.
inline constexpr std::string_view kKind = "gtfs-rt";

/// Each is stored under lake::realtime_root(name), partitioned by feed_id and by dt, the UTC day of snapshot_time.
inline constexpr Table kVehiclePositions{"vehicle_positions"};
inline constexpr Table kTripUpdates{"trip_updates"};
inline constexpr Table kServiceAlerts{"service_alerts"};
inline constexpr std::array kTables{&kVehiclePositions, &kTripUpdates, &kServiceAlerts};

/// The stored columns of one of kTables. An entity's first row is the one whose `row_index` is 0.
std::span<const lake::ColumnSpec> columns_of(const Table& table);

}  // namespace gateline::realtime
