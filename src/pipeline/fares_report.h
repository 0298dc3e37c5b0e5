#pragma once

#include "fares/aligned_file.h"
#include "lake/records.h"
#include "pipeline/fares_reconcile.h"

/// The results of `align` and `reconcile` as rows, JSON and text.
namespace gateline::pipeline {

/// With two decimals, or more if it has them.
std::string money_text(fares::Money units);

/// A line for each day.
std::string aligned_json(std::string_view taps_id, std::span<const fares::AlignedDay> days);
std::string aligned_text(std::string_view taps_id, std::span<const fares::AlignedDay> days);
/// "1,200 taps on 2 days, 98.5% with a trip"
std::string aligned_summary(std::span<const fares::AlignedDay> days);

void write_line(const Reconciled& result, const ReconciledLine& line, lake::RecordWriter& writer);
/// A line for each day and currency.
std::string reconciled_json(const Reconciled& result);
std::string reconciled_text(const Reconciled& result);
std::string reconciled_summary(const Reconciled& result);

void write_item(const OpenItem& item, lake::RecordWriter& writer);
std::string item_text(const OpenItem& item);

}  // namespace gateline::pipeline
