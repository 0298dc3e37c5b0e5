#pragma once

#include <unordered_set>

#include "pipeline/api_fetcher.h"
#include "pipeline/api_probe.h"

namespace gateline::pipeline {

/// Reads one listing from a position to its end, and says so if it cannot be sure of having read it all.
class Pager {
 public:
  struct Step {
    /// Its body is null if none came.
    Page page;
    /// Its place in the pass, from 1.
    std::uint64_t number = 0;
    /// Its leading records that were asked for a second time, as overlap.
    std::size_t overlap = 0;
    /// It ends the listing, after the page if there is one.
    std::optional<Error> error;
  };

  Pager(const FeedConfig& feed, Query query, Fetcher& fetcher, Probe& probe, Position& position);

  /// Moves the position past the page that it gives, or after an error from which there is no going on, to the start.
  Step next();
  [[nodiscard]] bool is_done() const { return is_done_; }
  /// For people, if the listing ended in an unusual way.
  [[nodiscard]] std::string_view remark() const { return remark_; }

 private:
  Result<> follow(Step& step);
  Result<> end_chain();
  Result<> count_on(Step& step);
  /// For the page with that index in the pass, which `before` records precede.
  [[nodiscard]] Fetcher::Order numbered(std::uint64_t index, std::uint64_t before) const;
  [[nodiscard]] std::vector<Fetcher::Order> next_orders(bool overlaps) const;
  Result<> check_seam(Step& step, bool overlaps);
  [[nodiscard]] bool has_reached_total() const;
  Result<> end_pass();
  std::unexpected<Error> give_up(std::string message);

  const fetch::Endpoint& endpoint_;
  const ApiSource& api_;
  const Paging& paging_ = api_.paging;
  Query query_;
  Fetcher& fetcher_;
  Probe& probe_;
  Position& at_;
  bool is_done_ = false;
  std::string_view remark_;

  /// The position's link, with any key of the feed's own URL, which is not stored.
  std::string link_;
  std::unordered_set<std::uint64_t> cursors_;
  int empty_pages_ = 0;
  std::optional<std::uint64_t> total_pages_;
  /// Of the last page's records, and how often in a row they were those of the page before.
  std::uint64_t digest_ = 0;
  int repeats_ = 0;
  /// The last page held nothing but the overlap.
  bool is_stuck_ = false;
};

}  // namespace gateline::pipeline
