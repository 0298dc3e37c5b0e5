#include "base/parallel.h"

#include <tbb/global_control.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#endif

namespace gateline {
namespace {

std::size_t g_threads = 0;

tbb::task_arena& arena() {
  static const tbb::global_control control{tbb::global_control::max_allowed_parallelism, thread_count()};
  static tbb::task_arena shared{static_cast<int>(thread_count())};
  return shared;
}

// ThreadSanitizer cannot see how TBB orders work, so it is told: whatever precedes the handing over of an address
// precedes whatever follows its taking over.
#ifdef __SANITIZE_THREAD__
void hand_over(const void* address) { __tsan_release(const_cast<void*>(address)); }
void take_over(const void* address) { __tsan_acquire(const_cast<void*>(address)); }
#else
void hand_over(const void* /*address*/) {}
void take_over(const void* /*address*/) {}
#endif

/// A scope that TBB runs after the earlier ones of its address.
class Turn {
 public:
  explicit Turn(const void* address) : address_(address) { take_over(address); }
  ~Turn() { hand_over(address_); }

 private:
  const void* address_;
};

/// The last one given back is the next one taken, as its memory is still in cache. The others cost nothing until a
/// stage stalls.
class FreeSlots {
 public:
  explicit FreeSlots(std::size_t count) {
    while (count > 0) slots_.push_back(--count);
  }

  std::size_t take() {
    const std::scoped_lock lock{mutex_};
    GL_ASSERT(!slots_.empty());
    const std::size_t slot = slots_.back();
    slots_.pop_back();
    return slot;
  }
  void give_back(std::size_t slot) {
    const std::scoped_lock lock{mutex_};
    slots_.push_back(slot);
  }

 private:
  std::mutex mutex_;
  std::vector<std::size_t> slots_;
};

/// Waits for the work, which another thread does if the arena is full.
void in_arena(const std::function<void()>& work) {
  struct Entry {
    const std::function<void()>& work;
    void operator()() const {
      const Turn turn{this};
      work();
    }
  } const entry{work};
  hand_over(&entry);
  arena().execute(entry);
  take_over(&entry);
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
    take_over(&task);
    for (std::size_t index = 0; (index = next.fetch_add(1, std::memory_order_relaxed)) < count;) {
      results[index] = task(index);
    }
    hand_over(&results);
  };
  in_arena([&] {
    // Isolated, so that a waiting thread never picks up outer work in the middle of its own.
    tbb::this_task_arena::isolate([&] {
      tbb::task_group group;
      hand_over(&task);
      for (std::size_t helper = 1; helper < std::min(count, thread_count()); ++helper) group.run(work);
      group.run_and_wait(work);
    });
    take_over(&results);
  });
  const auto failed = std::ranges::find_if(results, [](const Result<>& result) { return !result; });
  return failed == results.end() ? Result<>{} : *failed;
}

Result<> Pipeline::run() const {
  std::vector<Result<>> results(slots);
  Result<> outcome;
  std::atomic<bool> failed = false;
  bool ended = false;
  FreeSlots free{slots};

  const auto first = [&](tbb::flow_control& flow) {
    const Turn serial{&ended};
    const std::size_t slot = free.take();
    const Turn item{&results[slot]};
    const Result<bool> more = ended || failed ? false : produce(slot);
    ended = !more.value_or(false);
    if (more == false) {
      free.give_back(slot);
      flow.stop();
    } else {
      results[slot] = more ? Result<>{} : std::unexpected(more.error());
    }
    return slot;
  };
  const auto second = [&](std::size_t slot) {
    const Turn item{&results[slot]};
    if (results[slot] && !failed) results[slot] = transform(slot);
    return slot;
  };
  const auto third = [&](std::size_t slot) {
    const Turn serial{&outcome}, item{&results[slot]};
    if (!failed) outcome = results[slot] ? consume(slot) : results[slot];
    failed = !outcome;
    free.give_back(slot);
  };
  in_arena([&] {
    hand_over(&ended);
    tbb::parallel_pipeline(slots, tbb::make_filter<void, std::size_t>(tbb::filter_mode::serial_in_order, first) &
                                      tbb::make_filter<std::size_t, std::size_t>(tbb::filter_mode::parallel, second) &
                                      tbb::make_filter<std::size_t, void>(tbb::filter_mode::serial_in_order, third));
    take_over(&ended);
    take_over(&outcome);
  });
  return outcome;
}

}  // namespace gateline
