#include "pipeline/source_endpoint.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"
#include "fetch/auth.h"
#include "fetch/url.h"

namespace gateline::pipeline {
namespace {

using fetch::Auth;

bool is_header_name(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || std::string_view{"-_."}.contains(c);
  });
}

Result<> check_header(const Section& section, std::string_view key, std::string_view name, std::string_view value) {
  if (!is_header_name(name)) return section.mistake(key, "a header's name takes letters, digits and hyphens.");
  if (std::ranges::none_of(value, [](char c) { return c != ' ' && is_padding(c); })) return {};
  return section.mistake(key, "a header's value must be on one line.");
}

/// From STEMenv or STEMfile. No mistake repeats a value, which may be the secret itself.
Result<fetch::Secret> read_secret(Section& section, const std::string& stem) {
  fetch::Secret secret{GL_TRY(section.text(stem + "env")).value_or(""),
                       GL_TRY(section.path(stem + "file")).value_or("")};
  if (!secret.variable.empty() && !secret.file.empty()) {
    return section.mistake(stem + "env", formatted("give {0}env or {0}file, not both.", stem));
  }
  const auto is_in_name = [](char c) { return c == '_' || std::isalnum(static_cast<unsigned char>(c)) != 0; };
  const bool is_mixed =
      std::ranges::any_of(secret.variable, ::islower) && std::ranges::any_of(secret.variable, ::isdigit);
  if (!std::ranges::all_of(secret.variable, is_in_name) || (is_mixed && secret.variable.size() >= 20)) {
    return section.mistake(stem + "env",
                           formatted("{}env takes the name of an environment variable, such as \"VENDOR_TOKEN\", with "
                                     "no $ and not its value.",
                                     stem));
  }
  return secret;
}

Result<fetch::Secret> require_secret(Section& section, const std::string& name) {
  fetch::Secret secret = GL_TRY(read_secret(section, name + '_'));
  if (secret.named() && !section.has(name)) return secret;
  return section.mistake(name, formatted("a secret is named, never written here: give {0}_env, an environment "
                                         "variable, or {0}_file.",
                                         name));
}

Result<> read_user(Section& section, const std::string& name, Auth& auth, bool is_required) {
  auth.user = GL_TRY(section.text(name)).value_or("");
  auth.user_secret = GL_TRY(read_secret(section, name + '_'));
  if (!is_required || !auth.user.empty() || auth.user_secret.named()) return {};
  return section.mistake(name, formatted("this auth needs {0} or {0}_env.", name));
}

Result<> read_api_key(Section& section, Auth& auth) {
  auth.secret = GL_TRY(require_secret(section, "key"));
  auth.header = GL_TRY(section.text("header")).value_or("");
  auth.param = GL_TRY(section.text("param")).value_or("");
  auth.prefix = GL_TRY(section.text("prefix")).value_or("");
  if (auth.header.empty() == auth.param.empty()) {
    return section.mistake("header", R"(say where the key goes: header = "X-API-Key", or param = "api_key".)");
  }
  return auth.header.empty() ? Result<>{} : check_header(section, "header", auth.header, auth.prefix);
}

Result<> read_oauth(Section& section, Auth& auth) {
  auth.token_url = GL_TRY(section.located("token_url", fetch::check_url(GL_TRY(section.required_text("token_url")))));
  if (fetch::is_sftp(auth.token_url)) return section.mistake("token_url", "token_url must begin with https://.");
  GL_TRY(read_user(section, "client_id", auth, true));
  auth.secret = GL_TRY(require_secret(section, "client_secret"));
  for (const char* name : {"scope", "audience", "resource"}) {
    if (auto value = GL_TRY(section.text(name))) auth.token_params.emplace_back(name, *std::move(value));
  }
  auth.credentials_in_body = GL_TRY(section.choice("client_auth", {"basic", "body"})) == 1;
  return {};
}

