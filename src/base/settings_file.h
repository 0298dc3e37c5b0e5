#pragma once

#include <string>

#include "base/result.h"

namespace gateline {

/// Reads a config, contract, key or secret. A file too large to be one was named by mistake, and is not read.
Result<std::string> read_settings_file(const std::string& path);

}  // namespace gateline
