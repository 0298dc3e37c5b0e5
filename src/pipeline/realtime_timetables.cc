#include "pipeline/realtime_timetables.h"

namespace gateline::pipeline {

using realtime::Schedule;
using realtime::ServiceDays;

Result<ServiceDays> Timetables::around(Instant instant, Schedule::Needs needs) {
  ServiceDays around;
  if (feed_id_.empty()) return around;
  const std::scoped_lock lock{mutex_};
  if (!versions_) {
    Result<std::vector<GtfsVersion>> listed = list_versions(store_, feed_id_);
    if (!listed) GL_TRY(note_damage({}, listed.error()));
    versions_ = std::move(listed).value_or(std::vector<GtfsVersion>{});
  }
  // The local date waits for a time zone, which any version of about that date has.
  std::shared_ptr<const Schedule> any;
  for (const std::int32_t shift : {0, -1, 1, -2}) {
    if (!any) any = GL_TRY(on(instant.date() + shift, {}));
  }
  if (!any) return around;
  const Zone& zone = any->calendar.zone();
  for (Date date = zone.date_at(instant) + -std::int32_t{ServiceDays::kToday}; ServiceDays::Day& day : around.days) {
    day = {date, {zone.service_day_start(date).seconds()}, GL_TRY(on(date, needs))};
    date = date + 1;
  }
  // Rows may still refer to one that was found damaged part way through their snapshot.
  std::erase_if(loaded_,
                [&](const auto& each) { return each.second.use_count() <= 1 && !damaged_.contains(each.first); });
  return around;
}

Result<std::shared_ptr<const Schedule>> Timetables::on(Date date, Schedule::Needs needs) {
  const GtfsVersion* const version = in_force(*versions_, date);
  if (version == nullptr || damaged_.contains(version->feed_date)) return nullptr;
  std::shared_ptr<Schedule>& schedule = loaded_[version->feed_date];
  const Result<> loaded = [&]() -> Result<> {
    if (!schedule) schedule = GL_TRY(Schedule::read({store_, feed_id_, version->feed_date}, version->id));
    return schedule->read(needs);
  }();
  if (loaded) return schedule;
  GL_TRY(note_damage(version->feed_date, loaded.error()));
  return nullptr;
}

Result<> Timetables::note_damage(Date feed_date, const Error& error) {
  if (error.blame != Blame::data) return std::unexpected(error);
  damaged_[feed_date] = error.message;
  return {};
}

std::string Timetables::why_none(Instant instant) {
  if (feed_id_.empty()) return "no timetable is named with --schedule, or `schedule` in the config";
  const std::scoped_lock lock{mutex_};
  if (!damaged_.empty()) return damaged_.begin()->second;
  return formatted("no version of {} is in force on {}", feed_id_, instant.date().iso());
}

}  // namespace gateline::pipeline
