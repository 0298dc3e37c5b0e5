#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/source.h"

namespace gateline {

/// The files of a zip or a folder.
class Archive {
 public:
  struct Entry {
    /// The path inside the archive, with forward slashes.
    std::string name;
    std::uint64_t size = 0;
    /// Names the compression, if it is one that many zip readers lack.
    std::string unusual_method;
    std::uint64_t index = 0;
  };

  /// For what is not a zip, the error says what it seems to be.
  static Result<std::unique_ptr<Archive>> open(const std::string& path);
  virtual ~Archive() = default;

  /// In order of name, without folders and the side files that macOS and Windows add.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// Any number of entries may be open, in any threads. A zip entry's size and CRC are checked as it is read.
  [[nodiscard]] virtual Result<SourcePtr> read(const Entry& entry) const = 0;

 protected:
  std::vector<Entry> entries_;
};

}  // namespace gateline
