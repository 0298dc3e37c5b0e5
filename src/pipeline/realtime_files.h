#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pipeline/realtime_intake.h"

namespace gateline::pipeline {

/// The snapshots in some files, folders and packs, in order of time.
class SavedSnapshots {
 public:
  /// An input that is not on this machine is taken for a key of `lake`.
  static Result<SavedSnapshots> find(lake::Store& lake, std::span<const std::string> inputs, bool use_mtime);

  [[nodiscard]] std::size_t size() const { return saved_.size(); }
  [[nodiscard]] Instant time_of(std::size_t index) const { return saved_[index].at; }
  /// A file that cannot be read becomes a tick that failed.
  void read(std::size_t index, Arrival& arrival);

  /// The files in the folders that are not snapshots by their names.
  std::uint64_t passed_over = 0;

 private:
  struct Saved {
    std::string path;
    Instant at;
    bool is_fetch_time = false;
    /// For one in a pack, its place in the index.
    std::optional<std::size_t> entry;
  };

  explicit SavedSnapshots(lake::Store& lake) : lake_(&lake) {}
  Result<> add_folder(const std::string& folder, bool use_mtime);
  Result<> add_file(const std::string& path, bool use_mtime);
  void keep_series_in_order();
  Result<> open_pack(const std::string& path);
  Result<> read_bytes(const Saved& saved, Buffer<char>& into);

  lake::Store* lake_;
  std::vector<Saved> saved_;
  /// The pack that was last used, and its folder if it is not in the lake.
  std::string pack_path_;
  std::unique_ptr<lake::Store> folder_;
  std::optional<realtime::PackReader> pack_;
};

/// Whether a file that is found beside snapshots is, by its name, something else.
bool is_no_snapshot(const std::string& path);

/// The last time in a text such as a file's name: POSIX seconds or milliseconds, or ISO 8601 with its zone, whose
/// separators may be left out or replaced.
std::optional<Instant> time_in(std::string_view text);

}  // namespace gateline::pipeline