Result<> check_template(const Section& section, std::string_view key, std::string_view pattern) {
  const std::vector<std::string_view> parts = split(pattern, '{');
  for (std::size_t at = 1; at < parts.size(); ++at) {
    const std::string_view name = parts[at].substr(0, parts[at].find('}'));
    if (std::ranges::contains(fetch::hmac_placeholders(), name)) continue;
    return section.mistake(key, formatted("there is no placeholder '{}'.{}", printable(name),
                                          did_you_mean(name, fetch::hmac_placeholders())));
  }
  return {};
}

Result<> read_hmac(Section& section, Auth& auth) {
  auth.secret = GL_TRY(require_secret(section, "secret"));
  GL_TRY(read_user(section, "key_id", auth, false));
  const std::size_t digest = GL_TRY(section.choice("digest", {"sha256", "sha512", "sha1"})).value_or(0);
  auth.digest = std::array{"sha256", "sha512", "sha1"}[digest];
  auth.base64 = GL_TRY(section.choice("encoding", {"hex", "base64"})) == 1;
  auth.message = GL_TRY(section.required_text("message"));
  GL_TRY(check_template(section, "message", auth.message));
  Section headers = GL_TRY(section.section("headers"));
  bool is_sent = false;
  for (const std::string& name : headers.keys()) {
    const std::string& pattern = auth.signed_headers.emplace_back(name, GL_TRY(headers.required_text(name))).second;
    GL_TRY(check_header(headers, name, name, pattern));
    GL_TRY(check_template(headers, name, pattern));
    is_sent |= pattern.contains("{signature}");
  }
  if (is_sent) return {};
  return section.mistake("headers", R"(say where the signature goes: headers = { X-Signature = "{signature}" }.)");
}

Result<> read_auth(Section section, fetch::Endpoint& endpoint) {
  using enum Auth::Type;
  if (section.keys().empty()) return {};
  const auto type = GL_TRY(section.choice("type", {"bearer", "basic", "api-key", "oauth2", "hmac", "ssh-key"}));
  if (!type) return section.mistake("type", "auth needs a type: bearer, basic, api-key, oauth2, hmac or ssh-key.");
  Auth& auth = endpoint.auth;
  auth.type = std::array{bearer, basic, api_key, oauth2, hmac, ssh_key}[*type];
  const bool is_sftp = fetch::is_sftp(endpoint.url);
  if (auth.type != basic && is_sftp != (auth.type == ssh_key)) {
    return section.mistake("type", is_sftp ? "SFTP takes ssh-key or basic." : "ssh-key is for sftp:// URLs.");
  }
  if (auth.type == bearer) auth.secret = GL_TRY(require_secret(section, "token"));
  if (auth.type == api_key) GL_TRY(read_api_key(section, auth));
  if (auth.type == oauth2) GL_TRY(read_oauth(section, auth));
  if (auth.type == hmac) GL_TRY(read_hmac(section, auth));
  if (auth.type == basic || auth.type == ssh_key) GL_TRY(read_user(section, "username", auth, !is_sftp));
  if (auth.type == basic) {
    // Some vendors take a key as the user name, and no password.
    const bool is_optional = auth.user_secret.named() && !section.has("password");
    auth.secret = GL_TRY(is_optional ? read_secret(section, "password_") : require_secret(section, "password"));
  }
  if (auth.type == ssh_key) {
    GL_TRY(section.required_text("key_file"));
    auth.key_file = GL_TRY(section.path("key_file")).value_or("");
    auth.secret = GL_TRY(read_secret(section, "passphrase_"));
  }
  return section.finish();
}

Result<> read_headers(Section headers, fetch::Endpoint& endpoint) {
  for (const std::string& name : headers.keys()) {
    GL_TRY(check_header(headers, name, name, ""));
    if (Result<Section> table = headers.section(name)) {
      const fetch::Secret& secret = endpoint.secret_headers.emplace_back(name, GL_TRY(read_secret(*table, ""))).second;
      GL_TRY(table->finish());
      if (secret.named()) continue;
    } else if (!fetch::is_secret_name(name)) {
      GL_TRY(check_header(headers, name, name,
                          endpoint.headers.emplace_back(name, GL_TRY(headers.required_text(name))).second));
      continue;
    }
    return headers.mistake(name, formatted("a secret is named, never written here: {} = {{ env = \"NAME\" }}.", name));
  }
  return {};
}

