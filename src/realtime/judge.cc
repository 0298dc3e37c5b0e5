#include "realtime/judge.h"

#include "base/text.h"

namespace gateline::realtime {
namespace {

/// An entity's rows repeat its texts, and the ledger has its bytes for each bad cell, so its size times their number is
/// held to this.
constexpr std::size_t kMostSpreadBytes = 4ULL << 30;

/// An entity counts once in each table that it has content for.
Kinds kinds_of(const FeedEntity& entity) {
  Kinds kinds;
  if (entity.vehicle) kinds.add(kPositions);
  if (entity.trip_update) kinds.add(kUpdates);
  if (entity.alert) kinds.add(kAlerts);
  return kinds;
}

bool has_no_table(const FeedEntity& entity) {
  return kinds_of(entity).bits == 0 && (!entity.other_kind.empty() || entity.is_deleted == true);
}

struct Refusal {
  Code code;
  std::string field, detail;
};

/// Decodes an entity, and says why if it cannot stay.
std::optional<Refusal> read(std::string_view bytes, FeedEntity& entity, Decoded& decoded, Texts& texts) {
  decoded = decode_entity(bytes.size() > kMostEntityBytes ? std::string_view{} : bytes, entity, texts);
  std::size_t rows = entity.stop_time_updates.size() + decoded.oddities.size();
  if (entity.alert) {
    rows += entity.alert->informed_entities.size();
    for (const auto& periods : entity.alert->periods) rows += periods.size();
  }
  const auto too_large = [&](std::string_view how, std::size_t limit, std::string_view unit) {
    return Refusal{
        "realtime_malformed_entity", "",
        formatted("The entity has {}, {} past the limit of {} {}", counted(bytes.size(), "byte"), how, limit, unit)};
  };
  if (bytes.size() > kMostEntityBytes) return too_large("which is", kMostEntityBytes >> 20, "MiB");
  if (rows * bytes.size() > kMostSpreadBytes)
    return too_large(formatted("which times its {} is", counted(rows, "row")), kMostSpreadBytes >> 30, "GiB");
  if (decoded.is_broken)
    return Refusal{"realtime_malformed_entity", "", "A field runs past the end of its message, or has no valid tag"};
  for (const auto& [kind, field, value] : decoded.oddities) {
    if (kind == Oddity::Kind::bad_text)
      return Refusal{"realtime_bad_encoding", std::string{field}, formatted("{} is '{}'", field, value)};
  }
  const Code incomplete = "realtime_incomplete_entity";
  if (!entity.id) return Refusal{incomplete, "id", "The entity has no id"};
  if (kinds_of(entity).bits == 0 && !has_no_table(entity))
    return Refusal{incomplete, "", "The entity holds no kind of content that the spec defines"};
  if (entity.trip_update && !entity.trip_update->trip.is_given)
    return Refusal{incomplete, "trip_update.trip", "The trip update has no trip"};
  return std::nullopt;
}

/// Where an entity that is refused is counted.
Part home_of(const FeedEntity& entity) {
  return entity.trip_update ? kUpdates : entity.vehicle ? kPositions : entity.alert ? kAlerts : kMessage;
}

void count(const FeedEntity& entity, bool is_refused, Verdict& verdict) {
  const Kinds kinds = kinds_of(entity);
  verdict.kinds.bits |= kinds.bits;
  if (is_refused) {
    ++verdict.totals[home_of(entity)];
    return;
  }
  verdict.not_decoded += kinds.bits == 0 ? 1 : 0;
  for (const Part part : {kPositions, kUpdates, kAlerts}) verdict.totals[part] += kinds.has(part) ? 1 : 0;
}

/// When the trip would have been at the first stop that has a prediction, had it been on time.
std::optional<PosixTime> first_due(std::span<const StopTimeUpdate> stops) {
  for (const StopTimeUpdate& stop : stops) {
    for (const StopTimeEvent* event : {&stop.arrival, &stop.departure}) {
      if (event->time && event->time->is_plausible()) return PosixTime{event->time->seconds - event->delay.value_or(0)};
    }
  }
  return std::nullopt;
}

/// `copy_date` is that of a trip that is a copy of this one.
std::optional<Date> start_date_of(const TripDescriptor& trip, const Text& copy_date = {}) {
  return (copy_date ? copy_date : trip.start_date ? trip.start_date : trip.modified_start_date).and_then(date_in);
}

class Judge {
 public:
  Judge(const Snapshot& snapshot, const Stamp& stamp, const Policy& policy, const DaysAround& days_around,
        Harvest& harvest)
      : snapshot_(snapshot),
        stamp_(stamp),
        days_around_(days_around),
        harvest_(harvest),
        out_(harvest.findings),
        checker_(policy, snapshot, stamp.fetch_timestamp, out_, verdict_.set_aside, verdict_.strays) {}

  Result<Verdict> run() && {
    out_.snapshot_id = *stamp_.snapshot_id;
    if (!snapshot_.fault.empty()) return refuse_whole();
    stamp_.header = checker_.check_header();
    verdict_.days = GL_TRY(days_around_(*stamp_.snapshot_time, needs_));
    for (const std::string_view bytes : snapshot_.entities) GL_TRY(take(bytes));
    if (verdict_.kinds.has(kPositions))
      verdict_.claims.compare_updates_with(verdict_.claims, verdict_.days.current(), out_);
    return std::move(verdict_);
  }

