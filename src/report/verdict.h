#pragma once

#include <string>
#include <string_view>

#include "gtfs/judgement.h"

namespace gateline::report {

/// Whether a feed may be promoted, in the words that all reports use.
struct Verdict {
  /// For programs: passed, blocked or unreadable.
  std::string_view code;
  /// For people, to follow the feed's name: "may be promoted" and "150 cells set aside".
  std::string_view headline;
  std::string grounds;
};

Verdict verdict_of(const gtfs::Judgement& judgement);

}  // namespace gateline::report
