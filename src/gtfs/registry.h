#pragma once

#include <span>

#include "gtfs/check.h"

namespace gateline::gtfs {

/// Every check beyond what the schema states.
const Checks& all_checks();

/// Every rule, by code.
std::span<const Rule* const> all_rules();

}  // namespace gateline::gtfs
