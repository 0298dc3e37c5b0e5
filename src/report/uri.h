#pragma once

#include <string>

namespace gateline::report {

/// The absolute file: URI of a path. That of a folder ends with a slash.
std::string file_uri(const std::string& path);

}  // namespace gateline::report
