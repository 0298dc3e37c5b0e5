#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/versions.h"
#include "realtime/service_days.h"

namespace gateline::pipeline {

/// The versions of the GTFS feed that realtime feeds are checked against, each read when it is first needed. Any
/// thread may use it.
class Timetables {
 public:
  /// The ID may be empty, for none.
  Timetables(lake::Store& store, std::string feed_id) : store_(store), feed_id_(std::move(feed_id)) {}

  Result<realtime::ServiceDays> around(Instant instant, realtime::Schedule::Needs needs);
  /// Why a snapshot of that time was given no schedule.
  [[nodiscard]] std::string why_none(Instant instant);

 private:
  /// Null if none is in force, or it is damaged.
  Result<std::shared_ptr<const realtime::Schedule>> on(Date date, realtime::Schedule::Needs needs);
  /// Snapshots are worth keeping without a timetable, so this fails only for an error that may pass.
  Result<> note_damage(Date feed_date, const Error& error);

  lake::Store& store_;
  std::string feed_id_;
  std::mutex mutex_;
  std::optional<std::vector<GtfsVersion>> versions_;
  /// By feed_date.
  std::map<Date, std::shared_ptr<realtime::Schedule>> loaded_;
  std::map<Date, std::string> damaged_;
};

}  // namespace gateline::pipeline
