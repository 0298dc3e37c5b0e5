#pragma once

#include <cstdint>
#include <string_view>

#include "base/time.h"
#include "records/contract.h"
#include "records/flaw.h"

namespace gateline::records {

inline constexpr std::string_view kTimeFormats =
    "epoch_seconds, epoch_millis or a pattern of %Y %y %m %b %B %d %j %a %A %H %I %p %M %S %f %z %Z";

bool is_time_format(std::string_view format);

/// Reads a datetime as microseconds from 1970 in UTC, a date as days, and a time as microseconds from midnight.
const Flaw* read_time(const Field& field, std::string_view text, std::int64_t& value);

}  // namespace gateline::records
