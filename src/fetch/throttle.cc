#include "fetch/throttle.h"

#include <curl/curl.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace gateline::fetch {

void Rhythm::served(Clock::time_point began) {
  if (began < refused_at_) {
    ++served_;
    return;
  }
  constexpr std::int64_t kFewest = 4;
  if (pace_.count() > 0) {
    is_no_rate_ = served_ <= served_before_ + 1;
    pace_ = is_no_rate_ ? Clock::duration{0} : pace_ * 103 / 100;
  } else if (round_began_ != kNever) {
    const bool is_steady = served_ >= kFewest && std::abs(served_ - served_before_) <= served_ / 10;
    if (is_steady && !is_no_rate_) pace_ = (began - round_began_) / served_ * 101 / 100;
    served_before_ = served_;
  }
  round_began_ = began;
  refused_at_ = kNever;
  served_ = 1;
}

void Throttle::begin() {
  ++under_way_;
  next_start_ = std::max(next_start_, Clock::now() - std::chrono::milliseconds{2}) + rhythm_.pace();
}

Clock::time_point Throttle::ready_at() const {
  if (under_way_ >= ceiling_) return kNever;
  if (!remaining_ || *remaining_ > under_way_) return std::max(held_until_, next_start_);
  // The quota is spent. After its reset one request goes alone, to learn what there is then.
  return under_way_ > 0 ? kNever : std::max(held_until_, reset_at_ + margin_);
}

void Throttle::end(const Response& response, const QuotaHeaders& names, Clock::time_point began) {
  const Clock::time_point now = Clock::now();
  const bool is_newest = began >= learnt_at_;
  if (response.http_status == 429) {
    if (remaining_ == 0 && is_newest) margin_ = std::chrono::seconds{1};
    // A server that states no quota may be objecting to the number at once.
    if (!remaining_ || *remaining_ > under_way_) ceiling_ = std::clamp(under_way_ - 1, 1, ceiling_);
  }
  --under_way_;
  if (const std::optional<int> ceiling = read_ceiling(response)) ceiling_ = std::min(ceiling_, *ceiling);

  const std::optional<Quota> quota = read_quota(response, names);
  if (!quota) {
    if (response.http_status == 429 && !remaining_) rhythm_.refused(now);
    if (response.http_status == 200) rhythm_.served(began);
    if (is_newest && response.http_status == 200) remaining_.reset();
    return;
  }
  // Answers overtake each other, so only a request that began after the last news can raise the count.
  const bool is_lower = remaining_ && quota->remaining < *remaining_;
  if (remaining_ && !is_lower && !is_newest) return;
  // Resets are rounded up to seconds, so the earliest that was given for a window is nearest the truth.
  reset_at_ = is_lower && reset_at_ > now ? std::min(reset_at_, now + quota->reset) : now + quota->reset;
  remaining_ = quota->remaining;
  learnt_at_ = now;
  // Retry-After wins over a quota.
  if (const auto wait = response.error ? retry_after(response) : std::nullopt) reset_at_ = now + *wait - margin_;
}

struct HostSlot::Host {
  int under_way = 0;
  Clock::time_point next_start;
};

struct HostSlot::Hosts {
  std::mutex mutex;
  std::map<std::string, Host> by_origin;
  std::set<void*> waiters;
};

HostSlot::Hosts& HostSlot::hosts() {
  static Hosts all;
  return all;
}

std::expected<HostSlot, Clock::time_point> HostSlot::take(const std::string& origin, const Endpoint& endpoint,
                                                          void* waiter) {
  const std::scoped_lock lock{hosts().mutex};
  Host& host = hosts().by_origin[origin];
  if (endpoint.concurrency > 0 && host.under_way >= endpoint.concurrency) {
    hosts().waiters.insert(waiter);
    return std::unexpected(kNever);
  }
  if (endpoint.pace.count() > 0) {
    const Clock::time_point now = Clock::now();
    if (now < host.next_start) return std::unexpected(host.next_start);
    // A fiftieth slower, since requests arrive less evenly than they leave; and a late wake-up is made good.
    host.next_start = std::max(host.next_start, now - std::chrono::milliseconds{2}) + endpoint.pace * 51 / 50;
  }
  HostSlot slot;
  if (endpoint.concurrency > 0) {
    ++host.under_way;
    slot.host_.reset(&host);
  }
  return slot;
}

void HostSlot::release(Host* host) {
  const std::scoped_lock lock{hosts().mutex};
  --host->under_way;
  for (void* waiter : std::exchange(hosts().waiters, {})) curl_multi_wakeup(waiter);
}

void HostSlot::forget(void* waiter) {
  const std::scoped_lock lock{hosts().mutex};
  hosts().waiters.erase(waiter);
}

}  // namespace gateline::fetch
