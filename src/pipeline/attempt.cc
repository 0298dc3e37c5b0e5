#include "pipeline/attempt.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "pipeline/health.h"
#include "pipeline/metrics_marks.h"
#include "report/lines.h"

namespace gateline::pipeline {
namespace {

/// Why a run was blocked. Only a timetable without trips is blocked by no rule.
std::string blockers(std::span<const Notice> notices) {
  std::vector<std::string> grave;
  for (const Notice& notice : notices) {
    if (notice.tier == Tier::p0 && !std::ranges::contains(grave, notice.rule->code))
      grave.emplace_back(notice.rule->code);
  }
  return grave.empty() ? "no_trips" : join(grave, ", ");
}

void add_requests(RunFacts& facts, std::span<const lake::Outcome> outcomes) {
  for (const lake::Outcome& outcome : outcomes) {
    if (outcome.step != "fetch") continue;
    if (outcome.success) {
      facts.answered = outcome.started;
      facts.outage.reset();
    } else if (outcome.status == "failed") {
      if (!facts.outage) facts.outage = RunFacts::Outage{outcome.started};
      ++facts.outage->requests;
      facts.outage->error = outcome.error;
    }
  }
}

}  // namespace

Attempt::Attempt(lake::FeedLog& log, const std::string& input, const Origin* origin)
    : log_(log), run_(log), origin_(origin) {
  if (origin != nullptr) {
    run_.source_url = origin->url;
    outcomes_ = origin->failed_attempts;
    is_fetched_ = true;
    return;
  }
  std::error_code ignored;
  const bool is_path = input != kStandardInput && !input.contains("://");
  run_.source_url = !is_path ? to_utf8(input) : to_utf8(std::filesystem::absolute(input, ignored).string());
  is_intake_ = !is_replay(run_.feed_id, input);
}

Attempt::Attempt(lake::FeedLog& log) : log_(log), run_(log), is_intake_(false), origin_(nullptr) {}

void Attempt::note_fetch(std::string_view status) {
  outcomes_.push_back({.step = "fetch",
                       .status = status,
                       .started = origin_ != nullptr ? origin_->started : run_.started,
                       .ended = Instant::now(),
                       .http_status = origin_ != nullptr ? origin_->http_status : std::nullopt});
}

void Attempt::note_archived(const Raw& raw) {
  run_.raw_path = raw.key;
  run_.sha256 = raw.sha256;
  note_fetch("archived");
}

void Attempt::forget_archived() {
  std::erase_if(outcomes_, [](const lake::Outcome& outcome) { return outcome.status == "archived"; });
  run_.raw_path.clear();
  run_.sha256.clear();
  step_ = "fetch";
}

void Attempt::note_steps(std::span<const Notice> notices, Instant parsed, Instant judged, std::string_view last_step) {
  const bool blocked = summary_.status == Status::blocked || summary_.published_blocked;
  const std::string error_class = blocked ? "blocked" : "";
  const std::string error = blocked ? blockers(notices) : "";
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

RunFacts Attempt::facts(std::span<const Notice> notices) const {
  RunFacts facts{.started = run_.started,
                 .status = summary_.status,
                 .is_intake = is_intake_,
                 .is_fetched = is_fetched_,
                 .raw_path = run_.raw_path};
  if (summary_.error) {
    facts.error = summary_.error->message;
    facts.is_refusal =
        summary_.error->blame == Blame::data &&
        (!run_.raw_path.empty() || (!outcomes_.empty() && outcomes_.back().error_class == "unreadable_input"));
  } else if (summary_.status == Status::blocked) {
    if (!run_.raw_path.empty() || !notices.empty()) facts.error = blockers(notices);
    facts.is_refusal = true;
  }
  if (is_fetched_) add_requests(facts, outcomes_);
  for (const auto& [table, tally] : summary_.tables)
    facts.has_vehicles |= table == "vehicle_positions" || table == "trip_updates";
  facts.counts.add(summary_.status, summary_.tally);
  for (const Notice& notice : notices) facts.counts[notice.tier, notice.rule->domain] += notice.total;
  std::map<std::string, std::string> details{summary_.details.begin(), summary_.details.end()};
  const std::optional<Date> feed_date = Date::from_iso(details["feed_date"]);
  if (feed_date && summary_.status == Status::published)
    facts.version = {run_.version_id, *feed_date, Date::from_iso(details["service_end"])};
  return facts;
}

Result<> Attempt::commit_outcomes(lake::Transaction& transaction, std::span<const Notice> notices,
                                  std::string_view state) {
  GL_TRY(lake::write_outcomes(transaction, run_, outcomes_));
  if (origin_ != nullptr && origin_->marks) {
    for (const auto& [name, json] : origin_->marks(summary_)) transaction.set_mark(name, json);
  }
  Health health = GL_TRY(Health::of(log_));
  if (health.kind.empty()) health.kind = kind_in(state);
  health.note(facts(notices));
  transaction.set_mark(std::string{Health::kMark}, health.mark());
  const Traffic traffic = store_traffic(log_, transaction);

  const Result<> committed = transaction.commit(run_.id, name_of(summary_.status), state);
  past_commit_ = transaction.committed();
  if (past_commit_) note_commit(run_.feed_id, traffic);
  return committed;
}

Result<> Attempt::commit(lake::Transaction& transaction, std::span<const Notice> notices,
                         std::span<const NotRun> not_run, std::string_view state) {
  GL_TRY(lake::write_notices(transaction, run_, notices, not_run, report::samples_json, notice_times_));
  return commit_outcomes(transaction, notices, state);
}

void Attempt::conclude(const Result<>& attempted, std::string_view state) {
  if (!attempted) {
    const Error& error = attempted.error();
    note_failure(error, error.blame == Blame::outside ? "io_error" : "data_error");
  }
  if (!attempted && !past_commit_) {
    // If this fails too, the lake cannot be written, which the first error says already.
    lake::Transaction transaction{log_};
    std::ignore = commit_outcomes(transaction, {}, state);
  }
  summary_.feed_id = run_.feed_id;
  summary_.run_id = run_.id;
  summary_.raw_path = run_.raw_path;
}

}  // namespace gateline::pipeline
