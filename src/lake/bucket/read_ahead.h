#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "lake/bucket/bucket.h"

namespace gateline::lake {

/// Turns many small reads into few requests, in bounded memory. It reads each object at the version that it last
/// looked up, so a reader never gets parts of two. Any thread may call any method.
class ReadAhead {
 public:
  explicit ReadAhead(Bucket& bucket) : bucket_(bucket) {}

  Result<std::optional<Listed>> look_up(const std::string& name);
  Result<std::size_t> read_at(const std::string& name, std::uint64_t offset, std::span<char> into);
  /// Has the next read look the object up again.
  void forget(const std::string& name);

 private:
  struct Piece {
    std::string name, version;
    std::uint64_t offset = 0;
    std::string bytes;

    [[nodiscard]] std::uint64_t end() const { return offset + bytes.size(); }
  };

  Result<Listed> as_known(const std::string& name);
  Result<std::shared_ptr<const Piece>> piece_at(const Listed& object, std::uint64_t offset, std::size_t wanted);

  Bucket& bucket_;
  std::mutex mutex_;
  std::map<std::string, Listed> known_;
  /// The last used comes first.
  std::list<std::shared_ptr<const Piece>> pieces_;
  std::size_t held_bytes_ = 0;
};

}  // namespace gateline::lake
