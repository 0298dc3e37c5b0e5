#include "base/zone.h"

#include <chrono>

#include "base/text.h"

namespace gateline {

using namespace std::chrono;

Result<Zone> Zone::named(std::string_view name) {
  try {
    // Loaded by one thread alone, since conda's libstdc++ works out the database's path without a lock.
    static const tzdb& zones = get_tzdb();
    return Zone{zones.locate_zone(name)};
  } catch (const std::runtime_error&) {
    return fail(Blame::usage, "'{}' is not a time zone such as America/Chicago", printable(name));
  }
}

Instant Zone::at(Date date, std::int32_t seconds) const {
  const local_seconds shown = local_days{days{date.days}} + std::chrono::seconds{seconds};
  return {
      microseconds{static_cast<const time_zone*>(zone_)->to_sys(shown, choose::earliest).time_since_epoch()}.count()};
}

Instant Zone::service_day_start(Date date) const {
  constexpr std::int32_t kHalfDay = 12 * 3600;
  return {at(date, kHalfDay).micros - kHalfDay * 1'000'000LL};
}

Date Zone::date_at(Instant instant) const {
  const sys_time<microseconds> moment{microseconds{instant.micros}};
  return Instant{static_cast<const time_zone*>(zone_)->to_local(moment).time_since_epoch().count()}.date();
}

}  // namespace gateline
