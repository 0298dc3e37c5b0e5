#include "lake/bucket/lease.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <random>
#include <thread>
#include <tuple>

#include "base/stop.h"

namespace gateline::lake {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr int kRenewalsPerTerm = 5;

Result<milliseconds> lease_term() {
  const char* const text = std::getenv("GATELINE_LEASE_SECONDS");
  if (text == nullptr) return milliseconds{15'000};
  char* end = nullptr;
  const long seconds = std::strtol(text, &end, 10);
  if (*end != '\0' || seconds < 1 || seconds > 3600)
    return fail(Blame::usage, "GATELINE_LEASE_SECONDS takes 1 to 3600");
  return milliseconds{seconds * 1000};
}

std::string fresh_token() {
  std::random_device random;
  return formatted("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

class Lease final : public Lock {
 public:
  Lease(Bucket& bucket, std::string name, milliseconds term) : bucket_(bucket), name_(std::move(name)), term_(term) {}
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;

  ~Lease() override {
    if (!renewer_.joinable()) return;
    renewer_ = {};
    // Should this fail, the next run waits for a term.
    std::ignore = bucket_.put(name_, "", version_);
  }

  Result<> take() {
    for (;;) {
      version_ = GL_TRY(await_turn());
      const Result<bool> taken = write();
      if (!taken && taken.error().blame == Blame::usage) {
        may_write_ = std::unexpected(taken.error());
        return {};
      }
      if (GL_TRY(taken)) break;
      if (!sleep_for(kFirstPause)) return stopped();
    }
    renewer_ = std::jthread{[this](const std::stop_token& stop) { renew_until(stop); }};
    return {};
  }

  Result<> confirm() override {
    GL_TRY(may_write_);
    if (GL_TRY(bucket_.get(name_, std::nullopt)).value_or("").starts_with(token_)) return {};
    return fail(Blame::outside, "another run took over {} while this one was stalled or cut off; run again",
                bucket_.locate(name_));
  }

 private:
  static constexpr milliseconds kFirstPause{20};

  /// Returns the version that is free or has lapsed.
  Result<std::string> await_turn() {
    std::string watched;
    Clock::time_point since;
    for (milliseconds pause = kFirstPause;; pause = std::min(2 * pause, term_ / 20)) {
      const Clock::time_point asked = Clock::now();
      const std::optional<Listed> found = GL_TRY(bucket_.head(name_));
      if (!found) return kAbsent;
      if (found->size == 0 || (found->version == watched && asked - since >= term_)) return found->version;
      if (found->version != watched) std::tie(watched, since) = std::pair{found->version, Clock::now()};
      if (!sleep_for(pause)) return stopped();
    }
  }

  /// False if the lock is another's. The count makes each write a new version, as an ETag is a hash of the content.
  Result<bool> write() {
    const auto written = bucket_.put(name_, formatted("{} {}\n", token_, ++writes_), version_);
    if (written && written->has_value()) {
      version_ = **written;
      return true;
    }
    // This write, or an earlier one, may have landed without an answer.
    if (const std::optional<Listed> found = GL_TRY(bucket_.head(name_)); found && found->size > 0) {
      const auto text = GL_TRY(bucket_.get(name_, Bucket::Range{0, found->size, found->version}));
      if (text.value_or("").starts_with(token_)) {
        version_ = found->version;
        return true;
      }
    }
    GL_TRY(written);
    return false;
  }

  void renew_until(const std::stop_token& stop) {
    while (sleep_for(term_ / kRenewalsPerTerm, stop)) {
      if (!write().value_or(true)) return;
    }
  }

  Bucket& bucket_;
  std::string name_;
  milliseconds term_;
  std::string token_ = fresh_token();
  Result<> may_write_;
  /// These are the renewer's while it runs.
  std::string version_;
  std::uint64_t writes_ = 0;
  std::jthread renewer_;
};

}  // namespace

Result<std::unique_ptr<Lock>> take_lease(Bucket& bucket, const std::string& name) {
  auto lease = std::make_unique<Lease>(bucket, name, GL_TRY(lease_term()));
  GL_TRY(lease->take());
  return lease;
}

}  // namespace gateline::lake
