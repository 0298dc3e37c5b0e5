#include "ops/retention.h"

#include <algorithm>

#include "lake/expiry.h"
#include "lake/journal.h"
#include "lake/layout.h"
#include "ops/timetable.h"
#include "pipeline/health.h"

namespace gateline::ops {
namespace {

std::optional<Date> day_of(const lake::Listed& file) { return lake::partition_date(file.key, "dt"); }

/// A folder's key stands for its files.
Result<std::vector<std::string>> inputs_in_use(const lake::FeedLog& log) {
  if (pipeline::kind_in(log.state()) != "gtfs") return std::vector<std::string>{};
  const auto history = GL_TRY(pipeline::GtfsHistory::of(log));
  std::vector<std::string> keys{history.last_raw.key};
  if (history.versions.empty()) return keys;

  const Date today = Instant::now().date();
  const Timetables timetables = GL_TRY(Timetables::of(log));
  const Timetable* const in_force = GL_TRY(timetables.in_force(today));
  for (const Timetable& each : timetables.all) {
    if (&each != in_force && &each != &timetables.all.back() && each.feed_date <= today) continue;
    keys.push_back(GL_TRY(pipeline::GtfsHistory::of(log, GL_TRY(log.entry(each.version.sequence)).state)).last_raw.key);
  }
  return keys;
}

}  // namespace

Result<std::vector<lake::Listed>> find_expired(const lake::FeedLog& log, std::chrono::milliseconds period) {
  const Date first_kept = Instant{Instant::now().micros - std::chrono::microseconds{period}.count()}.date();
  std::vector<lake::Listed> files = GL_TRY(log.store().list_versions(lake::feed_folder(lake::kRaw, log.feed_id())));
  std::erase_if(files, [&](const lake::Listed& file) { return day_of(file).value_or(first_kept) >= first_kept; });
  if (files.empty()) return files;
  for (const std::string& key : GL_TRY(inputs_in_use(log)))
    std::erase_if(files, [&](const lake::Listed& file) { return !key.empty() && file.key.starts_with(key); });
  return files;
}

Result<> expire(lake::FeedLog& log, std::span<const lake::Listed> files) {
  if (files.empty()) return {};
  const lake::Run run{log};
  lake::Transaction transaction{log};
  std::vector<lake::Outcome> outcomes;
  Date last;
  for (const lake::Listed& file : files) {
    transaction.remove(file.key);
    last = std::max(last, day_of(file).value_or(last));
    outcomes.push_back({.step = "expire",
                        .status = lake::kExpired,
                        .started = run.started,
                        .ended = run.started,
                        .raw_path = file.key});
  }
  GL_TRY(pipeline::keep_health(log, transaction));
  lake::mark_expiry(log, transaction, last + 1);
  GL_TRY(lake::write_outcomes(transaction, run, outcomes));
  return transaction.commit(run.id, lake::kExpired, log.state());
}

}  // namespace gateline::ops
