#pragma once

#include <functional>
#include <optional>

#include "fares/aligned_file.h"

namespace gateline::fares {

/// What taps are aligned with. The feeds must not change meanwhile.
struct AlignSources {
  /// When a tap can belong to a date.
  [[nodiscard]] Result<Interval> interval_of(Date date) const {
    return ServiceDay::interval_of(date, zone, GL_TRY(timetable_on(date))->latest);
  }

  StoredTable taps;
  std::optional<StoredTable> positions, devices;
  Zone zone;
  /// The timetable in force on a date, which is a blank one if there is none.
  std::function<Result<std::shared_ptr<const Timetable>>(Date)> timetable_on;
  Limits limits;
};

/// Stages aligned_taps for the days of a period that have taps, or had. A tap near midnight may change its service
/// date, so a day next to the period is staged too if it would otherwise have a tap too many or too few.
Result<std::vector<AlignedDay>> align(const lake::FeedLog& log, lake::Transaction& transaction,
                                      const AlignSources& sources, Period period);

}  // namespace gateline::fares
