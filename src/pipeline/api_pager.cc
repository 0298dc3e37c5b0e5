#include "pipeline/api_pager.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "fetch/url.h"

namespace gateline::pipeline {
namespace {

using enum Paging::Type;

constexpr int kMostPasses = 3, kMostRepeats = 3, kMostEmptyPages = 100;

std::string shortfall(std::uint64_t records, std::uint64_t total) {
  return formatted("the list ends after {} of the {} that the server states", grouped(records),
                   counted(total, "record"));
}

}  // namespace

Pager::Pager(const FeedConfig& feed, Query query, Fetcher& fetcher, Probe& probe, Position& position)
    : endpoint_(*feed.source.endpoint),
      api_(*feed.source.api),
      query_(std::move(query)),
      fetcher_(fetcher),
      probe_(probe),
      at_(position) {}

Pager::Step Pager::next() {
  Step step{.number = at_.pages + 1};
  if (Result<> made = paging_.type == offset || paging_.type == page ? count_on(step) : follow(step); !made) {
    step.error = std::move(made).error();
    step.error->message.insert(0, formatted("page {}: ", step.number));
  }
  return step;
}

std::unexpected<Error> Pager::give_up(std::string message) {
  at_ = {};
  return std::unexpected(Error{Blame::outside, std::move(message) + ", so the pull is incomplete"});
}

Result<> Pager::follow(Step& step) {
  const bool by_link = paging_.type == link && !at_.next.empty();
  if (by_link && !fetch::is_at_home(endpoint_.url, at_.next)) {
    return give_up(formatted("its link leads to {}, which is not the feed's own scheme, host and port",
                             printable(fetch::origin_of(at_.next))));
  }
  const auto check = [](const Page& got) -> Result<> {
    if (got.has_more == true && got.next.empty()) return fail(Blame::outside, "it says there is more, but not where");
    return {};
  };
  cursors_.insert(hash_bytes(at_.next));
  if (by_link && link_.empty()) link_ = fetch::with_keys_of(at_.next, endpoint_.url);
  const Ask ask = by_link ? Ask{link_} : query_.ask(at_.next);
  const Page& got = step.page = GL_TRY(fetcher_.get(std::array{Fetcher::Order{ask, at_.pages == 0, check}}));
  ++at_.pages;
  at_.records += got.records.size();
  if (got.total) at_.total = std::min(*got.total, at_.total.value_or(*got.total));
  if (got.next.empty() || got.has_more == false) return end_chain();

  at_.next = got.next;
  if (paging_.type == link) {
    link_ = endpoint_.auth.param.empty() ? got.next : fetch::without_param(got.next, endpoint_.auth.param);
    at_.next = fetch::without_keys_of(link_, endpoint_.url);
  }
  const bool is_all = at_.total && at_.records >= *at_.total;
  if (cursors_.contains(hash_bytes(at_.next))) {
    if (got.has_more == true || !(got.records.empty() || is_all)) return give_up("the server repeated a cursor");
    remark_ = "ended where the server repeated its cursor";
    return end_chain();
  }
  empty_pages_ = got.records.empty() ? empty_pages_ + 1 : 0;
  if (empty_pages_ < kMostEmptyPages) return {};
  return fail(Blame::outside, "{} pages in a row were empty, and the list has not ended", kMostEmptyPages);
}

Result<> Pager::end_chain() {
  if (at_.records < at_.total.value_or(0)) return give_up(shortfall(at_.records, *at_.total));
  is_done_ = true;
  return {};
}

Fetcher::Order Pager::numbered(std::uint64_t index, std::uint64_t before) const {
  // While the list changes, its total proves nothing of one page.
  const bool is_steady = !at_.shifted && !at_.grew;
  const auto check = [index, before, is_steady, known = at_.total](const Page& got) -> Result<> {
    const std::uint64_t records = before + got.records.size();
    if (got.records.empty() && (got.has_more == true || (index < got.total_pages.value_or(0) && index > 0)))
      return fail(Blame::outside, "it is empty, but says there is more");
    const bool is_last = got.records.empty() || got.has_more == false;
    if (is_last && is_steady && got.total > records && known.value_or(*got.total) == got.total)
      return fail(Blame::outside, "{}", shortfall(records, *got.total));
    return {};
  };
  return {query_.ask(std::to_string(paging_.first + (paging_.type == page ? index : before))), index == 0, check};
}

std::vector<Fetcher::Order> Pager::next_orders(bool overlaps) const {
  const std::uint64_t shared = overlaps && paging_.type == offset ? 1 : 0;
  std::uint64_t before = at_.records - shared;
  std::vector orders{numbered(at_.pages, before)};
  // Two pages that share a record prove their seam in whatever order they are served. Numbered ones share none.
  if (!api_.asks_ahead || (paging_.type == page && paging_.overlap) || at_.size < at_.largest || at_.size <= shared)
    return orders;
  while (std::ssize(orders) < endpoint_.concurrency) {
    before += at_.size - shared;
    const std::uint64_t index = at_.pages + orders.size();
    if (before + shared >= at_.total.value_or(0) && index >= total_pages_.value_or(0)) break;
    orders.push_back(numbered(index, before));
  }
  return orders;
}

bool Pager::has_reached_total() const {
  return at_.total ? at_.records >= *at_.total : total_pages_ && at_.pages >= *total_pages_;
}

Result<> Pager::check_seam(Step& step, bool overlaps) {
  const Page& got = step.page;
  if (!paging_.overlap) at_.shifted |= at_.total && got.total && at_.total != got.total;
  if (!overlaps) return {};
  const auto is_anchor = [&](const Page& within, std::uint64_t index) {
    return index < within.records.size() && probe_.key_of(within.records[index]) == at_.anchor;
  };
  if (paging_.type == offset && is_anchor(got, 0)) {
    step.overlap = 1;
    return {};
  }
  if (paging_.type == page) {
    const Page before = GL_TRY(fetcher_.get(std::array{numbered(at_.pages - 1, at_.records - at_.size)}));
    if (is_anchor(before, at_.size - 1) && before.records.size() == at_.size) return {};
    // A last page that has filled up since holds records that were not read.
    if (is_anchor(before, at_.size - 1)) {
      at_.grew = true;
      return {};
    }
  }
  const std::uint64_t added = at_.total && got.total > at_.total ? *got.total - *at_.total : 0;
  (added > 0 && is_anchor(got, added - (paging_.type == page ? 1 : 0)) ? at_.grew : at_.shifted) = true;
  return {};
}

Result<> Pager::count_on(Step& step) {
  const bool overlaps = paging_.overlap && at_.records > 0 && !is_stuck_;
  Result<Page> fetched = fetcher_.get(next_orders(overlaps));
  // A stated total is not taken on trust, and a server may refuse the look past it.
  if (!fetched && has_reached_total() &&
      std::ranges::contains(std::array{400, 404, 416, 422}, fetcher_.failure()->http_status)) {
    const bool is_refusal = fetcher_.failure()->http_status == 400 || fetcher_.failure()->http_status == 422;
    fetcher_.forgive();
    // Search engines stop both counting and serving at a round number.
    if (is_refusal && at_.total > 0U && *at_.total % 1000 == 0) {
      return give_up(
          formatted("the server states a total of just {} and refuses to go past it, as one does that caps its "
                    "lists (incremental.step asks for shorter ones)",
                    grouped(*at_.total)));
    }
    return end_pass();
  }
  const Page& got = step.page = GL_TRY(std::move(fetched));
  const std::size_t size = got.records.size();
  const std::uint64_t digest = hash_bytes(got.records_from(0));
  const bool is_repeat = std::exchange(digest_, digest) == digest && size > 0;
  if (is_repeat && has_reached_total() && got.total == at_.total) {
    step.overlap = size;
    return end_pass();
  }
  if (Result<> checked = check_seam(step, overlaps); !checked) {
    step.page = {};
    return checked;
  }
  if (got.total) at_.total = got.total;
  if (got.total_pages) total_pages_ = got.total_pages;
  ++at_.pages;

  // It is the end, or the server gives one record a page. A request without overlap tells which.
  is_stuck_ = size == step.overlap;
  if (!is_stuck_) {
    repeats_ = is_repeat ? repeats_ + 1 : 0;
    if (repeats_ == kMostRepeats) {
      return give_up(formatted("the server gives the same records for any {}; check paging.param, or name its total",
                               printable(paging_.param)));
    }
    at_.records += size - (overlaps && paging_.type == offset ? 1 : 0);
    at_.anchor = probe_.key_of(got.records.back());
    at_.size = size;
    at_.largest = std::max<std::uint64_t>(at_.largest, size);
  }
  const bool is_last = size == 0 || got.has_more == false || (has_reached_total() && (is_stuck_ || size < at_.largest));
  return is_last ? end_pass() : Result<>{};
}

Result<> Pager::end_pass() {
  // Records that only push the others along hide none of them, so one more pass is enough to take them in.
  const bool is_short = at_.records < at_.total.value_or(0) && !at_.grew;
  is_done_ = !at_.shifted && !is_short && !(at_.grew && at_.pass == 0);
  if (is_done_) return {};
  if (at_.pass + 1 == kMostPasses)
    return give_up(formatted("records moved between pages in each of {} passes over the list", kMostPasses));
  remark_ = "read again because the list changed meanwhile";
  at_ = {.pass = at_.pass + 1};
  digest_ = 0;
  repeats_ = 0;
  is_stuck_ = false;
  return {};
}

}  // namespace gateline::pipeline
