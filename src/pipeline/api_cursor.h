#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "pipeline/api_source.h"

namespace gateline::pipeline {

/// How far a listing has been read.
struct Position {
  /// In this pass over the list.
  std::uint64_t pages = 0, records = 0;
  /// The cursor or link of the next page.
  std::string next;
  /// The last that a page stated; under a cursor the least.
  std::optional<std::uint64_t> total;

  /// The rest is for offsets and page numbers. Of the last page: the hash of its last record's key, and its size.
  std::uint64_t anchor = 0, size = 0;
  std::uint64_t largest = 0;
  int pass = 0;
  /// In this pass, records moved between pages; and new ones pushed the others along.
  bool shifted = false, grew = false;

  [[nodiscard]] bool is_at_start() const { return pages == 0 && pass == 0; }
};

/// A pull that has begun and not ended.
struct Pull {
  /// Of the listing at hand.
  std::optional<Instant> since;
  /// When the pull began, or where a backfill ends.
  Instant until;
  /// The latest time of a record that is not after `until`.
  std::optional<Instant> newest;
  Position position;
  /// The runs in a row for which the server would not serve the position.
  int stalls = 0;
};

/// What a commit remembers of an API.
struct Cursor {
  /// Hashes of the settings that the watermark and the pull hold for.
  std::uint64_t list = 0, paging = 0;
  /// All up to this time has been pulled.
  std::optional<Instant> watermark;
  std::optional<Pull> pull;

  /// Takes from a mark what still holds.
  void restore(std::string_view mark);
  [[nodiscard]] std::string mark() const;
};

/// A request.
struct Ask {
  std::string url, body;

  auto operator<=>(const Ask&) const = default;
};

/// Writes the requests of one listing.
class Query {
 public:
  /// `zone`, which may be null, is that of times that are sent without one.
  Query(const std::string& url, const ApiSource& api, const std::chrono::time_zone* zone, std::optional<Instant> since,
        Instant until);

  /// With an offset or page number, or with a cursor unless that is empty.
  [[nodiscard]] Ask ask(const std::string& place) const;

 private:
  struct Param {
    std::string name, value;
    bool is_number;
  };

  const ApiSource& api_;
  std::string url_;
  std::vector<Param> params_;
};

}  // namespace gateline::pipeline
