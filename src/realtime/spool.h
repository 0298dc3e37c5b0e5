#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"
#include "base/file.h"
#include "base/time.h"

namespace gateline::realtime {

/// What came of one poll, or of one saved file.
struct Tick {
  enum class Status : std::uint8_t { fetched, unchanged, failed, missed };

  Status status = Status::fetched;
  /// When it was due; 0 for a poll that was on no schedule.
  Instant due;
  Instant started, ended;
  /// A record of missed ticks stands for this many, `every` microseconds apart, of which `due` is the last.
  std::int64_t count = 1, every = 0;
  std::optional<int> http_status;
  std::string error_class, error;
};

/// Reads the ticks of a segment in order, less a last one that a crash left unfinished. A failed tick stands for any
/// that are damaged.
class SegmentReader {
 public:
  static Result<SegmentReader> open(const std::string& path);
  /// False at the end.
  Result<bool> next(Tick& tick, Buffer<char>& body);

 private:
  SegmentReader(File file, std::uint64_t size) : file_(std::move(file)), size_(size) {}

  /// False unless a sound record starts at the offset.
  Result<bool> read(Tick& tick, Buffer<char>& body);
  /// Moves the offset to the next sound record; false if there is none.
  Result<bool> skip_damage();

  File file_;
  std::uint64_t size_, offset_ = 0;
};

/// The ticks of a feed that are not yet committed, in a local folder of files called segments. Any thread may use it.
class Spool {
 public:
  explicit Spool(std::string folder) : folder_(std::move(folder)) {}
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  /// Makes the folder, and holds it until this is destroyed. It fails if another process does.
  Result<> claim();
  /// The tick is on the disk once this returns.
  Result<> append(const Tick& tick, std::string_view body);
  /// Ends the segment in use, and returns the paths of all, oldest first.
  std::vector<std::string> seal();
  Result<> remove(const std::string& segment);

  /// For a reader that does not claim the folder.
  static std::vector<std::string> segments_in(const std::string& folder);

 private:
  [[nodiscard]] Result<> sync_folder() const;

  std::string folder_;
  int descriptor_ = -1;
  std::mutex mutex_;
  /// Empty between segments.
  std::string segment_;
};

}  // namespace gateline::realtime
