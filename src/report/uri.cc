#include "report/uri.h"

#include <filesystem>

#include "base/text.h"

namespace gateline::report {

std::string file_uri(const std::string& path) {
  if (path.contains("://")) return path;
  std::error_code ignored;
  std::filesystem::path whole = std::filesystem::absolute(path, ignored).lexically_normal();
  if (std::filesystem::is_directory(whole, ignored)) whole /= "";
  return "file://" + percent_encoded(whole.string(), "/");
}

}  // namespace gateline::report
