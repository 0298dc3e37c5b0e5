#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "fetch/endpoint.h"

namespace gateline::fetch {

/// What tells one version of a resource from the next. Over SFTP the `etag` is made of the size and the time.
struct Validators {
  std::string etag, last_modified;

  [[nodiscard]] bool empty() const { return etag.empty() && last_modified.empty(); }
  bool operator==(const Validators&) const = default;
};

/// How an attempt ended; the last one is how the request ended.
struct Response {
  /// With no secret in it. The server's own words are never quoted.
  std::optional<Error> error;
  /// With an error: http_error, throttled, auth_error, timeout, connection_error, tls_error, host_key_error,
  /// not_found, too_large, bad_redirect, bad_response, config_error, io_error or stopped. The text is static.
  std::string_view error_class;
  /// None over SFTP, and where no answer came.
  std::optional<int> http_status;
  /// From 1.
  int attempt = 1;
  /// Another attempt follows this one.
  bool will_retry = false;
  /// The server asked for no request before this. Pass it to Breaker::note.
  std::optional<Instant> retry_at;
  Instant started, ended;

  /// The request's `known` version is still current, so there is no body.
  bool unchanged = false;
  Validators validators;
  /// Where the answer came from, after redirects. Show it only through public_url.
  std::string url;
  /// With names in lower case.
  Pairs headers;
  /// Empty if the request had a `write`.
  std::string body;
  /// Of the body, or of the file that `head` asked about.
  std::uint64_t size = 0;
  /// The secrets that were sent, for fetch/echo.h.
  std::vector<std::string> credentials;
  /// SFTP only.
  std::optional<Instant> modified;

  /// The values under a lower-case name, joined by commas.
  [[nodiscard]] std::string header(std::string_view name) const;
};

/// Its callbacks run on the thread that drives the client. All are optional.
struct Request {
  /// Must outlive the client.
  const Endpoint* endpoint = nullptr;
  /// Empty for the endpoint's own.
  std::string url;
  /// With a `content_type` the request is a POST.
  std::string content_type, body;
  /// Makes the request conditional.
  Validators known;
  /// SFTP: asks only for a file's size and time, or only for the names in a folder.
  bool head = false, names_only = false;

  /// Takes the body of a successful answer piece by piece. An error ends the request with that error.
  std::function<Result<>(std::string_view)> write;
  /// What `write` was given is void, and the body will come again from its first byte.
  std::function<Result<>()> restart;
  /// Judges a successful answer. An error makes the attempt a `bad_response`, tried again if its blame is `outside`.
  std::function<Result<>(Response&)> accept;
  /// After each attempt, the last included.
  std::function<void(const Response&)> on_attempt;
};

}  // namespace gateline::fetch
