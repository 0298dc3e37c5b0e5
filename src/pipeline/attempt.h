#pragma once

#include <span>
#include <string>
#include <vector>

#include "lake/journal.h"
#include "pipeline/origin.h"
#include "pipeline/raw.h"
#include "pipeline/summary.h"

namespace gateline::pipeline {

struct RunFacts;

/// What the runs of every kind of data share: their steps go on record, and they end in one commit, even if they fail.
class Attempt {
 protected:
  /// `origin` is for an input that was fetched, and must outlive this.
  Attempt(lake::FeedLog& log, const std::string& input, const Origin* origin = nullptr);
  /// For work on what the lake already holds, which says nothing of how fresh or sound the feed's source is.
  explicit Attempt(lake::FeedLog& log);

  void note_fetch(std::string_view status);
  void note_archived(const Raw& raw);
  /// For a copy that failed after it was named: no outcome may name a file that raw/ lacks.
  void forget_archived();
  /// The steps after the fetch, for each table of the summary. `last_step` is publish or replay.
  void note_steps(std::span<const Notice> notices, Instant parsed, Instant judged,
                  std::string_view last_step = "publish");
  void note_failure(const Error& error, std::string error_class);
  /// Adds the notices and outcomes to a transaction, and commits it.
  Result<> commit(lake::Transaction& transaction, std::span<const Notice> notices, std::span<const NotRun> not_run,
                  std::string_view state);
  /// Completes the summary. A failure is committed with `state`, if the lake can still be written.
  void conclude(const Result<>& attempted, std::string_view state);

  lake::FeedLog& log_;
  lake::Run run_;
  std::string_view step_ = "fetch";
  std::vector<lake::Outcome> outcomes_;
  Summary summary_;
  /// For people: where the data went, and what that replaced.
  std::vector<std::string> remarks_;
  /// When each of the notices that are committed was made, if not at the start of the run.
  std::vector<Instant> notice_times_;
  /// Whether it takes in what the source offers now. An input from the lake's own archive makes it a replay instead.
  bool is_intake_ = true;
  /// Whether `run` brought its input, and not `ingest`.
  bool is_fetched_ = false;

 private:
  /// Commits the outcomes, with the marks that say how the run ended.
  Result<> commit_outcomes(lake::Transaction& transaction, std::span<const Notice> notices, std::string_view state);
  [[nodiscard]] RunFacts facts(std::span<const Notice> notices) const;

  const Origin* origin_;
  bool past_commit_ = false;
};

}  // namespace gateline::pipeline
