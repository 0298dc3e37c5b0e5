#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "pipeline/metrics.h"

/// The other side of metrics.h: reading back what was noted.
namespace gateline::pipeline {

/// A feed's requests.
struct Traffic {
  static constexpr std::array kBucketSeconds{0.05, 0.25, 1.0, 2.5, 10.0, 30.0, 120.0};

  /// By HTTP status or error class.
  std::map<std::string, std::uint64_t, std::less<>> responses;
  std::uint64_t retries = 0;
  /// The responses that took up to each bound and more than the one before, and last those that took longer.
  std::array<std::uint64_t, kBucketSeconds.size() + 1> latencies{};
  std::uint64_t latency_micros = 0;

  /// With `times` -1, it takes away.
  void add(const Traffic& other, std::int64_t times = 1);
};

/// What this process has noted since it began.
Traffic traffic_noted(std::string_view feed_id);
/// What none of its commits has stored yet.
Traffic traffic_unstored(std::string_view feed_id);
/// Has a commit add that to the feed's traffic, and returns it for note_commit().
Traffic store_traffic(const lake::FeedLog& log, lake::Transaction& transaction);

void note_commit(std::string_view feed_id, const Traffic& stored);
/// The feeds with a commit noted since the last call.
std::vector<std::string> take_committed_feeds();

/// For a day with taps.
inline double match_rate(const DayMatch& day) {
  return static_cast<double>(day.matched) / static_cast<double>(day.taps);
}
/// For charts: it is not exact.
double variance_of(const DayVariance& day);

/// What a commit carries, besides the feed's health. The days are in order, and at most the last Health::kDays dates.
struct StoredMetrics {
  Traffic traffic;
  std::vector<DayMatch> matches;
  std::vector<DayVariance> variances;

  static StoredMetrics of(const lake::Entry& entry);
  /// The last day with taps, or null.
  [[nodiscard]] const DayMatch* last_match() const;
  /// The dates that are out of tolerance, in any currency.
  [[nodiscard]] std::size_t unreconciled_days() const;
};

}  // namespace gateline::pipeline
