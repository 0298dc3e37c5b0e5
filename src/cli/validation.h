#pragma once

#include "cli/common.h"
#include "gtfs/judgement.h"
#include "pipeline/source_download.h"
#include "report/run.h"

/// What `validate` and the stand-in for the canonical validator share.
namespace gateline::cli {

/// The feed to validate.
struct Input {
  /// Downloads it if it is a URL.
  static Input of(const std::string& given, bool is_url);

  /// For reports, and for opening it.
  std::string name, path;
  /// Why it cannot be had, if so.
  Result<> presence;
  std::optional<pipeline::Download> download;
};

/// Judges the input, and fills in the rest of the run.
Result<gtfs::Judgement> validate(const Input& input, const gtfs::Settings& settings, report::Run& run);

/// Writes the three reports to run.files.
Result<> write_reports(const gtfs::Judgement& judgement, const report::Run& run);

}  // namespace gateline::cli
