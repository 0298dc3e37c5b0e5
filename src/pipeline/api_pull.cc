#include "pipeline/api_pull.h"

#include <future>

#include "base/hash.h"
#include "base/stop.h"
#include "base/text.h"
#include "fetch/url.h"
#include "formats/memory_source.h"
#include "formats/pages.h"
#include "pipeline/api_archived.h"
#include "pipeline/api_pager.h"
#include "pipeline/records_ingest.h"

namespace gateline::pipeline {
namespace {

constexpr int kMostStalls = 3;

Instant operator+(Instant time, fetch::Duration span) { return {time.micros + span.count() * 1000}; }

/// With the hashes of today's settings.
Cursor blank_cursor(const FeedSource& source, const std::string& days) {
  const ApiSource& api = *source.api;
  const fetch::Target target = fetch::target_of(source.endpoint->url);
  const Incremental incremental = api.incremental.value_or(Incremental{});
  const std::uint64_t list =
      hash_bytes(formatted("{} {} {} {} {} {} {} {} {}", target.host.substr(0, target.host.rfind(':')), target.path,
                           target.query, fetch::form_encoded(api.params), api.body, api.records, incremental.field,
                           incremental.start.value_or(Date{}).days, days));
  const Paging& paging = api.paging;
  return {list, hash_bytes(formatted("{} {} {} {} {} {} {} {} {} {}", target.host, std::to_underlying(paging.type),
                                     paging.param, paging.limit, paging.first, incremental.param, incremental.end_param,
                                     incremental.format, incremental.step.count(), incremental.exclusive))};
}

/// Pages on their way into one commit.
struct Batch {
  struct Part {
    std::size_t begin, size;
    /// All its records are in raw/ already.
    bool is_archived;
  };

  /// Lays the pages out as a file, with those that need archiving first. Returns that part of it.
  std::string_view arrange(std::string& file) const {
    const auto add = [&](bool is_archived) {
      for (const Part& part : parts) {
        if (part.is_archived == is_archived) file.append(pages, part.begin, part.size);
      }
      return file.size();
    };
    file.assign(pages::kFirstLine).reserve(pages.size());
    const std::size_t fresh = add(false);
    add(true);
    return std::string_view{file}.substr(0, fresh);
  }

  std::string pages;
  std::vector<Part> parts;
  std::uint64_t records = 0;
  Instant started = Instant::now();
  /// As it stands after them.
  Cursor cursor;
};

class Puller {
 public:
  Puller(const RunContext& context, RecordsFeed& feed) : context_(context), feed_(feed) {}

  FeedResult run() && {
    Result<> pulled = breaker_.admit(source_.breaker, Instant::now());
    if (!pulled) error_class_ = "breaker_open";
    if (pulled) pulled = pull_all();
    batch_.cursor = cursor_;
    const bool has_records = batch_.records > 0;
    if (has_records) hand_over(pulled.has_value());
    if (settle() && (!pulled || !has_records)) conclude(pulled);
    if (!is_refused_ && !is_backfill_) archived_.save();
    sum_.summary.counts.append_range(
        std::array{std::pair{"pages", pages_}, std::pair{"requests", fetcher_.requests()}});
    if (cursor_.watermark && sum_.summary.exit_status() == 0)
      sum_.summary.details.emplace_back("watermark", cursor_.watermark->iso());
    if (!remark_.empty()) sum_.summary.details.emplace_back("summary", remark_);
    return {std::move(sum_.summary), std::move(sum_.notices)};
  }

 private:
  [[nodiscard]] Cursor restored_cursor() const {
    const auto day = [](std::optional<Date> date) { return date ? date->iso() : "-"; };
    Cursor cursor = blank_cursor(source_, is_backfill_ ? day(context_.from) + day(context_.to) : "");
    cursor.restore(feed_.log.mark(mark_));
    return cursor;
  }

  Result<> pull_all() {
    if (cursor_.pull && !is_backfill_ && cursor_.pull->position.is_at_start()) cursor_.pull.reset();
    if (cursor_.pull) {
      // What is left of an old pull says nothing of the time since.
      const bool is_old =
          api_.incremental && !is_backfill_ && cursor_.pull->until + api_.checkpoint_every < Instant::now();
      GL_TRY(pull());
      if (!is_old) return {};
    }
    Pull& fresh = cursor_.pull.emplace(std::nullopt, Instant::now());
    if (!api_.incremental) return pull();
    fresh.since = api_.incremental->start.transform(Instant::midnight);
    if (is_backfill_) {
      if (context_.from) fresh.since = Instant::midnight(*context_.from);
      if (context_.to) fresh.until = Instant::midnight(*context_.to + 1);
    } else if (cursor_.watermark) {
      fresh.since = std::max<std::optional<Instant>>(fresh.since, *cursor_.watermark + -api_.incremental->lookback);
    }
    GL_TRY(pull());
    if (has_read_time_ || records_ == 0) return {};
    error_class_ = "config_error";
    return fail(Blame::usage,
                "no record has a time in {}, which is incremental.field, so each run would pull everything",
                printable(api_.incremental->field));
  }

