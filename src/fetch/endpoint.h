#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"

/// HTTP and SFTP: where to ask, as whom, and how patiently.
namespace gateline::fetch {

using Duration = std::chrono::milliseconds;
/// Names and values: headers, or the parameters of a query.
using Pairs = std::vector<std::pair<std::string, std::string>>;

/// Where a secret is kept: in an environment variable or in a file.
struct Secret {
  std::string variable, file;

  [[nodiscard]] bool named() const { return !variable.empty() || !file.empty(); }
  /// Its value now, less the white space around it. No error shows the value.
  [[nodiscard]] Result<std::string> read() const;
};

struct Auth {
  enum class Type : std::uint8_t { none, bearer, basic, api_key, oauth2, hmac, ssh_key };
  Type type = Type::none;
  /// The token, password, key, client secret, signing key or passphrase.
  Secret secret;
  /// The user's name or the client ID, unless `user_secret` holds it.
  std::string user;
  Secret user_secret;

  /// api_key: the header or the query parameter that carries it, and what goes before it.
  std::string header, param, prefix;

  /// oauth2, with the client-credentials grant.
  std::string token_url;
  Pairs token_params;
  bool credentials_in_body = false;

  /// hmac: OpenSSL's name for the digest, and templates with {placeholders} of what is signed and sent.
  std::string digest = "sha256";
  std::string message;
  Pairs signed_headers;
  bool base64 = false;

  /// ssh_key: the private key.
  std::string key_file;
};

struct Retry {
  /// Of one request, the first included.
  int attempts = 6;
  /// The wait doubles from `backoff` to `max_backoff`, less up to half of it at random.
  Duration backoff{500}, max_backoff{30'000};
  /// A server that asks for a longer wait ends the request instead.
  Duration max_wait{300'000};
};

/// For a server whose quota headers are not the usual ones.
struct QuotaHeaders {
  std::string remaining, reset;
  /// Of a reset that is a span of time. Unix times and dates are known by their look.
  bool reset_in_milliseconds = false;
};

struct Endpoint {
  /// http, https or sftp. Headers and credentials go to this origin alone.
  std::string url;
  Pairs headers;
  std::vector<std::pair<std::string, Secret>> secret_headers;
  Auth auth;

  /// For one attempt. If that is over ten minutes, a minute without a byte ends it too.
  Duration timeout{1'800'000};
  /// Of one body, decoded.
  std::uint64_t max_bytes = 4ULL << 30;
  Retry retry;

  /// The least time between the starts of two requests to the host, over all endpoints that set one.
  std::chrono::microseconds pace{0};
  /// A request waits while this many go to its host from the whole process. With 0 it neither waits nor counts.
  int concurrency = 4;
  QuotaHeaders quota;

  /// Empty for ~/.ssh/known_hosts, and for the system's authorities.
  std::string known_hosts, ca_file;
};

}  // namespace gateline::fetch
