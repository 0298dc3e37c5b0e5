#pragma once

#include <optional>
#include <string>

#include "lake/commit.h"
#include "pipeline/raw.h"
#include "records/shape.h"

namespace gateline::pipeline {

/// An archived input, and how a run read it.
struct RecordsInput {
  Raw raw;
  /// The commit with which it first came.
  std::uint64_t arrival = 0;
  std::string encoding;
  std::optional<std::uint64_t> expected_rows;
  /// The bound that its positions were held to, or 0.
  double max_speed_kph = 0;
  bool published_blocked = false;
  /// Its new records were all bad, but came with sound ones that it may not hold.
  bool among_sound = false;
};

/// What a record feed's commits carry from one to the next. It does not grow.
struct RecordsHistory {
  /// The built-in contract or the path that was last used.
  std::string contract;
  /// Of the stored rows; nothing until there are some.
  std::optional<records::Shape> shape;
  /// Empty until something is sealed.
  std::string key_id;
  /// The index's stamp; empty until there is one.
  std::string index;
  /// What the runs up to this commit published has been replaced.
  std::uint64_t rebuilt_at = 0;
  /// That of the run which made the commit.
  RecordsInput input;

  /// Fails for a feed that holds another kind of data.
  static Result<RecordsHistory> of(std::string_view feed_id, const std::string& committed);
  static Result<RecordsHistory> of(const lake::FeedLog& log, const std::string& committed) {
    return of(log.feed_id(), committed);
  }
  static bool describes(const std::string& committed);
  [[nodiscard]] std::string state() const;
};

}  // namespace gateline::pipeline
