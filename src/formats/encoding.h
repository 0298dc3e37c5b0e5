#pragma once

#include <string>
#include <string_view>

#include "formats/source.h"

namespace gateline {

/// The encoding of an input's text, as the user named it. It is never guessed.
class Encoding {
 public:
  /// UTF-8.
  Encoding() = default;
  /// Takes any name that iconv knows.
  static Result<Encoding> named(std::string_view name);

  /// Empty for UTF-8.
  [[nodiscard]] const std::string& name() const { return name_; }
  /// Turns a stream into UTF-8. A byte that does not decode comes out as bytes that are not UTF-8 either.
  [[nodiscard]] SourcePtr decode(SourcePtr bytes) const;
  /// The bytes that a piece of decoded text came from.
  [[nodiscard]] std::string original(std::string_view decoded) const;

 private:
  std::string name_;
};

}  // namespace gateline
