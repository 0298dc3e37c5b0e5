#pragma once

#include <map>
#include <optional>
#include <string>

#include "gtfs/settings.h"
#include "lake/commit.h"
#include "pipeline/raw.h"

namespace gateline::pipeline {

/// What a GTFS feed's commits carry from one to the next, so that a run needs to read no table to know its past.
struct GtfsHistory {
  struct Version {
    std::string id;
    /// Of the content, settings and rules.
    std::string fingerprint;
    /// The commit that published it.
    std::uint64_t sequence = 0;
    std::uint64_t records = 0, trips = 0;
    bool published_blocked = false;
    /// Of its input, as Encoding::name() has it. Release 0.1.0 did not record it.
    std::optional<std::string> encoding;
  };

  /// What each partition holds now.
  std::map<Date, Version> versions;
  /// The input of the last run, and the date that it was loaded for.
  Raw last_raw;
  std::optional<Date> last_feed_date;

  /// Fails for a feed that holds another kind of data.
  static Result<GtfsHistory> of(const lake::FeedLog& log) { return of(log, log.state()); }
  /// As it was at an earlier commit.
  static Result<GtfsHistory> of(const lake::FeedLog& log, const std::string& committed);
  [[nodiscard]] std::string state() const;

  /// The version with the greatest feed_date on or before a date, or null.
  [[nodiscard]] const std::pair<const Date, Version>* latest(Date date) const;
  /// Reads what the checks compare a new version with.
  [[nodiscard]] Result<std::optional<gtfs::Baseline>> baseline(const lake::FeedLog& log, Date date) const;
};

}  // namespace gateline::pipeline
