#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>
#include <mutex>
#include <ranges>

#include "base/text.h"
#include "base/version.h"
#include "pipeline/health_status.h"
#include "report/digest.h"

namespace gateline::pipeline {
namespace {

using prometheus::MetricType;
using Fate = Counts::Fate;
using Labels = std::vector<prometheus::ClientMetric::Label>;

struct Metric {
  std::string_view name;
  MetricType type;
  std::string_view help;
};

constexpr auto kGauge = MetricType::Gauge;
constexpr auto kCounter = MetricType::Counter;
constexpr Metric kBuild{"build_info", kGauge, "The version of gateline."},
    kReadable{"lake_readable", kGauge, "Whether the lake could be read."},
    kMade{"metrics_timestamp_seconds", kGauge, "When these metrics were made."},
    kInfo{"feed_info", kGauge, "The feed's kind."},
    kState{"feed_state", kGauge, "1 for the state that `gateline status` shows, and 0 for the others."},
    kLastRun{"last_run_timestamp_seconds", kGauge, "When the last run began."},
    kLastSuccess{"last_success_timestamp_seconds", kGauge, "When the last published or unchanged run began."},
    kLastNewData{"last_new_data_timestamp_seconds", kGauge, "When the last published run began."},
    kFresh{"fresh_timestamp_seconds", kGauge, "The time from which the feed's age is counted."},
    kStaleAfter{"stale_after_seconds", kGauge, "The age past which the feed is stale."},
    kFailingSince{"failing_since_timestamp_seconds", kGauge, "When the first of the failing runs began."},
    kServiceEnd{"service_end_timestamp_seconds", kGauge, "The end, in UTC, of the timetable's last day."},
    kRuns{"runs_total", kCounter, "Runs, by how they ended."},
    kRecords{"records_total", kCounter, "Records, by where they went."},
    kFindings{"findings_total", kCounter, "Findings, by tier and domain."},
    kRecentRecords{"recent_records", kGauge, "The records of the last timetable, or of today and yesterday."},
    kRecentFindings{"recent_findings", kGauge, "The findings of the last timetable, or of today and yesterday."},
    kResponses{"responses_total", kCounter, "Responses, by HTTP status or class of error."},
    kRetries{"retries_total", kCounter, "Requests that were made again."},
    kLatency{"request_duration_seconds", MetricType::Histogram, "How long requests took."},
    kMatch{"tap_match_ratio", kGauge, "The share of taps that were given a trip, on the last date aligned."},
    kVariance{"revenue_variance", kGauge, "The variance between taps and settlements on the last date reconciled."},
    kUnreconciled{"unreconciled_days", kGauge, "How many of the last 30 dates reconciled are out of tolerance."};

constexpr std::array kFates{std::pair{Fate::valid, "valid"}, std::pair{Fate::quarantined, "quarantined"},
                            std::pair{Fate::duplicate, "duplicate"}, std::pair{Fate::blocked, "blocked"}};

class Exposition {
 public:
  Exposition(Instant now, bool is_readable) : now_(now) {
    add(kBuild, 1, {{"version", std::string{kVersion}}});
    add(kReadable, is_readable ? 1 : 0);
    add_time(kMade, now);
  }

  void add_feed(const FeedStatus& feed, const Traffic& traffic) {
    if (feed.is_retired) return;
    feed_id_ = feed.id;
    add_freshness(feed);
    for (const Status status : kStatuses)
      add(kRuns, feed.health.total[status], {{"status", std::string{name_of(status)}}});
    add_counts(kRecords, kFindings, feed.health.total);
    add_counts(kRecentRecords, kRecentFindings, feed.recent(now_));
    add_traffic(traffic);
    add_fares(feed.metrics);
  }

  std::vector<prometheus::MetricFamily> take() {
    return families_ | std::views::values | std::views::as_rvalue | std::ranges::to<std::vector>();
  }

 private:
  prometheus::ClientMetric& add(const Metric& metric, double value, Labels labels = {}) {
    prometheus::MetricFamily& family = families_[metric.name];
    if (family.name.empty()) family = {formatted("gateline_{}", metric.name), std::string{metric.help}, metric.type};
    if (!feed_id_.empty()) labels.insert(labels.begin(), {"feed_id", feed_id_});
    return family.metric.emplace_back(
        prometheus::ClientMetric{.label = std::move(labels), .counter = {value}, .gauge = {value}});
  }

  void add_time(const Metric& metric, std::optional<Instant> time) {
    if (time) add(metric, static_cast<double>(time->micros) / 1e6);
  }

  void add_freshness(const FeedStatus& feed) {
    const Health& health = feed.health;
    add(kInfo, 1, {{"kind", feed.kind}});
    for (const State state : kStates) {
      if (state != State::retired)
        add(kState, feed.state(now_) == state ? 1 : 0, {{"state", std::string{name_of(state)}}});
    }
    add_time(kLastRun, health.last_run);
    add_time(kLastSuccess, health.last_success);
    add_time(kLastNewData, health.last_new_data);
    add_time(kFresh, feed.fresh_at());
    if (feed.stale_after) add(kStaleAfter, feed.stale_after->count());
    if (health.failure) add_time(kFailingSince, health.failure->since);
    if (health.version && health.version->service_end)
      add(kServiceEnd, static_cast<double>(Instant::midnight(*health.version->service_end + 1).seconds()));
  }

