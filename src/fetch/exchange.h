#pragma once

#include <memory>

#include "fetch/auth.h"
#include "fetch/url.h"

namespace gateline::fetch {

/// One attempt at a request: the transfers that get a token, look at an SFTP file and follow redirects.
class Exchange {
 public:
  Exchange(const Request& request, Token& token);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// The curl handle to run next; null once the attempt has ended.
  [[nodiscard]] void* handle() const { return transfer_ ? transfer_->handle() : nullptr; }
  /// Given curl's code for that handle, which no multi handle may hold any more.
  void advance(int code);

  Response response;
  /// It failed in a way that may pass.
  bool may_pass = false;
  /// It was refused with credentials that are not those of the next attempt.
  bool had_stale_credentials = false;
  /// The request's `write` was called.
  bool wrote = false;

 private:
  enum class Step : std::uint8_t { token, look, body };

  void begin(Step step);
  [[nodiscard]] Result<Call> call();
  void redirect();
  void judge();
  void end(Trouble trouble);

  const Request& request_;
  const Endpoint& endpoint_ = *request_.endpoint;
  Token& token_;
  const Clock::time_point began_ = Clock::now();
  const Instant started_ = Instant::now();
  const std::uint64_t secrets_ = hash_secrets(endpoint_);
  std::string url_, token_used_;
  bool is_post_ = !request_.content_type.empty();
  /// Once a redirect has left the origin, the other server chooses the URLs, so none of them gets credentials.
  bool at_home_ = is_at_home(endpoint_.url, url_);
  int redirects_ = 0;
  Step step_ = Step::body;
  std::unique_ptr<Transfer> transfer_;
};

}  // namespace gateline::fetch
