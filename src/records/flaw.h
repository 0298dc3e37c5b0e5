#pragma once

#include <string_view>

#include "records/rules.h"

namespace gateline::records {

/// Why a value cannot be read.
struct Flaw {
  const Rule* rule;
  /// Follows the value in a sentence: "is not a number".
  std::string_view complaint;
};

}  // namespace gateline::records
