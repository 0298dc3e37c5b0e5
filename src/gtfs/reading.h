#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>

#include "base/progress.h"
#include "formats/csv_survey.h"
#include "gtfs/files.h"
#include "gtfs/gate.h"
#include "gtfs/settings.h"

namespace gateline::gtfs {

/// The first pass over a feed. It reads every file to its end, so that damage and limits are met before anything is
/// written. The tables that fit in memory are loaded and checked against the schema; the others are surveyed.
class Reading {
 public:
  struct File {
    Header header;
    csv::Survey survey;
    /// Records read. For a streamed table, the second pass counts these.
    std::uint64_t rows = 0;
    std::uint64_t undecodable_rows = 0;
    bool lines_end_in_return = false;
  };

  /// The settings and progress must outlive it.
  Reading(const Settings& given, Progress& shown) : settings(given), progress(shown), findings(given.policy) {}

  /// Fails only for a reason outside the input. An input that cannot be read sets `unreadable` instead.
  Result<> load(const std::string& path, bool with_fingerprint);

  /// The decoded text of a streamed table, from its first row.
  [[nodiscard]] Result<SourcePtr> reopen(const Table& table) const;

  File& operator[](const Table& table) { return read_[index_of(table)]; }
  [[nodiscard]] bool has(const Table& table) const { return files_[table] != nullptr; }
  [[nodiscard]] bool needs(const Table& table) const { return files_.needs(table); }

  /// Records why the input cannot be read, and forgets the findings that were made on its remains.
  void give_up(const Error& error);

  const Settings& settings;
  Progress& progress;
  Findings findings;
  Feed feed;
  Gate gate{feed};
  /// Of the names and unpacked content of the feed's files.
  std::string fingerprint;
  std::optional<std::string> unreadable;

 private:
  Result<> load_files(const std::string& path, bool with_fingerprint);
  Result<> load_table(const Table& table, Fingerprint* content, Findings& out);
  Result<> read_table(const Table& table, Fingerprint* content, Findings& out);
  Result<> read_other(const Archive::Entry& entry, Fingerprint* content);
  void adopt_header(const Table& table);
  void check_references();

  std::unique_ptr<Archive> archive_;
  Files files_;
  std::array<File, kTables.size()> read_;
};

}  // namespace gateline::gtfs
