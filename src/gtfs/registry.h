#pragma once

#include <span>
#include <string_view>

#include "gtfs/check.h"

namespace gateline::gtfs {

/// Every check beyond what the schema states.
const Checks& all_checks();

/// Every rule, by code.
std::span<const Rule* const> all_rules();

/// Null for an unknown code.
const Rule* find_rule(std::string_view code);

}  // namespace gateline::gtfs
