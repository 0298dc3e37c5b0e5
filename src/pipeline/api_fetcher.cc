#include "pipeline/api_fetcher.h"

#include <algorithm>

#include "fetch/echo.h"
#include "pipeline/fetch_outcome.h"

namespace gateline::pipeline {

Fetcher::Fetcher(const FeedConfig& feed, std::stop_token stop) : feed_(feed), stop_(std::move(stop)) {}

Result<Page> Fetcher::get(std::span<const Order> orders) {
  const auto is_ordered = [&](const auto& answer) { return std::ranges::contains(orders, answer.first, &Order::ask); };
  if (!std::ranges::all_of(answers_, is_ordered)) {
    client_.cancel();
    answers_.clear();
  }
  for (const Order& order : orders) {
    if (const auto [at, is_new] = answers_.try_emplace(order.ask); is_new) start(order, at->second);
  }
  const auto wanted = answers_.find(orders.front().ask);
  const std::stop_callback waker{stop_, [this] { client_.wake(); }};
  while (!wanted->second.response) stop_.stop_requested() ? client_.cancel() : client_.poll(fetch::Duration::max());

  Answer answer = std::move(answers_.extract(wanted).mapped());
  if (!answer.response->error) return std::move(answer.page);
  failure_ = std::move(answer.response);
  retry_at_ = std::max(retry_at_, failure_->retry_at);
  std::erase_if(outcomes_, [&](const lake::Outcome& each) { return !each.success && each.ended == failure_->ended; });
  return std::unexpected(*failure_->error);
}

void Fetcher::forgive() {
  if (failure_) outcomes_.push_back(failed_fetch(*std::exchange(failure_, std::nullopt)));
}

void Fetcher::start(const Order& order, Answer& answer) {
  const ApiSource& api = *feed_.source.api;
  fetch::Request request{.endpoint = &*feed_.source.endpoint, .url = order.ask.url, .body = order.ask.body};
  if (!request.body.empty())
    request.content_type = api.is_form ? "application/x-www-form-urlencoded" : "application/json";
  request.accept = [this, &api, &answer, order](fetch::Response& response) -> Result<> {
    answer.page = GL_TRY(read_page(response, api, order.is_first));
    fetch::blot_credentials(*answer.page.body, answer.page.records_from(0), response.credentials,
                            feed_.source.endpoint->url);
    return order.check ? order.check(answer.page) : Result<>{};
  };
  request.on_attempt = [this](const fetch::Response& attempt) { note(attempt); };
  client_.start(std::move(request), [&answer](fetch::Response response) { answer.response = std::move(response); });
}

void Fetcher::note(const fetch::Response& attempt) {
  ++requests_;
  note_attempt(feed_.id, attempt);
  retry_at_ = std::max(retry_at_, attempt.retry_at);
  if (attempt.error) {
    outcomes_.push_back(failed_fetch(attempt));
    return;
  }
  outcomes_.push_back({.step = "fetch",
                       .status = "received",
                       .started = attempt.started,
                       .ended = attempt.ended,
                       .http_status = attempt.http_status});
}

}  // namespace gateline::pipeline
