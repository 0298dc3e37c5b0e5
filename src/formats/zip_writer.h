#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/spill.h"
#include "base/time.h"
#include "formats/deflate.h"

namespace gateline {

/// A file for a zip, or a part of one, that waits deflated in a Spill.
struct ZipMember {
  std::string name;
  std::vector<Spill::Place> stretches;
  Checksum checksum;

  Result<> add(Spill& spill, const Deflated& stretch);
  Result<> add(Spill& spill, std::string_view text);
  void add(const ZipMember& part);
};

/// Replaces whatever is at the path, once the zip is whole. Its files all bear one date.
Result<> write_zip(const std::string& path, std::span<const ZipMember> members, Spill& spill, Date date);

}  // namespace gateline
