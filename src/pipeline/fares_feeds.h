#pragma once

#include <deque>
#include <optional>
#include <set>

#include "fares/stored.h"
#include "pipeline/config.h"

namespace gateline::pipeline {

/// The part that a feed plays. Feeds are locked in this order, so two commands never wait for each other.
enum class Role : std::uint8_t { taps, settlements, devices, positions, schedule };

/// The feeds that `align` or `reconcile` works on, locked for as long as this lives. The first is the taps'.
class FareFeeds {
 public:
  struct Feed {
    Role role;
    lake::FeedLog log;
    /// Of its records or positions. It is empty if the feed has published none.
    fares::StoredTable table;
  };

  FareFeeds(lake::Store& store, const Config& config) : store_(store), config_(config) {}

  /// Null for an empty ID, and for a feed of the config that has not run yet. Any other that the lake lacks, or that
  /// holds the wrong kind of data, is a usage error.
  Result<Feed*> open(Role role, const std::string& id);

  /// What a step has seen, as it keeps it in a mark: its settings, and each feed's last commit.
  struct Seen {
    std::uint64_t settings = 0;
    std::array<std::uint64_t, 5> commits{};
    /// For `reconcile`: the day on which it ran, and how many of its lines had a variance.
    Date today;
    std::uint64_t variances = 0;

    [[nodiscard]] std::uint64_t last_commit(Role role) const { return commits[std::to_underlying(role)]; }
    [[nodiscard]] std::string json() const;
  };
  [[nodiscard]] Seen seen_now(std::string_view settings) const;
  /// Nothing before a step's first run, or if its settings have changed since.
  [[nodiscard]] std::optional<Seen> seen_before(std::string_view mark, const Seen& now) const;

 private:
  lake::Store& store_;
  const Config& config_;
  std::deque<Feed> feeds_;
};

/// The dates of the partitions under any of some roots that a feed's inputs have changed since a step saw it.
Result<std::set<Date>> changed_days(const FareFeeds::Feed* feed, const FareFeeds::Seen& seen,
                                    std::initializer_list<std::string_view> roots);

}  // namespace gateline::pipeline
