#include "gtfs/judge.h"

#include "base/format.h"
#include "base/parallel.h"
#include "gtfs/references.h"
#include "gtfs/registry.h"
#include "gtfs/schema_rules.h"

namespace gateline::gtfs {
namespace {

class Judge {
 public:
  explicit Judge(Reading& reading)
      : reading_(reading), gate_(reading.gate), out_(reading.findings), context_(reading.feed, reading.settings) {}

  Result<> run(Publisher* publisher) {
    start_checks(false);
    describe(context_, judgement_.overview);
    GL_TRY(run_hooks(context_.before));
    gate_.settle(out_.take_faults());

    const Streamed stop_times = GL_TRY(stream(kStopTimes, reading_, context_, publisher));
    lose_trips(stop_times);
    const std::size_t settled = lost_under_stop_times();
    const Streamed shapes = GL_TRY(stream(kShapes, reading_, context_, publisher));
    check_shape_ids(shapes);
    GL_TRY(run_hooks(context_.after));
    gate_.settle(out_.take_faults());
    GL_ASSERT(lost_under_stop_times() == settled);

    for (const Table* table : kTables) {
      if (!reading_.has(*table)) continue;
      Tally tally = table == &kShapes ? shapes.tally : gate_.verdicts(*table).tally();
      if (table == &kStopTimes) tally = stop_times.tally;
      tally.total = reading_[*table].rows;
      judgement_.tables.push_back({table, tally});
    }
    check_breaker();
    return publisher != nullptr ? publish_tables(*publisher) : Result<>{};
  }

  Result<> run_dated() {
    out_ = Findings{reading_.settings.policy};
    start_checks(true);
    GL_TRY(run_hooks(context_.before));
    return run_hooks(context_.after);
  }

  Judgement finish() {
    if (reading_.unreadable) {
      judgement_ = {.unreadable = reading_.unreadable};
      for (const Check& check : all_checks()) skip(check, "the input cannot be read");
    }
    judgement_.notices = out_.take_notices();
    judgement_.not_run = out_.take_not_run();
    judgement_.files = reading_.feed.files;
    return std::move(judgement_);
  }

 private:
  void skip(const Check& check, const std::string& reason) {
    for (const Rule* rule : check.raises) out_.not_run(*rule, reason);
  }

  void start_checks(bool dated_only) {
    for (const Check& check : all_checks()) {
      if (dated_only && std::ranges::none_of(check.raises, &Rule::is_dated)) continue;
      const auto missing = std::ranges::find_if(check.needs, [&](const Table* table) {
        return gate_.given_up(*table).has_value() || (reading_.needs(*table) && !reading_.has(*table));
      });
      if (missing == check.needs.end()) {
        check.start(context_);
      } else {
        skip(check, formatted("{} is missing or cannot be read", (*missing)->file));
      }
    }
  }

  Result<> run_hooks(const std::vector<Context::Hook>& hooks) {
    std::vector<Findings> found(hooks.size(), Findings{reading_.settings.policy});
    GL_TRY(in_parallel(hooks.size(), [&](std::size_t at) {
      hooks[at](found[at]);
      return Result<>{};
    }));
    for (Findings& findings : found) out_.absorb(std::move(findings));
    return {};
  }

  /// Stop times are published as they pass, so what they refer to must not be lost afterwards.
  [[nodiscard]] std::size_t lost_under_stop_times() const {
    std::size_t lost = 0;
    for (const Field& field : kStopTimes.fields) {
      if (field.is_reference()) lost += gate_.verdicts(*find_table(field.references[0].table)).quarantined();
    }
    return lost;
  }

  void lose_trips(const Streamed& stop_times) {
    Verdicts& trips = gate_.verdicts(kTrips);
    for (const auto& [trip, cause] : stop_times.lost) trips.take_along(trip, kNone, Loss::row, cause);
    if (const std::optional<Cause>& cause = gate_.given_up(kStopTimes)) {
      for (const auto trip : reading_.feed.rows<kTrips>()) trips.take_along(trip.index(), kNone, Loss::row, *cause);
    }
  }

