#include "pipeline/gtfs_ingest.h"

#include <filesystem>

#include "base/format.h"
#include "base/version.h"
#include "gtfs/judge.h"
#include "gtfs/registry.h"
#include "lake/layout.h"
#include "lake/local_copy.h"
#include "pipeline/attempt.h"
#include "pipeline/gtfs_history.h"
#include "pipeline/gtfs_publisher.h"

namespace gateline::pipeline {
namespace {

/// Of all that decides what is published, but for the date.
std::string fingerprint_of(const gtfs::Reading& reading) {
  const gtfs::Settings& settings = reading.settings;
  Fingerprint all;
  all.add(formatted("{} {} {} {} {}", reading.fingerprint, kVersion, settings.encoding.name(), settings.country,
                    settings.policy.max_quarantine_rate));
  if (settings.bounds) all.add(bytes_of(*settings.bounds));
  for (const Rule* rule : gtfs::all_rules()) {
    all.add(formatted(" {} {} {} {}", rule->code, name_of(settings.policy.tier(*rule, rule->cost.tier)),
                      std::to_underlying(rule->cost.loss), settings.policy.threshold(*rule)));
    if (const Policy::Override* changed = settings.policy.find(*rule)) all.add('=' + changed->waiver.value_or(""));
  }
  return all.hex();
}

Result<std::vector<std::string>> files_to_archive(const std::string& input) {
  std::vector<std::string> names;
  if (std::error_code error; !std::filesystem::is_directory(input, error)) return names;
  const auto folder = GL_TRY(Archive::open(input));
  for (const Archive::Entry* entry : gtfs::feed_entries(*folder)) names.push_back(entry->name);
  if (names.empty()) return fail(Blame::data, "the folder holds no GTFS file");
  return names;
}

class Ingest : Attempt {
 public:
  Ingest(lake::FeedLog& log, GtfsHistory history, const GtfsRequest& request, Progress& progress)
      : Attempt(log, request.archived ? log.store().locate(request.archived->key) : request.input, request.origin),
        history_(std::move(history)),
        request_(request),
        feed_date_(request.feed_date.value_or(run_.started.date())),
        settings_(gtfs_settings(request.feed, feed_date_)),
        reading_(settings_, progress) {}

  GtfsIngested run() && {
    const Result<> attempted = attempt();
    conclude(attempted, log_.state());
    return {std::move(summary_), std::move(judgement_), std::move(remarks_)};
  }

 private:
  Result<> attempt() {
    std::optional<lake::LocalCopy> stored;
    if (request_.archived) stored.emplace(GL_TRY(lake::LocalCopy::of(log_.store(), request_.archived->key)));
    const std::string input = stored ? stored->path() : request_.input;
    const std::vector<std::string> files = GL_TRY(files_to_archive(input));
    // A download's path says nothing of what it is.
    const bool is_nameless = request_.origin != nullptr && files.empty();
    Archiving archiving{log_,
                        run_,
                        is_nameless ? "gtfs.zip" : input,
                        files,
                        request_.archived.value_or(history_.last_raw),
                        nullptr,
                        is_nameless ? Opener{[input] { return open_file_source(input); }} : Opener{}};
    settings_.baseline = GL_TRY(history_.baseline(log_, feed_date_));
    GL_TRY(reading_.load(input, true));
    history_.last_raw = GL_TRY(archiving.name());
    history_.last_feed_date = feed_date_;
    note_archived(history_.last_raw);

    step_ = "parse";
    lake::Transaction transaction{log_};
    const Result<> judged = judge_if_changed(transaction);
    if (const Result<> archived = archiving.finish(); !archived) {
      forget_archived();
      return archived;
    }
    GL_TRY(judged);

    step_ = "publish";
    return commit(transaction, judgement_.notices, judgement_.not_run, history_.state());
  }

  Result<> judge_if_changed(lake::Transaction& transaction) {
    const std::string fingerprint = fingerprint_of(reading_);
    return GL_TRY(try_unchanged(fingerprint)) ? Result<>{} : judge(transaction, fingerprint);
  }

  Result<bool> try_unchanged(const std::string& fingerprint) {
    const auto* latest = history_.latest(feed_date_);
    if (reading_.unreadable || latest == nullptr) return false;
    const auto& [date, version] = *latest;
    if (version.fingerprint != fingerprint || (request_.feed_date && date != feed_date_) ||
        (version.published_blocked && !request_.feed.publish_blocked)) {
      return false;
    }
    for (const Table* table : gtfs::kTables) {
      // Loading a version again restores a file that was deleted.
      if (!GL_TRY(log_.store().exists(lake::gtfs_key(table->name, run_.feed_id, date)))) return false;
    }
    const Instant started = Instant::now();
    judgement_ = GL_TRY(gtfs::judge_dates(reading_));
    run_.version_id = version.id;
    summary_.status = judgement_.blocked() && !request_.feed.publish_blocked ? Status::blocked : Status::unchanged;
    summary_.tally = {.total = version.records, .duplicate = version.records};
    summary_.details = {{"feed_date", date.iso()}, {"version_id", version.id}};
    remarks_.push_back(formatted(
        "It is the version published as feed_date={}. Only the findings that depend on the date were made again.",
        date.iso()));
    for (const std::string_view step : {"parse", "validate", "publish"}) {
      outcomes_.push_back({.step = step,
                           .status = name_of(summary_.status),
                           .success = summary_.status == Status::unchanged,
                           .started = started,
                           .ended = Instant::now()});
    }
    return true;
  }

