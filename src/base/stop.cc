#include "base/stop.h"

#include <condition_variable>
#include <mutex>

namespace gateline {

std::stop_source& process_stop() {
  static std::stop_source source;
  return source;
}

bool sleep_for(std::chrono::milliseconds time, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  return !std::condition_variable_any{}.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
}

std::unexpected<Error> stopped() { return fail(Blame::outside, "the run was stopped; the next one goes on from here"); }

}  // namespace gateline
