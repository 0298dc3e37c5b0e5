#pragma once

#include <chrono>
#include <vector>

#include "lake/commit.h"

namespace gateline::ops {

/// The files of the days in raw/ that ended at least a period ago. A timetable keeps the inputs that are still in use:
/// its last, and those of its latest version, the version in force and any that is dated ahead.
Result<std::vector<lake::Listed>> find_expired(const lake::FeedLog& log, std::chrono::milliseconds period);

/// Removes such files, in a commit that gives each a row in `outcomes`.
Result<> expire(lake::FeedLog& log, std::span<const lake::Listed> files);

}  // namespace gateline::ops