Result<> read_retry(Section section, fetch::Retry& retry) {
  retry.attempts = static_cast<int>(GL_TRY(section.count("attempts", 1, 100)).value_or(retry.attempts));
  retry.backoff = GL_TRY(section.duration("backoff")).value_or(retry.backoff);
  retry.max_backoff = GL_TRY(section.duration("max_backoff")).value_or(std::max(retry.max_backoff, retry.backoff));
  retry.max_wait = GL_TRY(section.duration("max_wait")).value_or(retry.max_wait);
  return section.finish();
}

/// "10/s", as the time between two requests.
Result<std::chrono::microseconds> read_pace(std::string_view text) {
  static constexpr std::pair<std::string_view, double> kUnits[] = {
      {"s", 1},    {"sec", 1},   {"second", 1},  {"m", 60},     {"min", 60},    {"minute", 60},
      {"h", 3600}, {"hr", 3600}, {"hour", 3600}, {"d", 86'400}, {"day", 86'400}};
  const std::vector<std::string_view> parts = split(text, '/');
  double count = 0;
  if (parts.size() == 2) {
    const std::string_view digits = trim(parts[0]);
    const bool is_number = std::from_chars(digits.begin(), digits.end(), count).ptr == digits.end();
    const auto* unit =
        std::ranges::find(kUnits, ascii_lower(trim(parts[1])), [](const auto& each) { return each.first; });
    if (is_number && count >= 1e-3 && unit != std::end(kUnits))
      return std::chrono::microseconds{static_cast<std::int64_t>(unit->second * 1e6 / count)};
  }
  return fail(Blame::usage, R"(pace takes requests in a time, such as "10/s", "600/min" or "1000/h".)");
}

Result<> read_quota(Section section, fetch::QuotaHeaders& quota) {
  quota.remaining = ascii_lower(GL_TRY(section.text("remaining")).value_or(""));
  quota.reset = ascii_lower(GL_TRY(section.text("reset")).value_or(""));
  quota.reset_in_milliseconds = GL_TRY(section.choice("reset_unit", {"s", "ms"})) == 1;
  return section.finish();
}

}  // namespace

Result<fetch::Endpoint> read_endpoint(Section& section, fetch::Endpoint endpoint) {
  endpoint.url = GL_TRY(section.located("url", fetch::check_url(GL_TRY(section.required_text("url")))));
  GL_TRY(read_headers(GL_TRY(section.section("headers")), endpoint));
  GL_TRY(read_auth(GL_TRY(section.section("auth")), endpoint));
  endpoint.timeout = GL_TRY(section.duration("timeout")).value_or(endpoint.timeout);
  if (endpoint.timeout.count() == 0) return section.mistake("timeout", "timeout must be longer than nothing.");
  endpoint.max_bytes = GL_TRY(section.size("max_size")).value_or(endpoint.max_bytes);
  GL_TRY(read_retry(GL_TRY(section.section("retry")), endpoint.retry));
  if (const auto pace = GL_TRY(section.text("pace"))) endpoint.pace = GL_TRY(section.located("pace", read_pace(*pace)));
  endpoint.concurrency = static_cast<int>(GL_TRY(section.count("concurrency", 1, 64)).value_or(endpoint.concurrency));
  GL_TRY(read_quota(GL_TRY(section.section("rate_limit")), endpoint.quota));
  endpoint.known_hosts = GL_TRY(section.path("known_hosts")).value_or(endpoint.known_hosts);
  endpoint.ca_file = GL_TRY(section.path("ca_file")).value_or(endpoint.ca_file);
  return endpoint;
}

Result<fetch::BreakerPolicy> read_breaker(Section& feed) {
  Section section = GL_TRY(feed.section("breaker"));
  fetch::BreakerPolicy policy;
  policy.failures = static_cast<int>(GL_TRY(section.count("failures", 0, 1000)).value_or(policy.failures));
  policy.cooldown = GL_TRY(section.duration("cooldown")).value_or(policy.cooldown);
  GL_TRY(section.finish());
  return policy;
}

}  // namespace gateline::pipeline
