#include "lake/side_by_side.h"

#include <algorithm>
#include <atomic>
#include <system_error>
#include <thread>
#include <vector>

namespace gateline::lake {

Result<> side_by_side(std::size_t count, std::size_t at_once, const std::function<Result<>(std::size_t)>& task) {
  if (count == 0) return {};
  std::vector<Result<>> results(count);
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t at = next++; at < count; at = next++) {
      results[at] = task(at);
      if (!results[at]) next = count;
    }
  };
  {
    std::vector<std::jthread> helpers(std::min({count, at_once, kMostAtOnce}) - 1);
    for (std::jthread& helper : helpers) {
      try {
        helper = std::jthread{work};
      } catch (const std::system_error&) {
        break;
      }
    }
    work();
  }
  const auto failed = std::ranges::find_if(results, [](const Result<>& result) { return !result; });
  return failed == results.end() ? Result<>{} : *failed;
}

}  // namespace gateline::lake
