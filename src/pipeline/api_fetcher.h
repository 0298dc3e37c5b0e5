#pragma once

#include <functional>
#include <map>
#include <span>
#include <stop_token>

#include "fetch/client.h"
#include "pipeline/api_cursor.h"
#include "pipeline/api_page.h"
#include "pipeline/config.h"
#include "pipeline/origin.h"

namespace gateline::pipeline {

/// Gets the pages of one feed, and keeps a record of every attempt.
class Fetcher {
 public:
  struct Order {
    Ask ask;
    bool is_first = false;
    /// A page that fails it is asked for again.
    std::function<Result<>(const Page&)> check;
  };

  Fetcher(const FeedConfig& feed, std::stop_token stop);

  /// Waits for the first of these pages. The others, which may be wanted next, are fetched meanwhile.
  Result<Page> get(std::span<const Order> orders);
  /// The answer for which the last get() failed.
  [[nodiscard]] const std::optional<fetch::Response>& failure() const { return failure_; }
  /// Puts that failure on record as one that the pull went on from.
  void forgive();
  /// What was attempted since the last call, less the failure.
  std::vector<lake::Outcome> take_outcomes() { return std::exchange(outcomes_, {}); }
  /// The server asked for no request before this.
  [[nodiscard]] std::optional<Instant> retry_at() const { return retry_at_; }
  [[nodiscard]] std::uint64_t requests() const { return requests_; }

 private:
  struct Answer {
    Page page;
    std::optional<fetch::Response> response;
  };

  void start(const Order& order, Answer& answer);
  void note(const fetch::Response& attempt);

  const FeedConfig& feed_;
  std::stop_token stop_;
  std::map<Ask, Answer> answers_;
  std::optional<fetch::Response> failure_;
  std::vector<lake::Outcome> outcomes_;
  std::optional<Instant> retry_at_;
  std::uint64_t requests_ = 0;
  fetch::Client client_;
};

}  // namespace gateline::pipeline
