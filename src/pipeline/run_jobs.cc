#include "pipeline/run_jobs.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

namespace gateline::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

/// Most of them only wait for a server, so there are enough that those which hang leave room for the rest.
constexpr std::size_t kMostWorkers = 256;
/// A wait until time_point::max() overflows, and returns at once.
constexpr std::chrono::hours kLongestWait{1};

class Rota {
 public:
  Rota(std::span<const Job> jobs, bool repeat) : jobs_(jobs), repeat_(repeat), followers_(jobs.size()) {
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      awaited_.push_back(jobs[job].after.size());
      for (const std::size_t leader : jobs[job].after) followers_[leader].push_back(job);
      if (jobs[job].after.empty()) due_.emplace(Clock::now(), job);
    }
  }

  bool run(const std::stop_token& stop) {
    std::vector<std::jthread> workers;
    std::unique_lock lock{mutex_};
    while (!stop.stop_requested() && (!due_.empty() || busy_ > 0)) {
      const Clock::time_point wake =
          due_.empty() || busy_ == kMostWorkers ? Clock::now() + kLongestWait : due_.begin()->first;
      if (wake > Clock::now()) {
        changed_.wait_until(lock, stop, wake, [&] { return !ended_.empty(); });
      } else {
        const auto [when, job] = *due_.begin();
        due_.erase(due_.begin());
        ++busy_;
        // A thread for each turn, so that an idle watch keeps none of their buffers.
        workers.emplace_back([this, when, job] { take_turn(job, when); });
      }
      std::erase_if(workers,
                    [&](const std::jthread& worker) { return std::ranges::contains(ended_, worker.get_id()); });
      ended_.clear();
    }
    lock.unlock();
    workers.clear();
    return due_.empty();
  }

 private:
  void take_turn(std::size_t index, Clock::time_point when) {
    const Job& job = jobs_[index];
    job.run();
    const std::scoped_lock lock{mutex_};
    if (repeat_) due_.emplace(when + ((Clock::now() - when) / job.every + 1) * job.every, index);
    for (const std::size_t follower : std::exchange(followers_[index], {})) {
      if (--awaited_[follower] == 0) due_.emplace(Clock::now(), follower);
    }
    --busy_;
    ended_.push_back(std::this_thread::get_id());
    changed_.notify_one();
  }

  std::span<const Job> jobs_;
  bool repeat_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::multimap<Clock::time_point, std::size_t> due_;
  /// For each job, those that wait for its first turn, and how many it still waits for.
  std::vector<std::vector<std::size_t>> followers_;
  std::vector<std::size_t> awaited_;
  std::vector<std::thread::id> ended_;
  std::size_t busy_ = 0;
};

}  // namespace

bool run_jobs(std::span<const Job> jobs, bool repeat, const std::stop_token& stop) {
  return Rota{jobs, repeat}.run(stop);
}

}  // namespace gateline::pipeline