  Result<> judge(lake::Transaction& transaction, const std::string& fingerprint) {
    Fingerprint dated;
    dated.add(fingerprint + feed_date_.iso());
    if (!reading_.unreadable) run_.version_id = dated.hex().substr(0, 16);
    const Instant parsed = Instant::now();
    GtfsReplay replay;
    GtfsPublisher publisher{transaction, run_, feed_date_,
                            GL_TRY(lake::Ledger::open(log_, transaction, run_, settings_.encoding)),
                            request_.archived ? &replay : nullptr};
    judgement_ = GL_TRY(gtfs::judge(reading_, &publisher));
    if (judgement_.unreadable) {
      transaction.discard("");
      note_failure({Blame::data, *judgement_.unreadable}, "unreadable_input");
      return {};
    }

    const Instant judged = Instant::now();
    step_ = "publish";
    const bool publish = judgement_.has_trips() && (!judgement_.blocked() || request_.feed.publish_blocked);
    GL_TRY(publisher.close(publish, judgement_));
    if (publish) GL_TRY(replay.resolve(log_, request_.earlier_loads, transaction, run_));
    summary_.status = publish ? Status::published : Status::blocked;
    summary_.published_blocked = publish && judgement_.blocked();
    summary_.tally = judgement_.sum();
    summary_.details = {{"feed_date", feed_date_.iso()}, {"version_id", run_.version_id}};
    for (const auto& [table, tally] : judgement_.tables) summary_.tables.emplace_back(table->name, tally);
    note_steps(judgement_.notices, parsed, judged);
    if (publisher.known_rows() > 0) {
      remarks_.push_back(formatted("{} set aside by an earlier run, and so counted as duplicate.",
                                   counted(publisher.known_rows(), "row")));
    }
    if (publish) return add_version(transaction, fingerprint);
    remarks_.emplace_back(judgement_.has_trips() ? "Nothing was published. --publish-blocked publishes the sound part."
                                                 : "Nothing was published: no sound trip is left.");
    return {};
  }

  Result<> add_version(lake::Transaction& transaction, const std::string& fingerprint) {
    GtfsHistory::Version& version = history_.versions[feed_date_];
    const std::string replaced = version.id;
    version = {run_.version_id,
               fingerprint,
               run_.sequence,
               summary_.tally.total,
               judgement_.tally(gtfs::kTrips).valid,
               summary_.published_blocked,
               settings_.encoding.name()};
    remarks_.push_back(formatted("Version {} is in {}", version.id,
                                 log_.store().locate(lake::gtfs_partition("*", run_.feed_id, feed_date_))));
    if (!replaced.empty()) {
      summary_.details.emplace_back("replaced_version_id", replaced);
      remarks_.push_back(formatted("It replaced version {} of the same feed_date.", replaced));
    }

    const auto& window = judgement_.overview.service_window;
    if (window) summary_.details.emplace_back("service_end", window->second.iso());
    lake::RecordWriter writer{transaction.stage(run_.part_in(lake::kFeedVersions), lake::Turn::last),
                              feed_version_columns()};
    writer.add({version.id, run_.id, feed_date_, run_.started, lake::null_if_empty(replaced),
                window ? lake::Cell{window->first} : lake::Cell{}, window ? lake::Cell{window->second} : lake::Cell{},
                version.trips, version.published_blocked, run_.raw_path, run_.sha256, reading_.fingerprint, kVersion});
    GL_TRY(writer.close());
    return {};
  }

  GtfsHistory history_;
  const GtfsRequest& request_;
  Date feed_date_;
  gtfs::Settings settings_;
  gtfs::Reading reading_;
  gtfs::Judgement judgement_;
};

}  // namespace

Result<GtfsIngested> ingest_gtfs(lake::Store& store, const GtfsRequest& request, Progress& progress) {
  lake::FeedLog log = GL_TRY(lake::FeedLog::open(store, request.feed.id));
  return ingest_gtfs(log, request, progress);
}

Result<GtfsIngested> ingest_gtfs(lake::FeedLog& log, const GtfsRequest& request, Progress& progress) {
  return Ingest{log, GL_TRY(GtfsHistory::of(log)), request, progress}.run();
}

bool seems_gtfs(const std::string& input) {
  const auto archive = Archive::open(input);
  if (!archive) return ascii_lower(input).ends_with(".zip");
  const auto& entries = (*archive)->entries();
  const auto is_zip = [](const Archive::Entry& entry) { return ascii_lower(entry.name).ends_with(".zip"); };
  std::error_code ignored;
  return !gtfs::feed_entries(**archive).empty() ||
         (!std::filesystem::is_directory(input, ignored) && std::ranges::all_of(entries, is_zip));
}

std::span<const lake::ColumnSpec> feed_version_columns() {
  using lake::Type;
  static const std::vector<lake::ColumnSpec> columns{{"version_id"},
                                                     {"run_id"},
                                                     {"feed_date", Type::date},
                                                     {"published_at", Type::timestamp},
                                                     {"replaced_version_id"},
                                                     {"service_start", Type::date},
                                                     {"service_end", Type::date},
                                                     {"trips", Type::int64},
                                                     {"published_blocked", Type::boolean},
                                                     {"raw_path"},
                                                     {"sha256"},
                                                     {"content_fingerprint"},
                                                     {"gateline_version"}};
  return columns;
}

}  // namespace gateline::pipeline
