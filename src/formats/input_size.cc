#include "formats/input_size.h"

#include <filesystem>

#include "base/limits.h"

namespace gateline {

Result<> InputSize::add(std::uint64_t bytes) {
  if (bytes > limits::kUnpackedBytes - bytes_)
    return refuse("the input unpacks to more than the limit of {} GiB", limits::kUnpackedBytes >> 30);
  bytes_ += bytes;
  return {};
}

Result<> InputSize::add_file(const std::string& path) {
  std::error_code error;
  const std::uint64_t bytes = std::filesystem::file_size(path, error);
  return add(error ? 0 : bytes);
}

}  // namespace gateline
