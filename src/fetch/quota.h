#pragma once

#include <optional>

#include "fetch/request.h"

/// What a server's headers say about when to ask again. Malformed values count as absent.
namespace gateline::fetch {

/// A longer wait is taken as this, so that one wild header cannot shut a feed. A server that meant it says it again.
inline constexpr std::chrono::seconds kLongestWait = std::chrono::days{1};

/// Retry-After, in seconds or as a date, which is measured against the server's own clock.
std::optional<Duration> retry_after(const Response& response);

struct Quota {
  std::int64_t remaining = 0;
  /// Until there is more.
  Duration reset{0};
};

/// The tightest of those in RateLimit, RateLimit-*, X-RateLimit-* and X-Rate-Limit-*.
std::optional<Quota> read_quota(const Response& response, const QuotaHeaders& names);

/// From a RateLimit-Policy in concurrent-requests.
std::optional<int> read_ceiling(const Response& response);

}  // namespace gateline::fetch
