#pragma once

#include "base/file.h"
#include "fares/aligned_file.h"
#include "lake/records.h"
#include "pipeline/fares_reconcile.h"

/// The results of `align` and `reconcile` as rows, JSON, CSV and text.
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

/// In the order of fares::open_item_columns().
using ItemCells = std::array<lake::Cell, 13>;
ItemCells cells_of(const OpenItem& item);
std::string item_text(const OpenItem& item);

/// Open items for a spreadsheet, in which no text can become a formula.
class ItemsCsv {
 public:
  static Result<ItemsCsv> create(const std::string& path);

  Result<> add(const ItemCells& cells);
  Result<> close() { return file_.write(std::exchange(text_, "")); }

 private:
  explicit ItemsCsv(File file) : file_(std::move(file)) {}

  File file_;
  std::string text_;
};

}  // namespace gateline::pipeline
