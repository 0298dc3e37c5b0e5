#pragma once

#include <string>

#include "cli/command.h"

namespace gateline::cli {

/// "gateline ingest"
std::string title_of(const Command& command);
/// With what must be given, and the positional arguments: "gateline ingest INPUT... --feed ID".
std::string usage_of(const Command& command);
/// "DATE", or the choices: "text|json".
std::string value_of(const Option& option);

/// For `gateline --help`.
std::string overview();
std::string help_of(const Command& command);

}  // namespace gateline::cli
