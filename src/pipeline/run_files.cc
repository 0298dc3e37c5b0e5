#include "pipeline/run_files.h"

#include <algorithm>

#include "base/stop.h"
#include "base/text.h"
#include "pipeline/gtfs_history.h"
#include "pipeline/gtfs_ingest.h"
#include "pipeline/realtime_files.h"
#include "pipeline/realtime_ingest.h"
#include "pipeline/records_ingest.h"
#include "pipeline/source_seen.h"
#include "pipeline/source_supplier.h"

namespace gateline::pipeline {
namespace {

Seen::Stamp stamp_of(const Offer& offer) { return hash_bytes(offer.version, hash_bytes(offer.name)); }

/// What all kinds of feed share: which files are new, and the commit that ends each attempt at one.
class Turn {
 protected:
  Turn(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log, std::string settings, Seen seen)
      : context_(context),
        feed_(feed),
        log_(log),
        settings_(std::move(settings)),
        seen_(std::move(seen)),
        supplier_(feed, log, feed.kind == "gtfs", context.stop) {}

  /// The source's files, less the new ones that are still being written.
  Result<std::vector<Offer>> list() {
    std::vector<Offer> offers = GL_TRY(supplier_.list());
    if (offers.size() == 1 && offers[0].version.empty()) return offers;
    const std::vector<Seen::Stamp> stamps = sorted_stamps(offers);
    seen_.keep_only(stamps);

    std::chrono::milliseconds wait{0};
    for (const Offer& offer : offers) {
      const std::chrono::milliseconds age{std::max<std::int64_t>(0, Instant::now().millis_since(offer.modified))};
      if (!seen_.find(stamp_of(offer))) wait = std::max(wait, feed_.source.settle - age);
    }
    if (wait.count() == 0) return offers;
    if (!sleep_for(wait, context_.stop)) return stopped();
    offers = GL_TRY(supplier_.list());
    unsettled_ =
        std::erase_if(offers, [&](const Offer& offer) { return !std::ranges::binary_search(stamps, stamp_of(offer)); });
    return offers;
  }

  /// Asks a lone URL for its file, conditionally if `last_will_do`. False if that is the one that was judged last.
  Result<bool> ask(const Offer& offer, Download& download, bool last_will_do) {
    const std::uint64_t url = hash_bytes(offer.location);
    validators_ = last_will_do && seen_.url == url ? seen_.validators : fetch::Validators{};
    const bool is_sent = GL_TRY(supplier_.fetch(offer, download, validators_));
    stamp_ = is_sent ? hash_bytes(download.fingerprint()) : seen_.last;
    seen_.keep_only(std::array{stamp_});
    // They go with `last`, so they are kept only once the file has a verdict.
    url_ = url;
    if (stamp_ == seen_.last) note_validators();
    return is_sent;
  }

  /// For the commit of the file that is in hand. A failure that is not the file's own leaves it new.
  Origin origin_of(const Offer& offer, std::optional<std::uint64_t> expected_rows = std::nullopt) {
    Origin origin = supplier_.take_origin(offer.location);
    origin.marks = [this, expected_rows, is_first = true,
                    breaker = std::move(origin.marks)](const Summary& summary) mutable {
      lake::Marks marks = breaker(summary);
      if (!std::exchange(is_first, false) || (summary.error && summary.error->blame != Blame::data)) return marks;
      seen_.note(log_, stamp_,
                 {summary.status == Status::unchanged ? Status::published : summary.status, expected_rows});
      note_validators();
      marks.merge(seen_.marks(log_));
      return marks;
    };
    return origin;
  }

  /// For a commit that judged nothing.
  Origin idle_origin(const std::string& location) {
    Origin origin = supplier_.take_origin(location);
    origin.marks = [this, is_first = true, breaker = std::move(origin.marks)](const Summary& summary) mutable {
      lake::Marks marks = breaker(summary);
      // A second call is for the record of the first commit's failure.
      if (!is_lost_ && std::exchange(is_first, false)) marks.merge(seen_.marks(log_));
      return marks;
    };
    return origin;
  }

  /// After a failure, what was noted for the commit may not be in the lake.
  FeedResult checked(FeedResult result) {
    if (!result.summary.error) return result;
    Result<Seen> stored = Seen::of(log_, settings_);
    is_lost_ = !stored;
    if (stored) seen_ = *std::move(stored);
    return result;
  }

  [[nodiscard]] std::string everywhere() const { return feed_.source.place + feed_.source.pattern; }
  [[nodiscard]] bool is_over() const { return is_lost_ || supplier_.is_down(); }

  FeedResult failed(const std::string& location, const Error& error) {
    return checked({conclude_without_input(log_, idle_origin(location), error)});
  }

  /// Ends a turn that found nothing new, or only a file that was refused before and is not judged again.
  FeedResult as_before(const std::string& location, Status status = Status::published) {
    Origin origin = idle_origin(location);
    if (status == Status::published) return {conclude_without_input(log_, origin, std::nullopt)};
    if (status == Status::blocked) return {conclude_still_blocked(log_, origin)};
    origin.error_class = "unreadable_input";
    return {conclude_without_input(
        log_, origin,
        Error{Blame::data, formatted("{} has not changed since a run refused it; `outcomes` has the reason",
                                     printable(origin.url))})};
  }

