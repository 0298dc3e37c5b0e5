#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace gateline::lake {

/// A file being written from start to end, by one thread at a time.
class Sink {
 public:
  virtual ~Sink() = default;
  /// Does nothing after the first failure, which close() reports.
  virtual void write(std::string_view bytes) = 0;
  /// Ends the file, which is not yet durable.
  virtual Result<> close() = 0;
};

/// Held until it is destroyed, or the process dies.
class Lock {
 public:
  virtual ~Lock() = default;
  /// Fails if another has taken it over, as happens in a bucket to a holder that stalls.
  virtual Result<> confirm() { return {}; }
};

struct Move {
  std::string from;
  std::string to;
};

struct Listed {
  std::string key;
  std::uint64_t size = 0;
  /// Changes when the content does: an ETag, a generation or a time of modification.
  std::string version;
  Instant modified;
};

/// The one door to storage. A key is a path from the lake's root, with slashes; a folder is empty or ends in one.
/// Any thread may call any method.
class Store {
 public:
  virtual ~Store() = default;

  /// The path or URL of a key, for people and other programs.
  [[nodiscard]] virtual std::string locate(std::string_view key) const = 0;
  /// Whether locate() gives paths. Where it does not, LocalCopy does.
  [[nodiscard]] virtual bool is_local() const = 0;

  /// Nothing if there is no such file.
  virtual Result<std::optional<std::string>> read(std::string_view key) = 0;
  /// Fills `into` unless the file ends first; returns the number of bytes read. A file that another process may
  /// have replaced needs a call of size() first, since a bucket's files are read ahead and kept.
  virtual Result<std::size_t> read_at(std::string_view key, std::uint64_t offset, std::span<char> into) = 0;
  /// Nothing if there is no such file.
  virtual Result<std::optional<std::uint64_t>> size(std::string_view key) = 0;
  Result<bool> exists(std::string_view key) { return GL_TRY(size(key)).has_value(); }
  /// The keys that start with `prefix`, at any depth, sorted.
  virtual Result<std::vector<std::string>> list(std::string_view prefix) = 0;
  virtual Result<std::vector<Listed>> list_versions(std::string_view prefix) = 0;
  /// The bare names of the folders directly inside `folder`, sorted. They may be empty folders.
  virtual Result<std::vector<std::string>> list_folders(std::string_view folder) = 0;

  /// Readers may see the file half written, so this is for staging only.
  virtual Result<std::unique_ptr<Sink>> create(std::string_view key) = 0;
  /// Makes closed files, and their names, survive a loss of power.
  virtual Result<> make_durable(std::span<const std::string> keys) = 0;
  /// Whole and durable, or false if the key is taken. After an error the file may or may not be there.
  virtual Result<bool> create_if_absent(std::string_view key, std::string_view bytes) = 0;
  /// Readers see the old content or the new. It is for hints: a loss of power may undo it or leave it torn.
  virtual Result<> replace(std::string_view key, std::string_view bytes) = 0;
  /// Moves durable files, durably and in any order; each replaces its target atomically. A move whose source is
  /// gone and whose target is there counts as done.
  virtual Result<> move(std::span<const Move> moves) = 0;
  /// Makes a closed file durable under another name, which nothing has had before.
  virtual Result<> place(const Move& move) = 0;
  /// Durable. A file that is not there counts as removed.
  virtual Result<> remove(std::span<const std::string> keys) = 0;
  /// For names that may be used again: it spares what a later holder of the lock writes, however long it stalls.
  virtual Result<> remove_under(Lock& lock, std::span<const std::string> keys) = 0;

  /// Waits for the exclusive lock of a folder, even against this process. It needs no right to write, once the
  /// folder is there.
  virtual Result<std::unique_ptr<Lock>> lock(std::string_view folder) = 0;
};

/// The store at a folder, s3://BUCKET/PREFIX or gs://BUCKET/PREFIX. It touches nothing; open_lake() checks what is
/// there.
Result<std::unique_ptr<Store>> open_store(std::string_view location);

std::unique_ptr<Store> disk_store(std::string root);

}  // namespace gateline::lake
