#include "fetch/client.h"

#include <curl/curl.h>

#include <algorithm>
#include <list>
#include <map>
#include <random>

#include "base/text.h"
#include "fetch/exchange.h"
#include "fetch/throttle.h"

namespace gateline::fetch {
namespace {

/// What is known of one endpoint.
struct Standing {
  Throttle throttle;
  Token token;
};

struct Job {
  Request request;
  Client::Done done;
  Standing& standing;
  std::string origin;
  int attempt = 1;
  bool renewed_credentials = false;
  Clock::time_point not_before, began;
  /// Both are held while an attempt is under way.
  HostSlot slot;
  std::optional<Exchange> exchange;
  /// Set when it is over.
  std::optional<Response> result;
};

Instant after(Clock::duration wait) {
  return {Instant::now().micros + std::chrono::ceil<std::chrono::microseconds>(wait).count()};
}

Response unsent(const Job& job, std::string message, std::string_view error_class) {
  const Instant now = Instant::now();
  return {.error = Error{Blame::outside, std::move(message)},
          .error_class = error_class,
          .attempt = job.attempt,
          .started = now,
          .ended = now};
}

}  // namespace

class Client::Loop {
 public:
  Loop() {
    static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
    GL_ASSERT(started == CURLE_OK);
    multi = curl_multi_init();
    GL_ASSERT(multi != nullptr);
    // By default it keeps too few to have one for each of many hosts that are polled in turn.
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, 256L);
  }
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;
  ~Loop() {
    HostSlot::forget(multi);
    for (Job& job : jobs) abandon(job);
    curl_multi_cleanup(multi);
  }

  Job& add(Request request, Done done) {
    const Endpoint& endpoint = *request.endpoint;
    std::string origin = origin_of(request.url.empty() ? endpoint.url : request.url);
    return jobs.emplace_back(std::move(request), std::move(done), standings_[&endpoint], std::move(origin));
  }

