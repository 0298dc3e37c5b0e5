#include "ops/timetable.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "lake/layout.h"
#include "pipeline/versions.h"

namespace gateline::ops {

std::string Timetable::key(std::string_view table) const { return lake::gtfs_key(table, feed_id, feed_date); }

std::string Timetable::label() const { return formatted("version {} (feed_date {})", version.id, feed_date.iso()); }

Result<Timetables> Timetables::of(const lake::FeedLog& log) {
  Timetables timetables;
  for (auto& [feed_date, version] : GL_TRY(pipeline::GtfsHistory::of(log)).versions)
    timetables.all.push_back({{log.store(), log.feed_id(), feed_date}, std::move(version)});
  if (timetables.all.empty()) return fail(Blame::data, "the feed {} has published no timetable", log.feed_id());
  return timetables;
}

Result<const Timetable*> Timetables::named(std::string_view name) const {
  constexpr std::size_t kListed = 10;
  const std::optional<Date> date = Date::from_iso(name).or_else([&] { return Date::from_compact(name); });
  std::vector<std::string> dates;
  for (const Timetable& timetable : all | std::views::reverse) {
    if (timetable.feed_date == date || timetable.version.id == name) return &timetable;
    if (dates.size() < kListed) dates.push_back(timetable.feed_date.iso());
  }
  return fail(Blame::usage, "the feed {} holds no version with the ID or feed_date '{}'; it has {}{}", all[0].feed_id,
              printable(name), join(dates, ", "), all.size() > kListed ? " and earlier dates" : "");
}

Result<const Timetable*> Timetables::in_force(Date date) const {
  const std::vector<pipeline::GtfsVersion> versions = GL_TRY(pipeline::list_versions(all[0].store, all[0].feed_id));
  const pipeline::GtfsVersion* found = pipeline::in_force(versions, date);
  return found == nullptr ? nullptr : named(found->id);
}

}  // namespace gateline::ops
