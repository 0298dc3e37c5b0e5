#pragma once

#include <optional>
#include <string_view>

namespace gateline::records {

/// A date and time as written, which may be on no calendar.
struct TimeParts {
  int year = 0, month = 1, day = 1;
  int hour = 0, minute = 0, second = 0, micros = 0;
  std::optional<int> offset_minutes;
  bool has_clock = false;
  /// As in 03/04/2026.
  bool order_in_doubt = false;
};

/// A date in any usual spelling that has a four-digit year, perhaps with a time and a zone.
bool scan_moment(std::string_view text, TimeParts& parts);
/// A time of day, perhaps with a zone.
bool scan_clock(std::string_view text, TimeParts& parts);
/// By a pattern of Python's strptime, which Table Schema prescribes and C's differs from.
bool scan_by_pattern(std::string_view text, std::string_view pattern, TimeParts& parts);

}  // namespace gateline::records
