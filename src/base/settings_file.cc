#include "base/settings_file.h"

#include <filesystem>

#include "base/file.h"
#include "base/text.h"

namespace gateline {

Result<std::string> read_settings_file(const std::string& path) {
  constexpr std::uintmax_t kMostBytes = 4 << 20;
  if (std::error_code error; std::filesystem::file_size(path, error) > kMostBytes && !error)
    return fail(Blame::usage, "{} is larger than the limit of {} MiB", printable(path), kMostBytes >> 20);
  return read_file(path);
}

}  // namespace gateline
