#include "fetch/breaker.h"

#include <simdjson.h>

#include <algorithm>

#include "base/text.h"

namespace gateline::fetch {

Breaker Breaker::from_mark(std::string_view json) {
  simdjson::dom::parser parser;
  const auto mark = parser.parse(json.data(), json.size());
  std::int64_t failures = 0, failed_at = 0, retry_at = 0;
  if (mark["failures"].get(failures) != simdjson::SUCCESS || mark["failed_at"].get(failed_at) != simdjson::SUCCESS ||
      mark["retry_at"].get(retry_at) != simdjson::SUCCESS)
    return {};
  return {static_cast<int>(failures), {failed_at}, {retry_at}};
}

std::string Breaker::mark() const {
  if (failures == 0) return "";
  return formatted(R"({{"failures":{},"failed_at":{},"retry_at":{}}})", failures, failed_at.micros, retry_at.micros);
}

Result<> Breaker::admit(const BreakerPolicy& policy, Instant now) const {
  Instant open_until = retry_at;
  if (policy.failures > 0 && failures >= policy.failures) {
    const std::chrono::microseconds cooldown = policy.cooldown * (1 << std::min(failures - policy.failures, 4));
    open_until = std::max(open_until, Instant{failed_at.micros + cooldown.count()});
  }
  if (now >= open_until) return {};
  return gateline::fail(Blame::outside, "the server is left alone until {}, after {} in a row", open_until.iso(),
                        counted(failures, "failed run"));
}

}  // namespace gateline::fetch