  FeedResult with_counts(FeedResult result) const {
    result.summary.counts.emplace_back("files", judged_);
    if (unsettled_ > 0) result.summary.counts.emplace_back("files_being_written", unsettled_);
    return result;
  }

  const RunContext& context_;
  const FeedConfig& feed_;
  lake::FeedLog& log_;
  std::string settings_;
  Seen seen_;
  Supplier supplier_;
  /// Of the file in hand.
  Seen::Stamp stamp_ = 0;
  fetch::Validators validators_;
  std::uint64_t judged_ = 0, unsettled_ = 0;

 private:
  static std::vector<Seen::Stamp> sorted_stamps(std::span<const Offer> offers) {
    std::vector<Seen::Stamp> stamps(offers.size());
    std::ranges::transform(offers, stamps.begin(), stamp_of);
    std::ranges::sort(stamps);
    return stamps;
  }

  void note_validators() {
    seen_.url = url_;
    seen_.validators = url_ != 0 ? validators_ : fetch::Validators{};
  }

  std::uint64_t url_ = 0;
  bool is_lost_ = false;
};

class GtfsTurn : Turn {
 public:
  GtfsTurn(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log, std::string settings, Seen seen,
           GtfsHistory history)
      : Turn(context, feed, log, std::move(settings), std::move(seen)), history_(std::move(history)) {}

  FeedResult run() && {
    const Result<std::vector<Offer>> offers = list();
    if (!offers) return failed(everywhere(), offers.error());
    if (offers->empty() && unsettled_ == 0)
      return failed(everywhere(), {Blame::outside, formatted("no file matches {}", printable(everywhere()))});
    const bool has_news =
        std::ranges::any_of(*offers, [&](const Offer& offer) { return !seen_.find(stamp_of(offer)); });
    if (unsettled_ > 0 && !has_news) return with_counts(as_before(everywhere()));

    FeedResult result;
    for (const Offer& offer : *offers) {
      if (&offer != &offers->back() && seen_.find(stamp_of(offer))) continue;
      Result<FeedResult> taken = take(offer);
      result = taken ? *std::move(taken) : failed(offer.location, taken.error());
      if (is_over() || (context_.stop.stop_requested() && result.summary.error)) break;
    }
    return with_counts(std::move(result));
  }

 private:
  Result<FeedResult> take(const Offer& offer) {
    stamp_ = stamp_of(offer);
    Download download = GL_TRY(Download::start(nullptr));
    const bool is_lone = offer.version.empty();
    const bool is_sent = !is_lone || GL_TRY(ask(offer, download, GL_TRY(has_last_in_raw())));
    if (const auto verdict = seen_.find(stamp_); verdict && stamp_ == seen_.last && seen_.is_current()) {
      return as_before(offer.location, verdict->status);
    }
    // The date or the settings are new, so even a file that has not changed is judged again.
    if (!is_sent) GL_TRY(download.write_all(*GL_TRY(open_raw(log_.store(), history_.last_raw.key, nullptr)())));
    if (!is_lone && !supplier_.is_local()) GL_TRY(supplier_.fetch(offer, download, validators_ = {}));

    const std::string input = supplier_.is_local() ? offer.location : download.path();
    const Budget::Share share = GL_TRY(context_.judging.take(gtfs_memory(input), context_.stop));
    const Origin origin = origin_of(offer);
    Progress progress;
    GtfsIngested ingested = GL_TRY(ingest_gtfs(log_, {.input = input, .feed = feed_, .origin = &origin}, progress));
    ++judged_;
    return checked({std::move(ingested.summary), std::move(ingested.judgement.notices)});
  }

  Result<bool> has_last_in_raw() {
    if (!seen_.is_intact() || !seen_.find(seen_.last) || history_.last_raw.key.empty()) return false;
    return log_.store().exists(history_.last_raw.key);
  }

  GtfsHistory history_;
};

class RecordsTurn : Turn {
 public:
  RecordsTurn(const RunContext& context, RecordsFeed& records, std::string settings, Seen seen)
      : Turn(context, records.setup.feed, records.log, std::move(settings), std::move(seen)), records_(records) {}

  FeedResult run() && {
    if (!seen_.is_current()) seen_.forget_refusals();
    const Result<std::vector<Offer>> offers = list();
    if (!offers) return failed(everywhere(), offers.error());
    for (const Offer& offer : *offers) {
      if (const Result<> taken = take(offer); !taken) add(failed(offer.location, taken.error()));
      if (is_over() || (context_.stop.stop_requested() && sum_ && sum_->summary.error)) break;
    }
    // The feed's last commit says how it stands, so it must not be a success while a file is refused or waits.
    if (refused_) {
      add(as_before(refused_->first, refused_->second));
    } else if (sum_ && sum_->summary.exit_status() != 0 && last_was_sound_) {
      add(sum_->summary.error ? failed(everywhere(), *sum_->summary.error) : as_before(everywhere(), Status::blocked));
    }
    return with_counts(sum_ ? FeedResult{std::move(sum_->summary), std::move(sum_->notices)} : as_before(everywhere()));
  }