  void poll(Duration patience) {
    const Clock::time_point next = std::min(launch(), Clock::now() + std::min(patience, Duration{60'000}));
    const bool has_news = std::ranges::any_of(jobs, [](const Job& job) { return job.result.has_value(); });
    const Duration wait = std::max(std::chrono::ceil<Duration>(next - Clock::now()), Duration{0});
    if (!has_news) curl_multi_poll(multi, nullptr, 0, static_cast<int>(wait.count()), nullptr);
    int count = 0;
    curl_multi_perform(multi, &count);
    while (const CURLMsg* message = curl_multi_info_read(multi, &count)) {
      CURL* handle = message->easy_handle;
      const CURLcode code = message->data.result;
      Job* job = nullptr;
      curl_easy_getinfo(handle, CURLINFO_PRIVATE, &job);
      curl_multi_remove_handle(multi, handle);
      job->exchange->advance(code);
      proceed(*job);
    }
    deliver();
  }

  void stop(Job& job) {
    abandon(job);
    if (!job.result) job.result = unsent(job, "it was stopped", "stopped");
  }

  void deliver() {
    std::list<Job> over;
    for (auto job = jobs.begin(); job != jobs.end();) {
      const auto each = job++;
      if (each->result) over.splice(over.end(), jobs, each);
    }
    for (Job& job : over) job.done(*std::move(job.result));
  }

  CURLM* multi;
  std::list<Job> jobs;

 private:
  /// Starts the attempts that may start. Returns when another may.
  Clock::time_point launch() {
    Clock::time_point next = kNever;
    for (Job& job : jobs) {
      if (!job.exchange && !job.result) next = std::min(next, launch(job));
    }
    return next;
  }

  Clock::time_point launch(Job& job) {
    const Endpoint& endpoint = *job.request.endpoint;
    const Clock::time_point now = Clock::now(), ready = job.standing.throttle.ready_at();
    if (ready == kNever || job.standing.token.on_its_way) return kNever;
    if (ready > now + endpoint.retry.max_wait) {
      const Instant until = after(ready - now);
      job.result = unsent(job, formatted("the server takes no request until {}", until.iso()), "throttled");
      job.result->retry_at = until;
      return kNever;
    }
    if (const Clock::time_point due = std::max(ready, job.not_before); due > now) return due;
    auto slot = HostSlot::take(job.origin, endpoint, multi);
    if (!slot) return slot.error();
    job.slot = *std::move(slot);
    job.began = now;
    job.standing.throttle.begin();
    job.exchange.emplace(job.request, job.standing.token);
    proceed(job);
    return job.exchange ? kNever : now;
  }

  void proceed(Job& job) {
    CURL* handle = job.exchange->handle();
    if (handle == nullptr) return conclude(job);
    curl_easy_setopt(handle, CURLOPT_PRIVATE, &job);
    GL_ASSERT(curl_multi_add_handle(multi, handle) == CURLM_OK);
  }

  void abandon(Job& job) {
    if (!job.exchange) return;
    curl_multi_remove_handle(multi, job.exchange->handle());
    release(job, {});
  }

  static void release(Job& job, const Response& response) {
    job.standing.throttle.end(response, job.request.endpoint->quota, job.began);
    job.exchange.reset();
    job.slot = {};
  }

  Duration backoff(const Retry& retry, int attempt) {
    const Duration most = std::min(retry.max_backoff, retry.backoff * (1 << std::min(attempt - 1, 20)));
    return Duration{std::uniform_int_distribution{most.count() / 2, most.count()}(random_)};
  }

  /// Ends an attempt, and either plans the next or ends the request.
  void conclude(Job& job) {
    const Retry& retry = job.request.endpoint->retry;
    Response response = std::move(job.exchange->response);
    const bool may_pass = job.exchange->may_pass, wrote = job.exchange->wrote;
    const bool renews = job.exchange->had_stale_credentials && !job.renewed_credentials;
    job.renewed_credentials = job.exchange->had_stale_credentials;
    release(job, response);
    response.attempt = job.attempt++;
    response.will_retry = renews;

    if (may_pass) {
      const std::optional<Duration> asked = retry_after(response);
      const Duration ours = asked && response.attempt == 1 ? Duration{0} : backoff(retry, response.attempt);
      const Clock::time_point now = Clock::now();
      job.not_before = now + std::max(ours, asked.value_or(ours));
      if (asked || response.http_status == 429) job.standing.throttle.hold_until(now + asked.value_or(ours));
      if (asked) response.retry_at = after(*asked);
      response.will_retry = response.attempt < retry.attempts && asked <= retry.max_wait;
      if (asked > retry.max_wait) {
        response.error->message += formatted("; the server takes no request until {}", response.retry_at->iso());
      }
    }
    if (response.will_retry && wrote && job.request.restart) {
      if (Result<> restarted = job.request.restart(); !restarted) {
        response.error = std::move(restarted).error();
        response.error_class = "io_error";
        response.will_retry = false;
      }
    }
    if (job.request.on_attempt) job.request.on_attempt(response);
    if (response.will_retry) return;
    if (response.error && response.attempt > 1)
      response.error->message += formatted(" ({} attempts)", response.attempt);
    job.result = std::move(response);
  }

  /// Not by URL: feeds at one URL may have different accounts or scopes, and so different tokens and quotas.
  std::map<const Endpoint*, Standing> standings_;
  std::minstd_rand random_{std::random_device{}()};
};

Client::Client() : loop_(std::make_unique<Loop>()) {}
Client::~Client() = default;

Response Client::fetch(Request request, const std::stop_token& stop) {
  std::optional<Response> result;
  Job& job = loop_->add(std::move(request), [&result](Response response) { result = std::move(response); });
  const std::stop_callback waker{stop, [this] { wake(); }};
  while (!result) {
    if (stop.stop_requested()) loop_->stop(job);
    loop_->poll(Duration::max());
  }
  return *std::move(result);
}

void Client::start(Request request, Done done) { loop_->add(std::move(request), std::move(done)); }

void Client::poll(Duration patience) { loop_->poll(patience); }

void Client::wake() { curl_multi_wakeup(loop_->multi); }

void Client::cancel() {
  for (Job& job : loop_->jobs) loop_->stop(job);
  loop_->deliver();
}

std::size_t Client::pending() const { return loop_->jobs.size(); }

}  // namespace gateline::fetch
