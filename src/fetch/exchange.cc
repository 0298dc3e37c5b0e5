#include "fetch/exchange.h"

#include <algorithm>

#include "base/text.h"

namespace gateline::fetch {
namespace {

constexpr int kMostRedirects = 10;

Trouble refusal(int status) {
  std::string_view error_class = "http_error", meaning;
  if (status == 401 || status == 403) {
    error_class = "auth_error";
    meaning = ": credentials are missing, wrong or not allowed this";
  } else if (status == 404 || status == 410) {
    error_class = "not_found";
    meaning = ": there is nothing at this URL";
  } else if (status == 429) {
    error_class = "throttled";
    meaning = ": too many requests";
  }
  return {{Blame::outside, formatted("HTTP {}{}", status, meaning)},
          error_class,
          status == 408 || status == 429 || status >= 500};
}

bool is_success(const Response& response) {
  const int status = response.http_status.value_or(200);
  // No range was asked for, so a 206 is a part passed off as the whole.
  return status / 100 == 2 && status != 206;
}

}  // namespace

Exchange::Exchange(const Request& request, Token& token)
    : request_(request), token_(token), url_(request.url.empty() ? endpoint_.url : request.url) {
  if (endpoint_.auth.type == Auth::Type::oauth2 && !token_.is_good()) {
    begin(Step::token);
  } else {
    begin(is_sftp(url_) && (request_.head || !request_.known.empty()) ? Step::look : Step::body);
  }
}

Exchange::~Exchange() {
  if (step_ == Step::token) token_.on_its_way = false;
}

Result<Call> Exchange::call() {
  if (step_ == Step::token) return token_call(endpoint_.auth);
  Call call{.url = url_, .is_post = is_post_, .head = step_ == Step::look, .names_only = request_.names_only};
  if (is_post_) {
    call.body = request_.body;
    call.headers.emplace_back("Content-Type", request_.content_type);
  }
  const Validators& known = request_.known;
  if (!known.etag.empty()) call.headers.emplace_back("If-None-Match", known.etag);
  if (!known.last_modified.empty()) call.headers.emplace_back("If-Modified-Since", known.last_modified);
  if (at_home_) GL_TRY(authorise(call, endpoint_, token_));
  token_used_ = token_.value;
  return call;
}

void Exchange::begin(Step step) {
  if (step == Step::token || step_ == Step::token) token_.on_its_way = step == Step::token;
  step_ = step;
  response = {.started = started_, .url = url_};
  const Result<Call> next = call();
  if (!next) return end({next.error(), "config_error", next.error().blame == Blame::outside});
  response.credentials = next->credentials;
  std::function<Result<>(std::string_view)> write;
  if (step == Step::body && request_.write) {
    write = [this](std::string_view bytes) {
      wrote = true;
      return request_.write(bytes);
    };
  }
  const Duration left = endpoint_.timeout - std::chrono::duration_cast<Duration>(Clock::now() - began_);
  transfer_ = std::make_unique<Transfer>(endpoint_, *next, left, std::move(write));
}

void Exchange::advance(int code) {
  std::optional<Trouble> trouble = std::exchange(transfer_, nullptr)->finish(code, response);
  response.ended = Instant::now();
  if (trouble) return end(*std::move(trouble));
  if (step_ == Step::token) {
    if (!is_success(response)) return end(refusal(*response.http_status));
    if (Result<> read = token_.read(response.body, began_); !read) return end({read.error(), "bad_response", true});
    return begin(Step::body);
  }
  if (step_ == Step::look) {
    response.unchanged = !request_.known.empty() && response.validators == request_.known;
    if (!response.unchanged && !request_.head) begin(Step::body);
    return;
  }
  judge();
}

void Exchange::judge() {
  const int status = response.http_status.value_or(200);
  if (std::ranges::contains(std::array{301, 302, 303, 307, 308}, status)) return redirect();
  if (status == 304 && !request_.known.empty()) {
    response.unchanged = true;
    response.validators = request_.known;
    return;
  }
  if (status == 401 && at_home_) {
    had_stale_credentials = !token_used_.empty() || hash_secrets(endpoint_) != secrets_;
    if (token_.value == token_used_) token_.value.clear();
  }
  if (!is_success(response)) return end(refusal(status));
  if (Result<> accepted = request_.accept ? request_.accept(response) : Result<>{}; !accepted) {
    end({accepted.error(), "bad_response", accepted.error().blame == Blame::outside});
  }
}

void Exchange::redirect() {
  const auto refuse_it = [this](std::string why) { end({{Blame::outside, std::move(why)}, "bad_redirect"}); };
  const std::string location = response.header("location");
  const Result<std::string> next = resolve_url(url_, location);
  if (location.empty() || !next) return refuse_it("it redirects to what is not an http or https URL");
  if (++redirects_ > kMostRedirects) return refuse_it(formatted("it redirects more than {} times", kMostRedirects));
  url_ = *next;
  is_post_ &= response.http_status != 303;
  at_home_ &= is_at_home(endpoint_.url, url_);
  if (!at_home_) {
    // Servers often repeat the query in the redirect.
    url_ = without_keys_of(url_, endpoint_.url);
    if (!endpoint_.auth.param.empty()) url_ = without_param(url_, endpoint_.auth.param);
  }
  begin(Step::body);
}

void Exchange::end(Trouble trouble) {
  if (step_ == Step::token) trouble.error.message = "no access token: " + trouble.error.message;
  if (!at_home_ && step_ != Step::token) {
    trouble.error.message += formatted(" (at {}, which is sent no credentials)", printable(origin_of(url_)));
  }
  response.error = std::move(trouble.error);
  response.error_class = trouble.error_class;
  response.ended = Instant::now();
  response.body.clear();
  may_pass = trouble.may_pass;
}

}  // namespace gateline::fetch
