#include "pipeline/realtime_ingest.h"

#include "base/text.h"
#include "pipeline/realtime_files.h"
#include "pipeline/realtime_run.h"

namespace gateline::pipeline {
namespace {

/// A run holds an outcome for each of its snapshots.
constexpr std::size_t kMostInACommit = 20'000;

}  // namespace

Result<RecordsIngested> ingest_realtime(lake::FeedLog& log, const RealtimeRequest& request, Progress& progress) {
  SavedSnapshots saved = GL_TRY(SavedSnapshots::find(log.store(), request.inputs, request.use_mtime));
  if (saved.size() == 0) return fail(Blame::usage, "there is no snapshot in {}", printable(join(request.inputs, ", ")));
  progress.total = saved.size();
  Timetables timetables{log.store(), request.feed.schedule};
  std::size_t next = 0;
  bool has_unread = false;
  Origin origin = request.origin != nullptr ? *request.origin : Origin{};
  origin.marks = [&](const Summary& summary) {
    return next == saved.size() && !has_unread ? request.origin->marks(summary) : lake::Marks{};
  };
  RecordsIngested sum{.summary = {.status = Status::unchanged}};
  while (next < saved.size()) {
    const std::size_t first = next;
    std::size_t end = first;
    while (end < std::min(saved.size(), first + kMostInACommit) &&
           saved.time_of(end).date() == saved.time_of(first).date())
      ++end;
    const auto read = [&](Arrival& arrival) {
      if (next == end) return false;
      saved.read(next, arrival);
      has_unread |= arrival.tick.error_class == "io_error";
      progress.done = ++next;
      return true;
    };
    const RecordsIngested day = GL_TRY(commit_realtime(
        log, {request.feed, timetables, read, request.inputs.front(), request.origin != nullptr ? &origin : nullptr}));
    sum.absorb(day);
    // A run that broke off has no counts. One that failed only for its unreadable files holds up no other day.
    if (day.summary.counts.empty()) break;
  }
  sum.summary.details.emplace_back("snapshots", describe_ticks(sum.summary));
  if (saved.passed_over > 0) sum.summary.counts.emplace_back("files_passed_over", saved.passed_over);
  return sum;
}

}  // namespace gateline::pipeline
