#pragma once

#include <chrono>
#include <functional>
#include <span>
#include <stop_token>
#include <vector>

namespace gateline::pipeline {

struct Job {
  std::function<void()> run;
  std::chrono::milliseconds every;
  /// The places in the list of the jobs that must each have had a turn before its first. They make no circle.
  std::vector<std::size_t> after;
};

/// Runs jobs side by side, each once, or with `repeat` on fixed ticks. A job never overlaps itself, and a tick that
/// it overran is dropped. Once stopped, it starts no more of them, and returns when those under way have.
/// False if a job was left waiting.
bool run_jobs(std::span<const Job> jobs, bool repeat, const std::stop_token& stop);

}  // namespace gateline::pipeline
