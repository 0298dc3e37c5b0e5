#include "fetch/auth.h"

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <ctime>

#include "base/hash.h"
#include "base/placeholders.h"
#include "base/text.h"
#include "fetch/url.h"

namespace gateline::fetch {
namespace {

constexpr auto kPlaceholders =
    std::to_array<std::string_view>({"method", "host", "path", "query", "target", "body", "body_sha256", "timestamp",
                                     "timestamp_ms", "time", "date", "nonce", "key_id", "signature"});

const unsigned char* octets(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* octets(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string to_base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(octets(text), octets(bytes), static_cast<int>(bytes.size())));
  return text;
}

Result<std::string> user_of(const Auth& auth) { return auth.user_secret.named() ? auth.user_secret.read() : auth.user; }

std::string http_date(Instant when) {
  const std::time_t seconds = when.seconds();
  std::tm parts{};
  std::string text(40, '\0');
  text.resize(std::strftime(text.data(), text.size(), "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &parts)));
  return text;
}

Result<> sign(Call& call, const Auth& auth, const std::string& key) {
  const Instant now = Instant::now();
  const Target target = target_of(call.url);
  Sha256 body_hash;
  body_hash.add(call.body);
  std::string nonce(16, '\0');
  GL_ASSERT(RAND_bytes(octets(nonce), static_cast<int>(nonce.size())) == 1);
  std::array<std::string, kPlaceholders.size()> values{
      call.is_post ? "POST" : "GET",
      std::string{target.host},
      std::string{target.path},
      std::string{target.query},
      formatted("{}{}{}", target.path, target.query.empty() ? "" : "?", target.query),
      call.body,
      body_hash.hex(),
      std::to_string(now.seconds()),
      std::to_string(now.micros / 1000),
      now.iso().substr(0, 19) + 'Z',
      http_date(now),
      to_hex(nonce),
      GL_TRY(user_of(auth))};

  const std::string message = filled(auth.message, kPlaceholders, values);
  std::string mac(EVP_MAX_MD_SIZE, '\0');
  unsigned size = 0;
  GL_ASSERT(HMAC(EVP_get_digestbyname(auth.digest.c_str()), key.data(), static_cast<int>(key.size()), octets(message),
                 message.size(), octets(mac), &size) != nullptr);
  mac.resize(size);
  values.back() = auth.base64 ? to_base64(mac) : to_hex(mac);
  for (const auto& [name, pattern] : auth.signed_headers)
    call.headers.emplace_back(name, filled(pattern, kPlaceholders, values));
  return {};
}

}  // namespace

std::span<const std::string_view> hmac_placeholders() { return kPlaceholders; }

Result<> Token::read(const std::string& json, Clock::time_point asked) {
  simdjson::dom::parser parser;
  const auto answer = parser.parse(json);
  std::string_view text;
  if (answer["access_token"].get(text) != simdjson::SUCCESS || text.empty() || std::ranges::any_of(text, is_padding)) {
    return fail(Blame::outside, "the answer has no access_token");
  }
  value = text;
  double seconds = 0;
  if (const char* digits = nullptr; answer["expires_in"].get(digits) == simdjson::SUCCESS) {
    seconds = std::strtod(digits, nullptr);
  } else if (answer["expires_in"].get(seconds) != simdjson::SUCCESS) {
    seconds = 0;
  }
  // One of unknown life serves until it is refused.
  if (!(seconds > 0 && seconds < 1e8)) seconds = 1e8;
  renew_at = asked + Duration{static_cast<std::int64_t>(1000 * std::max(seconds * 0.9, seconds - 60))};
  return {};
}

Result<Call> token_call(const Auth& auth) {
  const std::string id = GL_TRY(user_of(auth)), secret = GL_TRY(auth.secret.read());
  Call call{.url = auth.token_url,
            .headers = {{"Accept", "application/json"}, {"Content-Type", "application/x-www-form-urlencoded"}},
            .is_post = true};
  Pairs form{{"grant_type", "client_credentials"}};
  form.append_range(auth.token_params);
  if (auth.credentials_in_body) {
    form.append_range(Pairs{{"client_id", id}, {"client_secret", secret}});
  } else {
    // RFC 6749, section 2.3.1, has both encoded first.
    call.headers.emplace_back("Authorization",
                              "Basic " + to_base64(percent_encoded(id) + ':' + percent_encoded(secret)));
  }
  call.body = form_encoded(form);
  return call;
}

Result<> authorise(Call& call, const Endpoint& endpoint, const Token& token) {
  using enum Auth::Type;
  const Auth& auth = endpoint.auth;
  call.headers.append_range(endpoint.headers);
  for (const auto& [name, secret] : endpoint.secret_headers) {
    const std::string& value = call.headers.emplace_back(name, GL_TRY(secret.read())).second;
    // Less any scheme, such as "Token ".
    call.credentials.push_back(value.substr(value.rfind(' ') + 1));
  }
  const std::string secret = auth.type == oauth2 ? token.value : auth.secret.named() ? GL_TRY(auth.secret.read()) : "";
  if (!secret.empty()) call.credentials.push_back(secret);
  if (is_sftp(call.url)) {
    call.user = GL_TRY(user_of(auth));
    call.password = secret;
  } else if (auth.type == bearer || auth.type == oauth2) {
    call.headers.emplace_back("Authorization", "Bearer " + secret);
  } else if (auth.type == basic) {
    const std::string user = GL_TRY(user_of(auth));
    if (secret.empty()) call.credentials.push_back(user);
    call.headers.emplace_back("Authorization",
                              "Basic " + call.credentials.emplace_back(to_base64(user + ':' + secret)));
  } else if (auth.type == api_key && auth.param.empty()) {
    call.headers.emplace_back(auth.header, auth.prefix + secret);
  } else if (auth.type == api_key) {
    call.url = with_params(call.url, {{auth.param, auth.prefix + secret}});
  } else if (auth.type == hmac) {
    return sign(call, auth, secret);
  }
  return {};
}

std::uint64_t hash_secrets(const Endpoint& endpoint) {
  std::uint64_t hash = 0;
  const auto add = [&](const Secret& secret) {
    if (secret.named()) hash = hash_bytes(secret.read().value_or(""), hash);
  };
  add(endpoint.auth.secret);
  add(endpoint.auth.user_secret);
  for (const auto& header : endpoint.secret_headers) add(header.second);
  return hash;
}

}  // namespace gateline::fetch
