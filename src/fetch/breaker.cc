#include "fetch/breaker.h"

#include <simdjson.h>

#include <algorithm>

#include "base/text.h"

namespace gateline::fetch {

Breaker Breaker::from_mark(std::string_view json) {
  simdjson::dom::parser parser;
  const auto mark = parser.parse(json.data(), json.size());
  std::int64_t failures = 0, until = 0;
  if (mark["failures"].get(failures) != simdjson::SUCCESS || mark["open_until"].get(until) != simdjson::SUCCESS)
    return {};
  return {static_cast<int>(failures), {until}};
}

std::string Breaker::mark() const {
  return failures == 0 ? "" : formatted(R"({{"failures":{},"open_until":{}}})", failures, open_until.micros);
}

Result<> Breaker::admit(Instant now) const {
  if (now >= open_until) return {};
  return gateline::fail(Blame::outside, "the server is left alone until {}, after {} in a row", open_until.iso(),
                        counted(failures, "failed run"));
}

void Breaker::fail(const BreakerPolicy& policy, Instant now, std::optional<Instant> retry_at) {
  ++failures;
  open_until = retry_at.value_or(Instant{});
  if (policy.failures == 0 || failures < policy.failures) return;
  const std::chrono::microseconds cooldown = policy.cooldown * (1 << std::min(failures - policy.failures, 4));
  open_until = std::max(open_until, Instant{now.micros + cooldown.count()});
}

}  // namespace gateline::fetch