  /// Takes the cursor's pull to its end, a listing for each step.
  Result<> pull() {
    const fetch::Duration step = api_.incremental ? api_.incremental->step : fetch::Duration{0};
    while (cursor_.pull) {
      Pull& pull = *cursor_.pull;
      const Instant end = step.count() > 0 ? std::min(*pull.since + step, pull.until) : pull.until;
      GL_TRY(list(pull, end));
      if (!is_backfill_) cursor_.watermark = std::max(cursor_.watermark, pull.newest);
      pull = {.since = end, .until = pull.until};
      if (end == pull.until) cursor_.pull.reset();
    }
    return {};
  }

  Result<> list(Pull& pull, Instant end) {
    const Query query{source_.endpoint->url, api_, probe_.zone(), pull.since, end};
    bool is_resuming = !pull.position.is_at_start();
    std::optional<Pager> pager{std::in_place, feed_.setup.feed, query, fetcher_, probe_, pull.position};
    while (!pager->is_done()) {
      batch_.cursor = cursor_;
      const Pager::Step step = pager->next();
      if (!pager->remark().empty()) remark_ = pager->remark();
      if (step.page.body) {
        is_resuming = false;
        take(step, pull);
      }
      // The summary has the reason.
      if (is_refused_) return stopped();
      if (!step.error) continue;
      if (!is_resuming || !has_expired(pull)) return std::unexpected(*step.error);
      fetcher_.forgive();
      is_resuming = false;
      pull.position = {};
      pager.emplace(feed_.setup.feed, query, fetcher_, probe_, pull.position);
    }
    return {};
  }

  /// Whether the failure to go on from an earlier run's position is the position's, so that the list must be read anew.
  bool has_expired(Pull& pull) const {
    const std::optional<fetch::Response>& failure = fetcher_.failure();
    if (!failure) return false;
    const int status = failure->http_status.value_or(0);
    if (std::ranges::contains(std::array{400, 404, 409, 410, 422}, status)) return true;
    // Some servers say so with an error of their own.
    return (status == 200 || status == 403 || status == 500) && ++pull.stalls >= kMostStalls;
  }

  void take(const Pager::Step& step, Pull& pull) {
    const std::span records = std::span{step.page.records}.subspan(step.overlap);
    const bool is_due = batch_.pages.size() + step.page.body->size() > api_.checkpoint_bytes ||
                        batch_.started + api_.checkpoint_every <= Instant::now();
    // A batch waits for the next record, so that the last one can carry the end of the pull.
    if (is_due && batch_.records > 0 && !records.empty()) hand_over(false);
    if (committing_.valid() && committing_.wait_for(fetch::Duration{0}) == std::future_status::ready) settle();
    ++pages_;
    pull.stalls = 0;
    breaker_ = {};
    if (records.empty()) return;
    if (batch_.pages.empty()) batch_.pages.assign(pages::kFirstLine).reserve(api_.checkpoint_bytes + 100);
    const std::size_t begin = batch_.pages.size();
    pages::append(batch_.pages, step.number, *step.page.body, step.page.records_from(step.overlap));
    batch_.parts.push_back({begin, batch_.pages.size() - begin, archived_.note(records)});
    batch_.records += records.size();
    records_ += records.size();
    if (!api_.incremental) return;
    for (const std::string_view record : records) {
      const std::optional<Instant> time = probe_.time_of(record);
      has_read_time_ |= time.has_value();
      if (time <= pull.until) pull.newest = std::max(pull.newest, time);
    }
  }

  Origin origin_of(const Batch& batch, std::string cursor) {
    Origin origin{.url = fetch::public_url(source_.endpoint->url),
                  .http_status = 200,
                  .started = batch.started,
                  .failed_attempts = fetcher_.take_outcomes()};
    origin.marks = [name = mark_, cursor = std::move(cursor), breaker = breaker_.mark(),
                    has_records = batch.records > 0](const Summary& summary) {
      lake::Marks marks{{fetch::Breaker::kMark, breaker}};
      if (!has_records || summary.exit_status() == 0) marks[name] = cursor;
      return marks;
    };
    return origin;
  }

