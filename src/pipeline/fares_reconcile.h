#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fares/reconcile.h"
#include "pipeline/config.h"
#include "pipeline/run_budget.h"

namespace gateline::pipeline {

/// A row of `reconciliation`.
struct ReconciledLine {
  /// What one run's input adds.
  struct Source {
    fares::Side side;
    std::string run_id, raw_path;
    fares::Sum sum;
  };

  Date date;
  std::string currency;
  fares::Balance balance;
  fares::Line figures;
  std::vector<Source> sources;
};

/// A row of `open_items`. An item that is about a whole day has no transaction_id.
struct OpenItem {
  struct Half {
    std::int64_t amount;
    std::string_view raw_path;
    std::uint32_t line;
  };

  Date date;
  std::string_view currency;
  fares::Cause cause;
  std::string_view transaction_id;
  std::int64_t variance;
  std::optional<Half> ours, theirs;
  std::optional<Date> other_date;
  std::string_view quarantine_entry_id;
};

struct Reconciled {
  std::string taps_id, settlements_id, run_id;
  std::vector<ReconciledLine> lines;
  /// How many lines have a variance. If nothing had changed, it is as many as there were the last time.
  std::uint64_t variances = 0;
  /// The first few that are not in transit, a line of text each.
  std::vector<std::string> first_items;
};

struct ReconcileRequest {
  std::string taps_id;
  ReconcileConfig settings;
  /// With none, the days that may have changed since it was last called so, which the first time are all.
  std::optional<fares::Period> period;
  /// The day by which an item is overdue or not; today if none.
  std::optional<Date> as_of;
};

/// Compares a feed's taps with their settlements, and commits the result.
Result<Reconciled> reconcile_taps(lake::Store& store, const Config& config, const ReconcileRequest& request,
                                  const Admit& admit = admit_at_once);

}  // namespace gateline::pipeline
