#pragma once

#include <string_view>

namespace gateline {

inline constexpr std::string_view kVersion =
#include "version.inc"
    ;

}  // namespace gateline