  /// Waits for the batch before, which is how a slow disk slows the fetching.
  void hand_over(bool is_last) {
    if (!settle()) return;
    Origin origin = origin_of(batch_, is_last && is_backfill_ ? "" : batch_.cursor.mark());
    const bool follows_sound = sum_.summary.tally.valid + sum_.summary.tally.duplicate > 0 || was_begun_;
    const std::string_view fresh = batch_.arrange(handed_);
    batch_.pages.clear();
    batch_ = {std::move(batch_.pages)};
    const auto commit = [this, follows_sound, fresh](const Origin& origin) -> Result<RecordsIngested> {
      // What has been fetched is committed even after a stop.
      const Budget::Share share = GL_TRY(context_.judging.take(records_memory(handed_.size()), {}));
      const Opener archived = [fresh]() -> Result<SourcePtr> { return std::make_unique<MemorySource>(fresh); };
      const RecordsRequest request{
          .input = "api.pages", .origin = &origin, .open = archived, .bytes = handed_, .follows_sound = follows_sound};
      Progress progress;
      return ingest_records(feed_, request, progress);
    };
    committing_ = std::async(std::launch::async, commit, std::move(origin));
  }

  /// Waits for the commit that is under way. False once a batch has not been published, since no cursor may pass it.
  bool settle() {
    if (!committing_.valid()) return !is_refused_;
    Result<RecordsIngested> ingested = committing_.get();
    if (!ingested) {
      const Origin origin{.url = fetch::public_url(source_.endpoint->url), .started = Instant::now()};
      ingested = RecordsIngested{conclude_without_input(feed_.log, origin, ingested.error())};
    }
    is_refused_ = ingested->summary.exit_status() != 0;
    sum_.absorb(*std::move(ingested));
    return !is_refused_;
  }

  /// The commit of a pull that failed, or that ended without a record.
  void conclude(const Result<>& pulled) {
    const std::optional<fetch::Response>& failure = fetcher_.failure();
    if (failure) breaker_.note(*failure, true, fetcher_.retry_at());
    Origin origin = origin_of(batch_, pulled && is_backfill_ ? "" : cursor_.mark());
    std::optional<Error> error;
    if (!pulled) {
      error = pulled.error();
      origin.error_class = failure ? failure->error_class : error_class_;
      origin.http_status = failure ? failure->http_status : std::nullopt;
      if (failure) origin.started = failure->started;
      if (cursor_.pull && cursor_.pull->position.pages > 0 && error->blame == Blame::outside)
        error->message += formatted("; the next run goes on from page {}", cursor_.pull->position.pages + 1);
    }
    sum_.summary.absorb(conclude_without_input(feed_.log, origin, error));
  }

  const RunContext& context_;
  RecordsFeed& feed_;
  const FeedSource& source_ = feed_.setup.feed.source;
  const ApiSource& api_ = *source_.api;
  /// A backfill has a cursor of its own, and leaves the feed's alone.
  const bool is_backfill_ = api_.incremental && (context_.from || context_.to);
  const std::string mark_ = is_backfill_ ? "backfill" : "cursor";
  Cursor cursor_ = restored_cursor();
  /// An earlier run published the start of this pull.
  const bool was_begun_ = cursor_.pull && cursor_.pull->position.records > 0;
  fetch::Breaker breaker_ = fetch::Breaker::from_mark(feed_.log.mark(fetch::Breaker::kMark));
  Probe probe_{feed_.setup, api_};
  Fetcher fetcher_{feed_.setup.feed, context_.stop};
  ArchivedRecords archived_{feed_};
  Batch batch_;
  std::uint64_t pages_ = 0, records_ = 0;
  bool has_read_time_ = false, is_refused_ = false;
  std::string_view remark_;
  /// For a failure that is no request's.
  std::string_view error_class_ = "incomplete";
  RecordsIngested sum_{.summary = {.status = Status::unchanged}};
  std::string handed_;
  /// While this runs, those pages, the feed and its log are its alone.
  std::future<Result<RecordsIngested>> committing_;
};

}  // namespace

Result<FeedResult> pull_api(const RunContext& context, RecordsFeed& feed) {
  const Budget::Share share = GL_TRY(context.pulling.take(feed.setup.feed.source.api->held_bytes(), context.stop));
  return Puller{context, feed}.run();
}

}  // namespace gateline::pipeline
