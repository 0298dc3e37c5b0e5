#include "fetch/breaker.h"

#include <simdjson.h>

#include <algorithm>

#include "base/text.h"
#include "fetch/quota.h"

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

void Breaker::note(const Response& failure, bool is_of_source, std::optional<Instant> asked) {
  const bool is_ours = failure.error->blame == Blame::usage ||
                       std::ranges::contains(std::array{"stopped", "config_error", "io_error"}, failure.error_class);
  if (const Instant now = Instant::now(); (is_of_source && !is_ours) || asked > now)
    *this = {failures + 1, now, asked.value_or(Instant{})};
}

Result<> Breaker::admit(const BreakerPolicy& policy, Instant now) const {
  // The clock was far ahead when this was noted, so its times mean nothing.
  const std::int64_t longest = std::chrono::microseconds{kLongestWait}.count();
  if (failed_at.micros > now.micros + longest) return {};
  Instant open_until = std::min(retry_at, Instant{failed_at.micros + longest});
  if (policy.failures > 0 && failures >= policy.failures) {
    const std::chrono::microseconds cooldown = policy.cooldown * (1 << std::min(failures - policy.failures, 4));
    open_until = std::max(open_until, Instant{failed_at.micros + cooldown.count()});
  }
  if (now >= open_until) return {};
  return fail(Blame::outside, "the server is left alone until {}, after {} in a row", open_until.iso(),
              counted(failures, "failed run"));
}

}  // namespace gateline::fetch
