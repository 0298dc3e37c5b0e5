#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"

namespace gateline::cli {

/// Reads the words that follow a command's name. Nothing if they ask for its help.
Result<std::optional<Arguments>> parse(const Command& command, std::vector<std::string> words);

}  // namespace gateline::cli
