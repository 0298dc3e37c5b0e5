#include "fetch/transfer.h"

#include <curl/curl.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "base/version.h"
#include "fetch/url.h"

namespace gateline::fetch {
namespace {

constexpr long kConnectSeconds = 30, kSilentSeconds = 60;

std::string known_hosts_of(const Endpoint& endpoint) {
  const char* home = std::getenv("HOME");
  return !endpoint.known_hosts.empty() ? endpoint.known_hosts
                                       : std::string{home != nullptr ? home : "~"} + "/.ssh/known_hosts";
}

Trouble too_large(const Endpoint& endpoint) {
  return {refuse("the answer is larger than max_size, {} bytes", grouped(endpoint.max_bytes)).error(), "too_large"};
}

}  // namespace

std::string Response::header(std::string_view name) const {
  std::string values;
  for (const auto& [each, value] : headers) {
    if (each == name) values += (values.empty() ? "" : ", ") + value;
  }
  return values;
}

Transfer::Transfer(const Endpoint& endpoint, const Call& call, Duration timeout,
                   std::function<Result<>(std::string_view)> write)
    : endpoint_(endpoint),
      is_sftp_(is_sftp(call.url)),
      write_(std::move(write)),
      curl_error_(CURL_ERROR_SIZE, '\0'),
      headers_(nullptr, curl_slist_free_all),
      handle_(curl_easy_init(), curl_easy_cleanup) {
  CURL* curl = handle();
  GL_ASSERT(curl != nullptr);
  curl_easy_setopt(curl, CURLOPT_URL, call.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https,sftp");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, curl_error_.data());
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, std::max<long>(timeout.count(), 1));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, 1L << 18);
  // A server may think for as long as the timeout allows, if that is short enough to have been chosen for it.
  if (timeout > std::chrono::minutes{10}) {
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  }
  if (!call.head) curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(endpoint.max_bytes));
  const curl_write_callback on_bytes = [](char* bytes, std::size_t, std::size_t size, void* self) -> std::size_t {
    return static_cast<Transfer*>(self)->take({bytes, size}) ? size : CURL_WRITEFUNC_ERROR;
  };
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
  is_sftp_ ? set_sftp(call) : set_http(call);
}

void Transfer::set_http(const Call& call) {
  CURL* curl = handle();
  curl_easy_setopt(curl, CURLOPT_USERAGENT, formatted("gateline/{}", kVersion).c_str());
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  if (!endpoint_.ca_file.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO, endpoint_.ca_file.c_str());
  for (const auto& [name, value] : call.headers) {
    const std::string line = value.empty() ? name + ';' : name + ": " + value;
    headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
  }
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers_.get());
  if (!call.is_post) return;
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(call.body.size()));
  curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, call.body.c_str());
}

void Transfer::set_sftp(const Call& call) {
  CURL* curl = handle();
  // Without a file of known hosts curl would take any key.
  GL_ASSERT(curl_easy_setopt(curl, CURLOPT_SSH_KNOWNHOSTS, known_hosts_of(endpoint_).c_str()) == CURLE_OK);
  curl_easy_setopt(curl, CURLOPT_FILETIME, call.url.ends_with('/') ? 0L : 1L);
  curl_easy_setopt(curl, CURLOPT_NOBODY, call.head ? 1L : 0L);
  curl_easy_setopt(curl, CURLOPT_DIRLISTONLY, call.names_only ? 1L : 0L);
  if (!call.user.empty()) curl_easy_setopt(curl, CURLOPT_USERNAME, call.user.c_str());
  if (endpoint_.auth.type == Auth::Type::basic) {
    curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES, long{CURLSSH_AUTH_PASSWORD | CURLSSH_AUTH_KEYBOARD});
    curl_easy_setopt(curl, CURLOPT_PASSWORD, call.password.c_str());
  } else if (endpoint_.auth.type == Auth::Type::ssh_key) {
    curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES, long{CURLSSH_AUTH_PUBLICKEY});
    curl_easy_setopt(curl, CURLOPT_SSH_PRIVATE_KEYFILE, endpoint_.auth.key_file.c_str());
    curl_easy_setopt(curl, CURLOPT_KEYPASSWD, call.password.c_str());
  } else {
    curl_easy_setopt(curl, CURLOPT_SSH_AUTH_TYPES, long{CURLSSH_AUTH_PUBLICKEY | CURLSSH_AUTH_AGENT});
  }
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(handle(), CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

bool Transfer::take(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ > endpoint_.max_bytes) {
    trouble_ = too_large(endpoint_);
  } else if (!is_sftp_ && status() / 100 != 2) {
    return true;
  } else if (!write_) {
    body_ += bytes;
  } else if (Result<> written = write_(bytes); !written) {
    trouble_ = {std::move(written).error(), "io_error"};
  }
  return !trouble_;
}

Trouble Transfer::explain(int code) const {
  const std::string said =
      printable(curl_error_.front() != '\0' ? curl_error_.c_str() : curl_easy_strerror(static_cast<CURLcode>(code)));
  const auto trouble = [](std::string message, std::string_view error_class, bool may_pass = false) {
    return Trouble{{Blame::outside, std::move(message)}, error_class, may_pass};
  };
  switch (code) {
    case CURLE_FILESIZE_EXCEEDED:
      return too_large(endpoint_);
    case CURLE_OPERATION_TIMEDOUT:
      return trouble(said, "timeout", true);
    case CURLE_PEER_FAILED_VERIFICATION:
      if (!is_sftp_) return trouble(said + "; ca_file can name a private authority", "tls_error");
      return trouble(formatted("the server's host key is not the one in {}; once you have checked its fingerprint, "
                               "add it there with ssh-keyscan",
                               printable(known_hosts_of(endpoint_))),
                     "host_key_error");
    case CURLE_SSL_CACERT_BADFILE:
      return {{Blame::usage, said}, "config_error"};
    case CURLE_LOGIN_DENIED:
      return trouble("the server refused the user name, key or password", "auth_error");
    case CURLE_REMOTE_ACCESS_DENIED:
      return trouble(said, "auth_error");
    case CURLE_REMOTE_FILE_NOT_FOUND:
      return trouble(said, "not_found");
    default:
      return trouble(said, "connection_error", true);
  }
}

std::optional<Trouble> Transfer::finish(int code, Response& response) {
  response.body = std::move(body_);
  response.size = size_;
  if (is_sftp_) {
    curl_off_t size = -1, seconds = -1;
    curl_easy_getinfo(handle(), CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &size);
    curl_easy_getinfo(handle(), CURLINFO_FILETIME_T, &seconds);
    if (size > 0) response.size = size;
    if (seconds >= 0) {
      response.modified = Instant::of_seconds(seconds);
      response.validators.etag = formatted("{}-{}", response.size, seconds);
    }
  } else if (status() != 0) {
    response.http_status = status();
    for (curl_header* each = nullptr; (each = curl_easy_nextheader(handle(), CURLH_HEADER, -1, each)) != nullptr;)
      response.headers.emplace_back(ascii_lower(each->name), trim(each->value));
    response.validators = {response.header("etag"), response.header("last-modified")};
  }
  // What became of the body of a refusal or a redirect does not matter.
  if (code == CURLE_OK || response.http_status >= 300) return std::nullopt;
  return trouble_ ? *trouble_ : explain(code);
}

}  // namespace gateline::fetch
