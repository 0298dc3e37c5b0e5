#pragma once

#include <limits>

#include "fetch/quota.h"
#include "fetch/transfer.h"

namespace gateline::fetch {

inline constexpr Clock::time_point kNever = Clock::time_point::max();

/// Finds the rate of a server that states none, from the rhythm of its 429s. A round runs from the first request that
/// is served after a 429 to the next such, and two rounds that serve as many show a limit.
class Rhythm {
 public:
  void served(Clock::time_point began);
  void refused(Clock::time_point now) { refused_at_ = std::min(refused_at_, now); }
  /// The least time between two requests.
  [[nodiscard]] Clock::duration pace() const { return pace_; }

 private:
  Clock::time_point round_began_ = kNever, refused_at_ = kNever;
  std::int64_t served_ = 0, served_before_ = 0;
  Clock::duration pace_{0};
  /// Going slower brought no fewer 429s.
  bool is_no_rate_ = false;
};

/// Holds the requests to one endpoint to what its server has said.
class Throttle {
 public:
  /// When a request may start; kNever while that depends on one that is under way.
  [[nodiscard]] Clock::time_point ready_at() const;
  void begin();
  /// For each begin(), with a blank response if the request was abandoned.
  void end(const Response& response, const QuotaHeaders& names, Clock::time_point began);
  void hold_until(Clock::time_point time) { held_until_ = std::max(held_until_, time); }

 private:
  int under_way_ = 0, ceiling_ = std::numeric_limits<int>::max();
  std::optional<std::int64_t> remaining_;
  Clock::time_point held_until_, reset_at_, learnt_at_, next_start_;
  Rhythm rhythm_;
  /// Added to the resets of a server that was found to round them down.
  Duration margin_{0};
};

/// A place among the requests that the whole process has under way to one host.
class HostSlot {
 public:
  /// Gives one, or else when to ask again: kNever if `waiter`, a curl multi handle, will be woken.
  static std::expected<HostSlot, Clock::time_point> take(const std::string& origin, const Endpoint& endpoint,
                                                         void* waiter);
  /// Call it before a waiter is destroyed.
  static void forget(void* waiter);

  HostSlot() = default;

 private:
  struct Host;
  struct Hosts;
  static Hosts& hosts();
  static void release(Host* host);

  std::unique_ptr<Host, void (*)(Host*)> host_{nullptr, release};
};

}  // namespace gateline::fetch
