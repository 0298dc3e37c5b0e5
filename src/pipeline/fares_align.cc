#include "pipeline/fares_align.h"

#include <map>

#include "fares/align.h"
#include "fares/tables.h"
#include "lake/layout.h"
#include "lake/run.h"
#include "pipeline/fares_feeds.h"
#include "pipeline/metrics.h"
#include "pipeline/versions.h"
#include "realtime/schema.h"

namespace gateline::pipeline {
namespace {

using Feed = FareFeeds::Feed;

constexpr const char* kMark = "align";

/// Reads versions as days ask for them, and keeps those that the days around may ask for again.
class Timetables {
 public:
  Timetables(const lake::FeedLog& log, std::vector<GtfsVersion> versions) : log_(log), versions_(std::move(versions)) {}

  Result<std::shared_ptr<const fares::Timetable>> on(Date date) {
    constexpr std::int32_t kKeptDays = 2 * fares::ServiceDay::kMostOverhang + 2;
    const GtfsVersion* const version = in_force(versions_, date);
    Kept& kept = kept_[version];
    kept.asked_for = date;
    if (!kept.timetable) {
      std::erase_if(kept_, [&](const auto& each) { return std::abs(each.second.asked_for - date) > kKeptDays; });
      auto timetable = std::make_shared<fares::Timetable>();
      if (version != nullptr) {
        timetable->version_id = version->id;
        GL_TRY(timetable->read(stored(*version)));
      }
      kept.timetable = std::move(timetable);
    }
    return kept.timetable;
  }

  /// The latest version's serves every day, so that no two days disagree about midnight.
  [[nodiscard]] Result<Zone> zone() const {
    return GL_TRY(lake::StoredCalendar::read(stored(versions_.back()))).zone();
  }

 private:
  struct Kept {
    std::shared_ptr<const fares::Timetable> timetable;
    Date asked_for;
  };

  [[nodiscard]] lake::StoredTimetable stored(const GtfsVersion& version) const {
    return {log_.store(), log_.feed_id(), version.feed_date};
  }

