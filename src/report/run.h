#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "base/time.h"

namespace gateline::report {

/// The circumstances of a validation, which reports give beside its result.
struct Run {
  struct Files {
    std::string folder;
    std::string json = "report.json";
    std::string html = "report.html";
    std::string system_errors = "system_errors.json";
  };

  /// The feed's path, as the user gave it.
  std::string input;
  /// The date that it was validated for.
  Date date;
  /// Two capital letters, or empty for none.
  std::string country;
  std::size_t threads = 1;
  Instant started;
  double seconds = 0;
  /// Where the reports go, unless to standard output.
  std::optional<Files> files;
  /// Whether JSON is indented.
  bool pretty = false;
};

}  // namespace gateline::report
