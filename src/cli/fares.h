#pragma once

#include <optional>

#include "cli/common.h"
#include "fares/stored.h"

/// What `align` and `reconcile` share.
namespace gateline::cli {

namespace option {
inline const Option kTaps{.names = "--taps", .value = "ID", .help = "The feed of fare taps", .required = true};
inline const Option kChanged{"--changed", "", "In place of dates: the days that have changed since the last such run"};
}  // namespace option

/// From --from and --to; nothing with --changed.
Result<std::optional<fares::Period>> period_option(const Arguments& arguments);

/// A whole number up to `most`, or else `otherwise`.
Result<std::optional<std::int32_t>> bounded_option(const Arguments& arguments, std::string_view name, std::int32_t most,
                                                   std::optional<std::int32_t> otherwise);

}  // namespace gateline::cli