  void add_counts(const Metric& records, const Metric& findings, const Counts& counts) {
    for (const auto& [fate, name] : kFates) add(records, counts[fate], {{"result", name}});
    for (const Tier tier : report::kTiers) {
      for (const Domain domain : report::kDomains) {
        add(findings, counts[tier, domain],
            {{"tier", std::string{name_of(tier)}}, {"domain", std::string{name_of(domain)}}});
      }
    }
  }

  void add_traffic(const Traffic& traffic) {
    for (const auto& [status, count] : traffic.responses) add(kResponses, count, {{"status", status}});
    add(kRetries, traffic.retries);
    auto& histogram = add(kLatency, 0).histogram;
    histogram.sample_sum = static_cast<double>(traffic.latency_micros) / 1e6;
    for (std::size_t at = 0; at < traffic.latencies.size(); ++at) {
      histogram.sample_count += traffic.latencies[at];
      const bool is_last = at == Traffic::kBucketSeconds.size();
      histogram.bucket.emplace_back(histogram.sample_count,
                                    is_last ? std::numeric_limits<double>::infinity() : Traffic::kBucketSeconds[at]);
    }
  }

  void add_fares(const StoredMetrics& metrics) {
    if (const DayMatch* last = metrics.last_match()) add(kMatch, match_rate(*last));
    if (metrics.variances.empty()) return;
    add(kUnreconciled, metrics.unreconciled_days());
    for (const DayVariance& day : metrics.variances) {
      if (day.date != metrics.variances.back().date) continue;
      add(kVariance, variance_of(day), {{"currency", to_utf8(day.currency)}});
    }
  }

  Instant now_;
  std::string feed_id_;
  std::map<std::string_view, prometheus::MetricFamily> families_;
};

/// In an object store each look at a feed is a few paid requests, so a scrape reads again only the feeds that this
/// process has committed to, and all of them once a minute.
class Collector final : public prometheus::Collectable {
 public:
  Collector(lake::Store& store, const Config& config) : store_(store), config_(config) {}

  std::vector<prometheus::MetricFamily> Collect() const override {
    const std::scoped_lock lock{mutex_};
    const bool is_readable = refresh().has_value();
    if (!is_readable) read_all_at_ = {};
    Exposition exposition{Instant::now(), is_readable};
    // These count from the start of the process: the stored ones would fall back a little after a crash, which
    // Prometheus would take for a fall to zero.
    for (const auto& [id, feed] : feeds_) exposition.add_feed(feed, traffic_noted(id));
    return exposition.take();
  }

 private:
  Result<> refresh() const {
    std::vector<std::string> ids = take_committed_feeds();
    if (const auto now = std::chrono::steady_clock::now(); now >= read_all_at_) {
      ids = GL_TRY(known_feeds(store_, config_));
      read_all_at_ = now + std::chrono::minutes{1};
    }
    for (FeedStatus& feed : GL_TRY(read_statuses(store_, config_, ids))) feeds_[feed.id] = std::move(feed);
    return {};
  }

  lake::Store& store_;
  const Config& config_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, FeedStatus> feeds_;
  mutable std::chrono::steady_clock::time_point read_all_at_;
};

class Server final : public MetricsServer {
 public:
  Server(std::string host, std::uint16_t port, lake::Store& store, const Config& config)
      : host_(std::move(host)),
        collector_(std::make_shared<Collector>(store, config)),
        exposer_(formatted("{}:{}", host_, port)) {
    exposer_.RegisterCollectable(collector_);
  }

  [[nodiscard]] std::string url() const override {
    return formatted("http://{}:{}/metrics", host_, exposer_.GetListeningPorts().at(0));
  }

 private:
  std::string host_;
  std::shared_ptr<Collector> collector_;
  prometheus::Exposer exposer_;
};

}  // namespace

Result<std::unique_ptr<MetricsServer>> MetricsServer::start(std::string_view address, lake::Store& store,
                                                            const Config& config) {
  const std::size_t colon = address.rfind(':');
  const std::string host{colon == std::string_view::npos ? "127.0.0.1" : address.substr(0, colon)};
  const std::string_view digits = address.substr(colon + 1);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), port);
  if (error != std::errc{} || end != digits.end() || host.empty() || host.find_first_of(",/ ") != std::string::npos) {
    return fail(Blame::usage, "the metrics' address is PORT or HOST:PORT, such as {} or 0.0.0.0:9464, not '{}'",
                kMetricsAddress, printable(address));
  }
  try {
    return std::make_unique<Server>(host, port, store, config);
  } catch (const std::runtime_error&) {
    return fail(Blame::outside,
                "cannot serve metrics on {}:{}: the port is taken, or the address is not this machine's",
                printable(host), port);
  }
}

Result<> write_metrics(const std::string& path, lake::Store& store, const Config& config) {
  const std::filesystem::path file{path};
  if (std::error_code ignored; !file.has_filename() || std::filesystem::is_directory(file, ignored))
    return fail(Blame::usage, "the metrics need a file, and {} is a folder", printable(path));
  const auto folder = lake::disk_store(file.has_parent_path() ? file.parent_path().string() : ".");
  // Or a slower run could put older counters over newer ones.
  const auto lock = GL_TRY(folder->lock(""));
  const std::vector<FeedStatus> feeds = GL_TRY(read_statuses(store, config, GL_TRY(known_feeds(store, config))));
  Exposition exposition{Instant::now(), true};
  for (const FeedStatus& feed : feeds) exposition.add_feed(feed, feed.metrics.traffic);
  return folder->replace(file.filename().string(), prometheus::TextSerializer{}.Serialize(exposition.take()));
}

}  // namespace gateline::pipeline
