#include "report/uri.h"

#include <cctype>
#include <filesystem>

#include "base/format.h"

namespace gateline::report {

std::string percent_encoded(std::string_view path) {
  std::string text;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) || std::string_view{"/-._~"}.contains(c);
    text += plain ? std::string{c} : formatted("%{:02X}", byte);
  }
  return text;
}

std::string file_uri(const std::string& path) {
  if (path.contains("://")) return path;
  std::error_code ignored;
  std::filesystem::path whole = std::filesystem::absolute(path, ignored).lexically_normal();
  if (std::filesystem::is_directory(whole, ignored)) whole /= "";
  return "file://" + percent_encoded(whole.string());
}

}  // namespace gateline::report
