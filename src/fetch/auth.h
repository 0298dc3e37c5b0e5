#pragma once

#include <span>
#include <string>

#include "fetch/transfer.h"

namespace gateline::fetch {

/// The names that may stand in braces in an HMAC's templates.
std::span<const std::string_view> hmac_placeholders();

/// An OAuth access token.
struct Token {
  std::string value;
  Clock::time_point renew_at;
  /// A request is fetching one, and the others wait for that.
  bool on_its_way = false;

  [[nodiscard]] bool is_good() const { return !value.empty() && Clock::now() < renew_at; }
  /// Takes it from the answer to a token_call that began at `asked`.
  Result<> read(const std::string& json, Clock::time_point asked);
};

Result<Call> token_call(const Auth& auth);

/// Adds the endpoint's headers and credentials, read afresh, to a call that is otherwise complete.
Result<> authorise(Call& call, const Endpoint& endpoint, const Token& token);

/// Changes when one of the endpoint's secrets does.
std::uint64_t hash_secrets(const Endpoint& endpoint);

}  // namespace gateline::fetch
