#pragma once

#include <string>

#include "gtfs/judgement.h"
#include "report/run.h"

namespace gateline::report {

/// The findings in SARIF 2.1.0, for code scanning in CI.
std::string report_sarif(const gtfs::Judgement& judgement, const Run& run);

}  // namespace gateline::report
