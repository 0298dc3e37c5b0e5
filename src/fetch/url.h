#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "fetch/endpoint.h"

namespace gateline::fetch {

/// The URL as it will be sent. One that is not http, https or sftp, or that holds a password, is a usage error,
/// which does not repeat it.
Result<std::string> check_url(std::string_view url);

/// Fit for outcomes and messages: without the query's values that are, by name or by length, likely to be keys.
std::string public_url(std::string_view url);

/// Whether a header or parameter of this name usually carries a credential.
bool is_secret_name(std::string_view name);

bool is_sftp(std::string_view url);

/// scheme://host:port, in lower case.
std::string origin_of(std::string_view url);

/// Whether what is meant for `home` may go to `url`: the same origin, or its upgrade from http to https.
bool is_at_home(std::string_view home, std::string_view url);

/// Where a link or redirect from `base` leads. Anything but http and https fails.
Result<std::string> resolve_url(std::string_view base, std::string_view reference);

/// As sent: percent-encoded, and the query without its question mark.
struct Target {
  std::string_view host, path, query;
};
Target target_of(std::string_view url);

std::string percent_decoded(std::string_view text);
/// name=value&name=value
std::string form_encoded(const Pairs& params);
/// Sets parameters of the query, in place of any that have their names.
std::string with_params(std::string_view url, const Pairs& params);
/// The values that public_url hides, decoded.
std::vector<std::string> keys_in(std::string_view url);
/// Drops each parameter that may be a key and that `from` has too, with the same value.
std::string without_keys_of(std::string_view url, std::string_view from);
/// Gives back each such parameter that the URL has no value for.
std::string with_keys_of(std::string_view url, std::string_view from);
std::string without_param(std::string_view url, std::string_view name);

}  // namespace gateline::fetch
