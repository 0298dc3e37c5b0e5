#pragma once

#include <memory>
#include <string>

#include "lake/store.h"

namespace gateline::lake {

/// A stored file or folder at a path, for code that needs one. From a bucket it is a copy in $TMPDIR under the same
/// name, which lasts as long as this or a copy of it does.
class LocalCopy {
 public:
  /// A folder's key ends in a slash.
  static Result<LocalCopy> of(Store& store, const std::string& key);

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  struct Scratch;

  std::string path_;
  std::shared_ptr<Scratch> scratch_;
};

}  // namespace gateline::lake
