#pragma once

#include "cli/common.h"
#include "gtfs/judgement.h"
#include "report/run.h"

/// What `validate` and the stand-in for the canonical validator share.
namespace gateline::cli {

/// Judges run.input, and fills in the rest of the run.
Result<gtfs::Judgement> validate(const gtfs::Settings& settings, report::Run& run);

/// Writes the three reports to run.files.
Result<> write_reports(const gtfs::Judgement& judgement, const report::Run& run);

}  // namespace gateline::cli
