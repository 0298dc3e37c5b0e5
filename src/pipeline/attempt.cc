#include "pipeline/attempt.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "lake/layout.h"
#include "report/lines.h"

namespace gateline::pipeline {

Attempt::Attempt(lake::FeedLog& log, const std::string& input, const Origin* origin)
    : log_(log), run_(log), origin_(origin) {
  if (origin != nullptr) {
    run_.source_url = origin->url;
    outcomes_ = origin->failed_attempts;
    return;
  }
  std::error_code ignored;
  run_.source_url = input == kStandardInput ? input : to_utf8(std::filesystem::absolute(input, ignored).string());
  is_intake_ = !input.contains(lake::feed_folder(lake::kRaw, run_.feed_id));
}

Attempt::Attempt(lake::FeedLog& log) : log_(log), run_(log), is_intake_(false), origin_(nullptr) {}

void Attempt::note_fetch(std::string_view status) {
  outcomes_.push_back({.step = "fetch",
                       .status = status,
                       .started = origin_ != nullptr ? origin_->started : run_.started,
                       .ended = Instant::now(),
                       .http_status = origin_ != nullptr ? origin_->http_status : std::nullopt});
}

void Attempt::set_marks(lake::Transaction& transaction) const {
  if (origin_ == nullptr || !origin_->marks) return;
  for (const auto& [name, json] : origin_->marks(summary_)) transaction.set_mark(name, json);
}

void Attempt::note_archived(const Raw& raw) {
  run_.raw_path = raw.key;
  run_.sha256 = raw.sha256;
  note_fetch("archived");
}

void Attempt::note_steps(std::span<const Notice> notices, Instant parsed, Instant judged, std::string_view last_step) {
  std::vector<std::string> grave;
  for (const Notice& notice : notices) {
    if (notice.tier == Tier::p0 && !std::ranges::contains(grave, notice.rule->code))
      grave.emplace_back(notice.rule->code);
  }
  const bool blocked = summary_.status == Status::blocked || summary_.published_blocked;
  const std::string error_class = blocked ? "blocked" : "";
  const std::string error = grave.empty() && blocked ? "no_trips" : join(grave, ", ");
  auto tables = summary_.tables;
  if (tables.empty()) tables.emplace_back();
  const Instant now = Instant::now();
  for (const auto& [table, tally] : tables) {
    outcomes_.push_back({"parse", table, "parsed", true, "", "", tally.total, std::nullopt, run_.started, parsed});
    outcomes_.push_back({"validate", table, blocked ? "blocked" : "passed", !blocked, error_class, error, tally.total,
                         tally, parsed, judged});
    outcomes_.push_back({last_step, table, name_of(summary_.status), summary_.status != Status::blocked, error_class,
                         error, tally.total, tally, judged, now, std::nullopt, summary_.published_blocked});
  }
}

void Attempt::note_failure(const Error& error, std::string error_class) {
  summary_ = {.status = Status::failed, .error = error};
  remarks_.clear();
  std::erase_if(outcomes_, [](const lake::Outcome& outcome) { return outcome.step != "fetch"; });
  const bool in_fetch = origin_ != nullptr && step_ == "fetch";
  outcomes_.push_back({.step = step_,
                       .status = "failed",
                       .success = false,
                       .error_class = std::move(error_class),
                       .error = error.message,
                       .started = in_fetch ? origin_->started : run_.started,
                       .ended = Instant::now(),
                       .http_status = in_fetch ? origin_->http_status : std::nullopt});
}

Result<> Attempt::commit(lake::Transaction& transaction, std::span<const Notice> notices,
                         std::span<const NotRun> not_run, std::string_view state) {
  GL_TRY(lake::write_notices(transaction, run_, notices, not_run, report::samples_json));
  GL_TRY(lake::write_outcomes(transaction, run_, outcomes_));
  set_marks(transaction);
  const Result<> committed = transaction.commit(run_.id, name_of(summary_.status), state);
  past_commit_ = transaction.committed();
  return committed;
}

void Attempt::conclude(const Result<>& attempted, std::string_view state) {
  if (!attempted) {
    const Error& error = attempted.error();
    note_failure(error, error.blame == Blame::outside ? "io_error" : "data_error");
  }
  if (!attempted && !past_commit_) {
    // If this fails too, the lake cannot be written, which the first error says already.
    lake::Transaction transaction{log_};
    set_marks(transaction);
    if (lake::write_outcomes(transaction, run_, outcomes_)) std::ignore = transaction.commit(run_.id, "failed", state);
  }
  summary_.feed_id = run_.feed_id;
  summary_.run_id = run_.id;
  summary_.raw_path = run_.raw_path;
}

}  // namespace gateline::pipeline