 private:
  Result<> take(const Offer& offer) {
    stamp_ = stamp_of(offer);
    const bool is_lone = offer.version.empty();
    const auto is_taken = [&](Seen::Stamp stamp) {
      return seen_.find(stamp).value_or({Status::failed}).status == Status::published;
    };
    if (!is_lone && is_taken(stamp_)) return {};
    if (context_.stop.stop_requested()) return stopped();
    Download download = GL_TRY(Download::start(records_.setup.seal()));
    if (is_lone) {
      // A corrected manifest may let in the same file, which must then be at hand.
      GL_TRY(ask(offer, download, is_taken(seen_.last) || (seen_.find(seen_.last) && feed_.source.manifest.empty())));
      if (is_taken(stamp_)) return {};
    }
    RecordsRequest request{.input = supplier_.is_local() ? offer.location : offer.name};
    if (!feed_.source.manifest.empty()) request.expected_rows = GL_TRY(supplier_.expected_rows(offer));
    if (const auto verdict = seen_.find(stamp_); verdict && verdict->expected_rows == request.expected_rows) {
      refused_ = {offer.location, verdict->status};
      return {};
    }
    if (!supplier_.is_local()) {
      if (!is_lone) GL_TRY(supplier_.fetch(offer, download, validators_ = {}));
      request.open = download.opener();
    }

    const Budget::Share share =
        GL_TRY(context_.judging.take(records_memory(std::max(offer.size, download.size())), context_.stop));
    const Origin origin = origin_of(offer, request.expected_rows);
    request.origin = &origin;
    Progress progress;
    RecordsIngested ingested = GL_TRY(ingest_records(records_, request, progress));
    ++judged_;
    if (ingested.summary.error) ingested.summary.error->message.insert(0, printable(offer.name) + ": ");
    add(checked({std::move(ingested.summary), std::move(ingested.notices)}));
    return {};
  }

  void add(FeedResult result) {
    last_was_sound_ = result.summary.exit_status() == 0;
    if (!sum_) sum_ = RecordsIngested{.summary = {.status = Status::unchanged}};
    sum_->absorb({std::move(result.summary), std::move(result.notices)});
  }

  RecordsFeed& records_;
  std::optional<RecordsIngested> sum_;
  bool last_was_sound_ = true;
  /// A file that the source still offers, and how it was refused.
  std::optional<std::pair<std::string, Status>> refused_;
};

/// Snapshots are small and many, so all the new ones go in together. A bad one is quarantined, and not offered again.
class SnapshotsTurn : Turn {
 public:
  SnapshotsTurn(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log, Seen seen)
      : Turn(context, feed, log, "", std::move(seen)) {}

  FeedResult run() && {
    const Result<FeedResult> taken = take();
    return with_counts(taken ? *taken : failed(everywhere(), taken.error()));
  }

 private:
  Result<FeedResult> take() {
    std::vector<Offer> offers = GL_TRY(list());
    const bool names_ending = is_no_snapshot(everywhere());
    std::erase_if(offers, [&](const Offer& offer) {
      return seen_.find(stamp_of(offer)) || (is_no_snapshot(offer.name) && !names_ending);
    });
    if (offers.empty()) return as_before(everywhere());
    Origin origin = supplier_.take_origin(everywhere());
    origin.marks = [&](const Summary& summary) {
      if (summary.error) return lake::Marks{};
      for (const Offer& offer : offers) seen_.note(log_, stamp_of(offer), {});
      return seen_.marks(log_);
    };
    RealtimeRequest request{.feed = feed_, .origin = &origin};
    for (const Offer& offer : offers) request.inputs.push_back(offer.location);
    const Budget::Share share = GL_TRY(context_.judging.take(kStoredWorkMemory, context_.stop));
    Progress progress;
    RecordsIngested ingested = GL_TRY(ingest_realtime(log_, request, progress));
    judged_ = offers.size();
    return FeedResult{std::move(ingested.summary), std::move(ingested.notices)};
  }
};

}  // namespace

Result<FeedResult> run_snapshot_files(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log) {
  return SnapshotsTurn{context, feed, log, GL_TRY(Seen::of(log, ""))}.run();
}

Result<FeedResult> run_gtfs_files(const RunContext& context, const FeedConfig& feed, lake::FeedLog& log) {
  const std::string settings = gate_settings(feed) + Instant::now().date().iso();
  return GtfsTurn{context, feed, log, settings, GL_TRY(Seen::of(log, settings)), GL_TRY(GtfsHistory::of(log))}.run();
}

Result<FeedResult> run_record_files(const RunContext& context, RecordsFeed& records) {
  const std::string settings = gate_settings(records.setup.feed);
  return RecordsTurn{context, records, settings, GL_TRY(Seen::of(records.log, settings))}.run();
}

}  // namespace gateline::pipeline
