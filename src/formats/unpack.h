#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "formats/encoding.h"
#include "formats/source.h"

namespace gateline {

/// Opens a stream at its start, as often as it is asked.
using Opener = std::function<Result<SourcePtr>()>;

/// One text of an input.
struct Member {
  /// Empty unless it is in a zip.
  std::string name;
  Opener open;
  /// Set if the text is a file as it stands.
  std::string path;
};

/// The texts of an input that is plain, gzip, zstd or a zip of those, as UTF-8. A zip is read at `path`; without one
/// it is copied to memory, and never to a disk.
Result<std::vector<Member>> unpack(const Opener& input, const std::string& path, const Encoding& encoding);

/// Unpacks all the frames of a zstd stream.
SourcePtr unzstd(SourcePtr packed);

/// Cuts pieces out of an input's texts, which it takes as one.
class Excerpts {
 public:
  explicit Excerpts(std::vector<Member> members) : members_(std::move(members)) {}

  /// Offsets must not fall. The piece lasts until the next call.
  Result<std::string_view> take(std::uint64_t offset, std::size_t size);

 private:
  std::vector<Member> members_;
  std::size_t next_member_ = 0;
  std::optional<File> file_;
  SourcePtr source_;
  Buffer<char> text_;
  std::uint64_t text_offset_ = 0;
};

}  // namespace gateline
