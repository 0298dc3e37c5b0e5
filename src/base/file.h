#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "base/result.h"

namespace gateline {

/// An open file or folder.
class File {
 public:
  static Result<File> open(const std::string& path);
  /// Creates a file, or empties it.
  static Result<File> create(const std::string& path);
  static Result<File> open_to_append(const std::string& path);
  /// A file without a name in $TMPDIR, which goes when it is closed.
  static Result<File> temporary();

  File(File&& other) noexcept;
  File& operator=(File&& other) noexcept;
  ~File();

  /// Fills `into` unless the file ends first; returns the number of bytes read.
  [[nodiscard]] Result<std::size_t> read_at(std::uint64_t offset, std::span<char> into) const;
  Result<> write(std::string_view bytes);
  /// Asks the disk to begin on what has been written, so that a later sync has less to wait for.
  void start_sync() const;
  Result<> sync() const;
  /// Waits for an exclusive lock, held until the file is closed.
  Result<> lock() const;
  /// A path by which this process can open it again, even if it has no name.
  [[nodiscard]] std::string reopening_path() const;

 private:
  File(int descriptor, std::string path) : descriptor_(descriptor), path_(std::move(path)) {}
  static Result<File> open_with(const std::string& path, int flags, std::string_view action);

  int descriptor_;
  std::string path_;
};

Result<std::string> read_file(const std::string& path);
Result<> write_file(const std::string& path, std::string_view bytes);
Result<> make_folders(const std::string& path);

}  // namespace gateline
