#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "fetch/request.h"

struct curl_slist;

namespace gateline::fetch {

using Clock = std::chrono::steady_clock;

/// One request as it goes on the wire.
struct Call {
  std::string url;
  Pairs headers;
  bool is_post = false;
  std::string body;
  /// SFTP. With a key file, the password is its passphrase.
  std::string user, password;
  /// The secrets in all of that.
  std::vector<std::string> credentials;
  bool head = false, names_only = false;
};

/// A failure, and whether the same request might fare better.
struct Trouble {
  Error error;
  std::string_view error_class;
  bool may_pass = false;
};

/// One call on a curl handle. It follows no redirect, and drops the body of an answer that is not a success.
class Transfer {
 public:
  /// Without `write` the body is kept in the response.
  Transfer(const Endpoint& endpoint, const Call& call, Duration timeout,
           std::function<Result<>(std::string_view)> write);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;

  [[nodiscard]] void* handle() const { return handle_.get(); }
  /// Given curl's code for it. An HTTP status is no trouble here.
  std::optional<Trouble> finish(int code, Response& response);

 private:
  void set_http(const Call& call);
  void set_sftp(const Call& call);
  bool take(std::string_view bytes);
  [[nodiscard]] int status() const;
  [[nodiscard]] Trouble explain(int code) const;

  const Endpoint& endpoint_;
  bool is_sftp_;
  std::function<Result<>(std::string_view)> write_;
  std::string body_;
  std::uint64_t size_ = 0;
  std::optional<Trouble> trouble_;
  std::string curl_error_;
  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers_;
  std::unique_ptr<void, void (*)(void*)> handle_;
};

}  // namespace gateline::fetch
