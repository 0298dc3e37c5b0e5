#pragma once

#include "cli/common.h"

/// What sql and dbt share.
namespace gateline::cli {

inline constexpr std::string_view kDefaultDbtFolder = "warehouse-build";

namespace option {
inline const Option kDbtFolder{"--dir", "DIR", "The dbt project and its marts (default: ./warehouse-build)"};
}  // namespace option

}  // namespace gateline::cli
