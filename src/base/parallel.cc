#include "base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <optional>

namespace gateline {
namespace {

std::size_t g_threads = 0;

tbb::task_arena& arena() {
  static const tbb::global_control control{tbb::global_control::max_allowed_parallelism, thread_count()};
  static tbb::task_arena shared{static_cast<int>(thread_count())};
  return shared;
}

}  // namespace

void limit_threads(std::size_t count) { g_threads = count; }

std::size_t thread_count() {
  static const std::size_t count = g_threads != 0 ? g_threads : tbb::info::default_concurrency();
  return count;
}

Result<> in_parallel(std::size_t count, const std::function<Result<>(std::size_t)>& task) {
  std::vector<Result<>> results(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < count; index = next++) results[index] = task(index);
  };
  arena().execute([&] {
    // Isolated, so that a waiting thread never picks up outer work in the middle of its own.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      for (std::size_t helper = 1; helper < std::min(count, thread_count()); ++helper) group.run(work);
      group.run_and_wait(work);
    });
  });
  const auto failed = std::ranges::find_if(results, [](const Result<>& result) { return !result; });
  return failed == results.end() ? Result<>{} : *failed;
}

Result<> Pipeline::run() const {
  std::vector<Result<>> results(slots);
  Result<> outcome;
  std::atomic<bool> failed = false;
  bool ended = false;
  std::size_t produced = 0;

  const auto first = [&](tbb::flow_control& flow) {
    // The last stage is in order, so the slot of the item `slots` places back is free.
    const std::size_t slot = produced++ % slots;
    const Result<bool> more = ended || failed ? false : produce(slot);
    ended = !more.value_or(false);
    if (more == false) {
      flow.stop();
    } else {
      results[slot] = more ? Result<>{} : std::unexpected(more.error());
    }
    return slot;
  };
  const auto second = [&](std::size_t slot) {
    if (results[slot] && !failed) results[slot] = transform(slot);
    return slot;
  };
  const auto third = [&](std::size_t slot) {
    if (failed) return;
    outcome = results[slot] ? consume(slot) : results[slot];
    failed = !outcome;
  };
  arena().execute([&] {
    tbb::parallel_pipeline(slots, tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, first) &
                                      tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, second) &
                                      tbb::make_filter<std::size_t, void>(tbb::filter_mode::serial_in_order, third));
  });
  return outcome;
}

}  // namespace gateline