  const lake::FeedLog& log_;
  std::vector<GtfsVersion> versions_;
  std::map<const GtfsVersion*, Kept> kept_;
};

fares::Limits limits_of(const AlignConfig& settings) {
  const fares::Limits usual;
  return {settings.window.value_or(usual.window), settings.schedule_window.value_or(usual.schedule_window),
          static_cast<float>(settings.radius.value_or(usual.radius))};
}

/// The service dates that some days in UTC touch, joined where they meet.
Result<std::vector<fares::Period>> periods_around(const std::set<Date>& days, const fares::AlignSources& sources) {
  std::vector<fares::Period> periods;
  for (const Date day : days) {
    if (periods.empty() || day - periods.back().to > 2) {
      // A trip can last for days.
      Date first = day + -(fares::ServiceDay::kMostOverhang + 1);
      while (first < day + -1 && GL_TRY(sources.interval_of(first)).end <= Instant::midnight(day).seconds())
        first = first + 1;
      periods.emplace_back(first);
    }
    periods.back().to = day + 1;
  }
  return periods;
}

struct Feeds {
  Feed *taps, *devices, *positions, *schedule;
};

/// The days in UTC whose taps may now match otherwise.
Result<std::set<Date>> days_to_redo(const Feeds& feeds, std::span<const GtfsVersion> versions,
                                    const std::optional<FareFeeds::Seen>& seen) {
  const std::vector<Date> with_taps = GL_TRY(feeds.taps->table.days());
  if (!seen) return std::set<Date>{std::from_range, with_taps};
  std::set<Date> days = GL_TRY(changed_days(feeds.taps, *seen, {feeds.taps->table.root}));
  days.merge(GL_TRY(changed_days(feeds.positions, *seen, {lake::realtime_root(realtime::kVehiclePositions.name)})));
  const auto mounts = GL_TRY(changed_days(feeds.devices, *seen, {lake::kValid}));
  const lake::FeedLog& schedule = feeds.schedule->log;
  const auto earlier = GL_TRY(list_versions(schedule.store(), schedule.feed_id(), seen->last_commit(Role::schedule)));
  const auto id_on = [](std::span<const GtfsVersion> all, Date date) {
    const GtfsVersion* const version = in_force(all, date);
    return version != nullptr ? version->id : std::string_view{};
  };
  for (const Date day : with_taps) {
    bool is_touched = !mounts.empty() && *mounts.begin() <= day;
    for (const Date near : {day + -1, day, day + 1}) is_touched |= id_on(earlier, near) != id_on(versions, near);
    if (is_touched) days.insert(day);
  }
  return days;
}

Result<> commit(lake::FeedLog& log, lake::Transaction& transaction, std::span<const fares::AlignedDay> days) {
  std::vector<DayMatch> matches;
  for (const fares::AlignedDay& day : days) matches.emplace_back(day.date, day.taps(), day.with_trip());
  note_matches(log, transaction, matches);
  return transaction.commit(lake::Run{log}.id, "aligned", std::string{log.state()});
}

}  // namespace

Result<std::vector<fares::AlignedDay>> align_taps(lake::Store& store, const Config& config, const std::string& taps_id,
                                                  const AlignConfig& settings, std::optional<fares::Period> period,
                                                  const Admit& admit) {
  std::vector<fares::AlignedDay> written;
  FareFeeds locked{store, config};
  Feeds feeds{GL_TRY(locked.open(Role::taps, taps_id))};
  if (feeds.taps == nullptr) return written;
  feeds.devices = GL_TRY(locked.open(Role::devices, settings.devices));
  feeds.positions = GL_TRY(locked.open(Role::positions, settings.positions));
  feeds.schedule = GL_TRY(locked.open(Role::schedule, settings.schedule));
  const std::vector<GtfsVersion> versions = GL_TRY(list_versions(store, settings.schedule));
  if (feeds.schedule == nullptr || versions.empty()) {
    return fail(config.feed(settings.schedule).kind == "gtfs" ? Blame::data : Blame::usage,
                "the feed {} has published no timetable to align taps with", settings.schedule);
  }

  const Budget::Share share = GL_TRY(admit());
  Timetables timetables{feeds.schedule->log, versions};
  const auto table_of = [](const Feed* feed) { return feed == nullptr ? std::nullopt : std::optional{feed->table}; };
  const fares::AlignSources sources{feeds.taps->table,
                                    table_of(feeds.positions),
                                    table_of(feeds.devices),
                                    GL_TRY(timetables.zone()),
                                    [&](Date date) { return timetables.on(date); },
                                    limits_of(settings)};
  const FareFeeds::Seen now =
      locked.seen_now(formatted("{} {} {} {} {} {}", settings.schedule, settings.positions, settings.devices,
                                sources.limits.window, sources.limits.schedule_window, sources.limits.radius));
  const std::vector<fares::Period> periods =
      period ? std::vector{*period}
             : GL_TRY(periods_around(GL_TRY(days_to_redo(feeds, versions, locked.seen_before(kMark, now))), sources));
  for (const fares::Period& each : periods) {
    lake::Transaction transaction{feeds.taps->log};
    const std::vector<fares::AlignedDay> days = GL_TRY(fares::align(feeds.taps->log, transaction, sources, each));
    const bool is_last_change = !period && &each == &periods.back();
    if (is_last_change) transaction.set_mark(kMark, now.json());
    if (is_last_change || !days.empty()) GL_TRY(commit(feeds.taps->log, transaction, days));
    for (const fares::AlignedDay& day : days) {
      std::erase_if(written, [&](const fares::AlignedDay& earlier) { return earlier.date == day.date; });
      written.push_back(day);
    }
  }
  return written;
}

}  // namespace gateline::pipeline