 private:
  Verdict refuse_whole() {
    const Code code = "realtime_undecodable_snapshot";
    out_.part = kMessage;
    out_.entity_id = {};
    out_.add(code, "{}", snapshot_.fault);
    verdict_.totals[kMessage] = 1;
    verdict_.set_aside.push_back({kMessage, 0, &code.rule(), true, "", snapshot_.fault, view(snapshot_.bytes)});
    return std::move(verdict_);
  }

  Result<> take(std::string_view bytes) {
    ++number_;
    std::optional<Refusal> refusal = read(bytes, entity_, decoded_, harvest_.texts);
    count(entity_, refusal.has_value(), verdict_);
    const Part home = home_of(entity_);
    checker_.begin(entity_, number_, home);
    if (refusal) {
      const Rule& rule = refusal->code.rule();
      out_.add(refusal->code, "{}", refusal->detail);
      verdict_.set_aside.push_back({home, number_, &rule, true, std::move(refusal->field),
                                    formatted("{}. {}", refusal->detail, rule.summary), bytes});
      return {};
    }
    checker_.check_oddities(decoded_.oddities);
    checker_.check_deletion(entity_);
    if (has_no_table(entity_) || !entity_.other_kind.empty())
      out_.add("realtime_not_decoded", "its kind is {}", entity_.other_kind.empty() ? "deletion" : entity_.other_kind);
    GL_TRY(meet_needs());
    if (entity_.trip_update) take_update(*entity_.trip_update);
    if (entity_.vehicle) take_position(*entity_.vehicle);
    if (entity_.alert) take_alert(*entity_.alert);
    return {};
  }

  /// A position that has its date, and no start_time to compare, is checked without the stop times.
  Result<> meet_needs() {
    const std::optional<VehiclePosition>& position = entity_.vehicle;
    const bool needs_times = entity_.trip_update || entity_.alert ||
                             (position && (position->trip.start_time || !start_date_of(position->trip)));
    if ((needs_.stop_times || !needs_times) && (needs_.shapes || !position)) return {};
    needs_ = {needs_.stop_times || needs_times, needs_.shapes || position};
    verdict_.days = GL_TRY(days_around_(*stamp_.snapshot_time, needs_));
    return {};
  }

  void take_update(TripUpdate& update) {
    const std::span<StopTimeUpdate> stops = entity_.stop_time_updates;
    const std::optional<PosixTime> due = first_due(stops);
    const Placement placement = place(update.trip, due ? due : update.timestamp, update.properties.start_date);
    checker_.check_update(update, stops, placement);
    verdict_.claims.add(update);
    harvest_.rows[kUpdates].add(head_of(placement), update, stops);
  }

  void take_position(VehiclePosition& position) {
    out_.part = kPositions;
    const Placement placement = place(position.trip, position.timestamp);
    checker_.check_position(position, placement);
    verdict_.claims.add(position);
    // Some feeds number their entities anew in each snapshot, so that ID counts only where there is no other.
    const std::uint64_t seed = is_blank(position.vehicle.id) ? hash_bytes(*entity_.id) : 0;
    verdict_.positions.push_back({hash_bytes(position.bytes, seed + (entity_.is_deleted == true ? 1 : 0)), number_});
    harvest_.rows[kPositions].add(head_of(placement), position, harvest_.texts);
  }

  void take_alert(Alert& alert) {
    out_.part = kAlerts;
    const Placement placement = place({}, std::nullopt);
    checker_.check_alert(alert, placement.schedule);
    verdict_.claims.add(alert);
    harvest_.rows[kAlerts].add(head_of(placement), alert, harvest_.texts);
  }

  [[nodiscard]] Placement place(const TripDescriptor& trip, const Time& seen, const Text& copy_date = {}) const {
    return verdict_.days.place(trip.trip_id ? trip.trip_id : trip.affected_trip_id, start_date_of(trip, copy_date),
                               seen && seen->is_plausible() ? *seen : PosixTime{stamp_.snapshot_time->seconds()});
  }

  [[nodiscard]] RowHead head_of(const Placement& placement) const {
    return {stamp_,
            entity_,
            static_cast<std::int32_t>(number_ - 1),
            placement.service_date,
            placement.service_date ? std::optional{placement.is_inferred} : std::nullopt,
            placement.schedule != nullptr ? Text{placement.schedule->version_id} : Text{}};
  }

  const Snapshot& snapshot_;
  Stamp stamp_;
  const DaysAround& days_around_;
  Harvest& harvest_;
  Findings& out_;
  Schedule::Needs needs_;
  Verdict verdict_;
  Checker checker_;
  FeedEntity entity_;
  Decoded decoded_;
  std::uint32_t number_ = 0;
};

}  // namespace

Result<Verdict> judge(const Snapshot& snapshot, const Stamp& stamp, const Policy& policy, const DaysAround& days_around,
                      Harvest& harvest) {
  return Judge{snapshot, stamp, policy, days_around, harvest}.run();
}

Verdict count_entities(const Snapshot& snapshot) {
  Verdict verdict;
  verdict.totals[kMessage] = snapshot.fault.empty() ? 0 : 1;
  FeedEntity entity;
  Decoded decoded;
  Texts texts;
  for (const std::string_view bytes : snapshot.entities) {
    const bool is_refused = read(bytes, entity, decoded, texts).has_value();
    count(entity, is_refused, verdict);
  }
  return verdict;
}

}  // namespace gateline::realtime
