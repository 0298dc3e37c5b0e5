#pragma once

#include <span>
#include <string_view>

#include "lake/parquet_schema.h"

/// The tables under valid/fares, each partitioned by the taps' feed_id and service_date, with one part a partition.
namespace gateline::fares {

/// Amounts are in ten-thousandths.
inline constexpr int kScale = 4;

inline constexpr std::string_view kAlignedTaps = "aligned_taps";
inline constexpr std::string_view kReconciliation = "reconciliation";
inline constexpr std::string_view kOpenItems = "open_items";

/// A row for each tap.
std::span<const lake::ColumnSpec> aligned_tap_columns();
/// A row for each business day and currency.
std::span<const lake::ColumnSpec> reconciliation_columns();
/// A row for each thing that keeps a day from balancing.
std::span<const lake::ColumnSpec> open_item_columns();

}  // namespace gateline::fares
