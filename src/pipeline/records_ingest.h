#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "pipeline/origin.h"
#include "pipeline/records_feed.h"
#include "pipeline/records_ledger.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

struct RecordsRequest {
  /// A file, a pipe or kStandardInput.
  std::string input;
  std::optional<std::uint64_t> expected_rows;
  /// For an input that was fetched.
  const Origin* origin = nullptr;
  /// If set, it gives the bytes, once, and `input` only names them.
  Opener open;
  /// If set, these are judged in place of what `open` gives, which is their start. The rest is in raw/ already.
  std::string_view bytes;
  /// It is the rest of an input whose start was published, so a few bad records are not all there is.
  bool follows_sound = false;

  /// In place of those, an input that is in the lake already.
  std::optional<RecordsInput> archived;
  /// If it has been judged before, the run is a replay, and this is what it may settle.
  Pending* pending = nullptr;
  /// What becomes of its other records: `valid` to judge them too, under the circuit breaker.
  records::Fate others = records::Fate::valid;
  /// Only say what would happen in an empty feed.
  bool is_trial = false;
};

struct RecordsIngested {
  Summary summary;
  std::vector<Notice> notices;
  std::vector<NotRun> not_run;
  /// How many records were published, and where.
  std::uint64_t added = 0;
  std::string folder;

  /// Folds in a later run of the feed. Begin with `{.summary = {.status = Status::unchanged}}`.
  void absorb(RecordsIngested later);
  [[nodiscard]] std::string text(bool colour) const;
};

/// Archives an input, takes it through the gate and commits the result, whatever that is. It fails only before the run
/// has begun; any later failure is in the summary and, if the lake can still be written, in `outcomes`.
Result<RecordsIngested> ingest_records(RecordsFeed& feed, const RecordsRequest& request, Progress& progress);

}  // namespace gateline::pipeline
