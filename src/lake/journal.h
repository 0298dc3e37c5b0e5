#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lake/records.h"
#include "lake/run.h"
#include "quality/notice.h"
#include "quality/tally.h"

/// The tables that say what each run did: `outcomes` and `notices`.
namespace gateline::lake {

/// One step of a run, for one table or for the input as a whole.
struct Outcome {
  /// fetch, parse, validate or publish.
  std::string_view step;
  std::string table;
  std::string_view status;
  bool success = true;
  std::string error_class, error;
  std::optional<std::uint64_t> total;
  /// Where the records went, once they have been judged.
  std::optional<Tally> tally;
  Instant started, ended;
  std::optional<int> http_status;
  /// It was blocked, and the user had its sound part published.
  bool published_blocked = false;
  /// For a run of many inputs. Each that is not empty takes the place of the run's.
  std::string raw_path, sha256, source_url;
};

std::span<const ColumnSpec> outcome_columns();
std::span<const ColumnSpec> notice_columns();

Result<> write_outcomes(Transaction& transaction, const Run& run, std::span<const Outcome> outcomes);

/// A row for each notice, and one with a null total for each rule that was not run. `times` has
/// the `noticed_at` of each notice, or is empty for the start of the run.
Result<> write_notices(Transaction& transaction, const Run& run, std::span<const Notice> notices,
                       std::span<const NotRun> not_run, std::string (*samples_json)(const Notice&),
                       std::span<const Instant> times = {});

}  // namespace gateline::lake
