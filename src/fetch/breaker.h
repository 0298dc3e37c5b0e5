#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "fetch/endpoint.h"

namespace gateline::fetch {

struct Response;

struct BreakerPolicy {
  /// The failed runs in a row that open the breaker; with 0 none do.
  int failures = 5;
  /// How long it then stays open. Each further failure doubles that, up to 16 times as long.
  Duration cooldown{300'000};
};

/// Spares a server that keeps failing, or that asked for a long wait. It is kept in a commit's mark, so it outlives
/// the process. After a run that reached the server, store Breaker{}.
struct Breaker {
  static constexpr const char* kMark = "breaker";

  /// Runs in a row.
  int failures = 0;
  /// When the last of them ended, and the time before which the server asked for no request.
  Instant failed_at, retry_at;

  /// An empty or unreadable mark is a closed breaker.
  static Breaker from_mark(std::string_view json);
  /// Empty, which forgets the mark, for one that has seen no failure.
  [[nodiscard]] std::string mark() const;

  /// Fails while it is open under today's policy, and says until when. That refusal is not a failure to count.
  [[nodiscard]] Result<> admit(const BreakerPolicy& policy, Instant now) const;
  /// Counts a failed run if the server is to blame for a failure of the whole source. A wait that it `asked` for binds
  /// the next run too, however this one ended.
  void note(const Response& failure, bool is_of_source, std::optional<Instant> asked);
};

}  // namespace gateline::fetch
