#pragma once

#include <string>

#include "gtfs/judgement.h"
#include "report/run.h"

/// The JSON files of the canonical validator, with gateline's additions. Each text ends with a line break.
namespace gateline::report {

/// report.json. Its summary is complete only if the feed was judged with Settings::describe.
std::string report_json(const gtfs::Judgement& judgement, const Run& run);

/// system_errors.json
std::string system_errors_json(const gtfs::Judgement& judgement, const Run& run);

/// notice_schema.json
std::string notice_schema_json(bool pretty);

}  // namespace gateline::report
