#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "quality/notice.h"

/// Findings as JSON objects, one a line.
namespace gateline::report {

/// `--format ndjson`: every finding that was kept in full.
std::string findings_ndjson(std::span<const Notice> notices);

/// `--log`: at most 1,000 lines a rule and, if it has more findings than that, one with their number.
std::string log_lines(std::span<const Notice> notices, std::string_view feed_id, Instant when);

/// The samples as one JSON array, each as report.json has it.
std::string samples_json(const Notice& notice);

}  // namespace gateline::report
