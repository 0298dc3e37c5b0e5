#pragma once

#include <string>

#include "gtfs/judgement.h"
#include "report/run.h"

namespace gateline::report {

/// report.html: one file that loads nothing and runs no script. The feed must have been judged with Settings::describe.
std::string report_html(const gtfs::Judgement& judgement, const Run& run);

}  // namespace gateline::report
