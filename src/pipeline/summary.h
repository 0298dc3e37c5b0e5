#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "quality/notice.h"
#include "quality/tally.h"

namespace gateline::pipeline {

enum class Status : std::uint8_t { published, unchanged, blocked, failed };

std::string_view name_of(Status status);

/// Where the money of one field went, in units of its last decimal.
struct MoneySums {
  std::string field;
  int scale = 0;
  __int128 total = 0, valid = 0, quarantined = 0, duplicate = 0;
  /// What the rows of earlier runs held, which this one superseded.
  __int128 superseded = 0;
  /// The bad records that have no amount to add.
  std::uint64_t unread = 0;

  /// With two decimals, or as many more as it needs.
  [[nodiscard]] std::string spell(__int128 units) const;
};

/// How a run ended, for any kind of data.
struct Summary {
  std::string feed_id;
  Status status = Status::failed;
  std::string run_id, raw_path;
  /// It was blocked, and the user had its sound part published.
  bool published_blocked = false;
  /// Why it failed.
  std::optional<Error> error;
  Tally tally;
  std::vector<std::pair<std::string, Tally>> tables;
  std::vector<MoneySums> sums;
  /// Further fields of the JSON line.
  std::vector<std::pair<std::string, std::uint64_t>> counts;
  std::vector<std::pair<std::string, std::string>> details;

  /// Folds in a later run of the feed: counts add up, the gravest status and error stand, and the names are the last's.
  void absorb(const Summary& later);

  [[nodiscard]] int exit_status() const;
  /// The line of `--format json`.
  [[nodiscard]] std::string json(std::span<const Notice> notices) const;
};

}  // namespace gateline::pipeline
