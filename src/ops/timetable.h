#pragma once

#include <optional>
#include <string>

#include "lake/calendar.h"
#include "pipeline/gtfs_history.h"

namespace gateline::ops {

/// A published version of a GTFS feed. It stays as it is for as long as the feed's log is open.
struct Timetable : lake::StoredTimetable {
  pipeline::GtfsHistory::Version version;

  [[nodiscard]] std::string key(std::string_view table) const;
  /// "version 3f2a… (feed_date 2026-03-02)"
  [[nodiscard]] std::string label() const;
};

/// The versions that a feed holds, in order of feed_date. There is at least one.
class Timetables {
 public:
  static Result<Timetables> of(const lake::FeedLog& log);

  /// By version_id or feed_date.
  [[nodiscard]] Result<const Timetable*> named(std::string_view name) const;
  /// Null if no calendar covers the date.
  [[nodiscard]] Result<const Timetable*> in_force(Date date) const;

  std::vector<Timetable> all;
};

}  // namespace gateline::ops
