#pragma once

#include <string>
#include <string_view>

namespace gateline::report {

/// Escapes all but slashes and the characters that a URI never reserves.
std::string percent_encoded(std::string_view path);

/// The absolute file: URI of a path. That of a folder ends with a slash.
std::string file_uri(const std::string& path);

}  // namespace gateline::report
