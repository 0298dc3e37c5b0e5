#pragma once

#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace gateline {

/// A time zone of the IANA database. Its answers take about a microsecond, so ask once a day and not once a row.
class Zone {
 public:
  /// An unknown name is a usage error.
  static Result<Zone> named(std::string_view name);

  /// The first instant at which the clocks show `seconds` past the date's midnight, or skip past that.
  [[nodiscard]] Instant at(Date date, std::int32_t seconds = 0) const;
  /// Noon minus 12 hours, from which GTFS counts its times. It is not midnight on the days when the clocks change.
  [[nodiscard]] Instant service_day_start(Date date) const;
  [[nodiscard]] Date date_at(Instant instant) const;

 private:
  explicit Zone(const void* zone) : zone_(zone) {}

  /// A std::chrono::time_zone, whose header is slow to compile.
  const void* zone_;
};

}  // namespace gateline
