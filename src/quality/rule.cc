#include "quality/rule.h"

#include <array>
#include <utility>

namespace gateline {

std::string_view name_of(Tier tier) { return std::array{"P0", "P1", "P2"}[std::to_underlying(tier)]; }

std::string_view name_of(Domain domain) {
  return std::array{"referential", "temporal", "spatial", "format"}[std::to_underlying(domain)];
}

std::string_view name_of(Severity severity) {
  return std::array{"ERROR", "WARNING", "INFO"}[std::to_underlying(severity)];
}

std::string_view name_of(Reason reason) {
  return std::array{"missing_field",    "type_error",   "out_of_range",     "bad_timestamp",
                    "malformed_record", "bad_encoding", "broken_reference", "conflict",
                    "superseded",       "implausible",  "dependent",        "unknown"}[std::to_underlying(reason)];
}

}  // namespace gateline