  void check_shape_ids(const Streamed& shapes) {
    if (gate_.given_up(kShapes)) return;
    const auto trips = reading_.feed.rows<kTrips>();
    const KeyIndex& by_shape = trips.index("shape_id");
    for (const auto trip : trips) {
      const std::int32_t first = by_shape.first(trip.index());
      if (first != kNone && !shapes.seen[first]) report_dangling(trip.at("shape_id"), out_);
    }
    for (const auto& [first, cause] : shapes.lost) {
      for (std::int32_t trip = first; trip != kNone; trip = by_shape.next(trip)) {
        gate_.verdicts(kTrips).take_along(trip, kTrips.slot("shape_id"), Loss::cell, cause);
      }
    }
  }

  void check_breaker() {
    const Policy& policy = reading_.settings.policy;
    for (const auto& [table, tally] : judgement_.tables) {
      if (tally.total == 0 && reading_.needs(*table) && reading_.feed[*table].status == Status::read) {
        out_.add<kEmptyRequiredFile>(Where{*table}, table->file);
      }
      const std::uint64_t undecodable = reading_[*table].undecodable_rows;
      if (!policy.trips_breaker(undecodable, tally.total)) continue;
      const std::string note = formatted(
          "{} of the {} in {} hold bytes that are not {}, so the file is in another encoding. Name it with --encoding, "
          "as in --encoding windows-1252.",
          grouped(undecodable), counted(tally.total, "row"), table->file,
          reading_.settings.encoding.name().empty() ? "UTF-8" : reading_.settings.encoding.name());
      out_.add<kBreakerTripped>(Where{*table}.noting(note), table->file, undecodable, tally.total);
    }
    // A P0 finding already names the cause, which these two would only echo.
    if (out_.has_tier(Tier::p0)) return;
    const Tally trips = judgement_.tally(kTrips);
    const std::uint64_t distinct = trips.total - trips.duplicate;
    if (policy.trips_breaker(trips.quarantined, distinct)) {
      const std::string note = formatted("{} of {} are set aside, so the format has probably changed.",
                                         grouped(trips.quarantined), counted(distinct, "trip"));
      out_.add<kBreakerTripped>(Where{kTrips}.noting(note), kTrips.file, trips.quarantined, distinct);
    } else if (!judgement_.has_trips()) {
      out_.add<kNoTrips>(Where{kTrips});
    }
  }

  Result<> publish_tables(Publisher& publisher) {
    std::vector<const Batch*> batches;
    for (const Loaded& loaded : reading_.feed.tables) {
      if (loaded.batch.size() > 0) batches.push_back(&loaded.batch);
    }
    return in_parallel(batches.size() + 1, [&](std::size_t at) -> Result<> {
      if (at < batches.size()) return publisher.write_valid(*batches[at], gate_.verdicts(batches[at]->table()));
      for (const Batch* batch : batches) GL_TRY(publisher.write_ledger(*batch, gate_.verdicts(batch->table())));
      return {};
    });
  }

  Reading& reading_;
  Gate& gate_;
  Findings& out_;
  Context context_;
  Judgement judgement_;
};

}  // namespace

Result<Judgement> judge(Reading& reading, Publisher* publisher) {
  Judge judge{reading};
  if (!reading.unreadable) {
    const Result<> judged = judge.run(publisher);
    if (!judged && judged.error().blame != Blame::data) return std::unexpected(judged.error());
    if (!judged) reading.give_up(judged.error());
  }
  return judge.finish();
}

Result<Judgement> judge_dates(Reading& reading) {
  Judge judge{reading};
  GL_TRY(judge.run_dated());
  Judgement judgement = judge.finish();
  std::erase_if(judgement.notices, [](const Notice& notice) { return !notice.rule->is_dated; });
  return judgement;
}

}  // namespace gateline::gtfs
