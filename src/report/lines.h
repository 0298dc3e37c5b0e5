#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/time.h"
#include "quality/notice.h"
#include "report/json.h"

/// Single findings as JSON.
namespace gateline::report {

/// A sample as report.json has it.
Json sample_json(const Rule& rule, const Sample& sample);

/// `--format ndjson`: a line for every finding that was kept in full.
std::string findings_ndjson(std::span<const Notice> notices);

/// `--log`: at most 1,000 lines a rule and, if it has more findings than that, one with their number.
std::string log_lines(std::span<const Notice> notices, std::string_view feed_id, Instant when);

/// A line of `--log`, with the same keys, for a run that failed.
std::string log_failure(std::string_view message, std::string_view feed_id, Instant when);

/// The samples as one JSON array, each as report.json has it.
std::string samples_json(const Notice& notice);

}  // namespace gateline::report
