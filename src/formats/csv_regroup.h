#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/file.h"
#include "formats/csv_scan.h"

namespace gateline::csv {

/// Brings together the rows of keys that are scattered through a file. Rows are dealt into parts by key, in a
/// temporary file once they outgrow their buffers, and each part is then small enough to be put in order in memory.
class Regrouper {
 public:
  /// A row that is taken out of its block.
  struct Stray {
    std::uint32_t part;
    std::uint32_t begin, end, line;
  };

  Regrouper(std::uint64_t expected_bytes, std::size_t block_bytes);

  [[nodiscard]] std::size_t parts() const { return parts_.size(); }
  [[nodiscard]] std::uint32_t part_of(std::string_view key) const;

  /// Call it in the order of the file.
  Result<> add(std::string_view block, std::span<const Stray> strays);

  /// Fills `rows` with one part: each key's rows together, in the order of their lines. Safe to call from
  /// several threads, after the last add().
  Result<> read(std::size_t part, const Dialect& dialect, std::size_t key_column, Rows& rows) const;

 private:
  struct Chunk {
    std::uint64_t offset;
    std::size_t size;
  };
  struct Part {
    Buffer<char> pending;
    std::vector<Chunk> chunks;
    std::size_t bytes = 0;
  };

  std::vector<Part> parts_;
  std::size_t buffer_bytes_;
  std::optional<File> file_;
  std::uint64_t file_size_ = 0;
};

}  // namespace gateline::csv
