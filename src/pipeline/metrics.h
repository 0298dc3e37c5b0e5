#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "lake/commit.h"
#include "pipeline/config.h"

/// Prometheus metrics. They are kept in the feeds' commits, so counters go on from one process to the next, and a run
/// reports the feeds that it did not touch. A finished run needs no call here: Attempt counts it as it commits.
namespace gateline::pipeline {

/// These show at once, and are stored by the feed's next commit. Any thread may call them.
/// `status` is an HTTP status in digits or, where there was none, an error class such as `timeout`.
void note_response(std::string_view feed_id, std::string_view status, std::chrono::microseconds latency);
void note_retry(std::string_view feed_id);

/// How many of a service date's taps were given a trip.
struct DayMatch {
  Date date;
  std::uint64_t taps = 0, matched = 0;
};

/// A business date's taps against its settlements, in one currency.
struct DayVariance {
  Date date;
  /// Empty if the records name none.
  std::string currency;
  /// Exact decimals, as `reconcile` prints them.
  std::string tapped, settled, variance;
  bool is_within_tolerance = true;
};

/// Has a commit of the taps' feed remember these days, in place of what it knew of the same dates. A date that has yet
/// to come, as a wrong clock gives, is left out: it would stay the last.
void note_matches(const lake::FeedLog& log, lake::Transaction& transaction, std::span<const DayMatch> days);
/// The same, in place of all the dates of a period.
void note_variances(const lake::FeedLog& log, lake::Transaction& transaction, Date from, Date to,
                    std::span<const DayVariance> days);

inline constexpr std::string_view kMetricsAddress = "127.0.0.1:9464";

/// Answers GET /metrics on a thread of its own, until it is destroyed. It waits for no feed's lock.
class MetricsServer {
 public:
  /// `address` is HOST:PORT, or PORT for loopback; port 0 takes a free one. The store and the config must outlive it.
  static Result<std::unique_ptr<MetricsServer>> start(std::string_view address, lake::Store& store,
                                                      const Config& config);
  virtual ~MetricsServer() = default;

  /// http://127.0.0.1:9464/metrics
  [[nodiscard]] virtual std::string url() const = 0;
};

/// Replaces a file atomically with the metrics of every feed, for node_exporter's textfile collector.
Result<> write_metrics(const std::string& path, lake::Store& store, const Config& config);

}  // namespace gateline::pipeline
