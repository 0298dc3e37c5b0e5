#pragma once

#include <cstddef>
#include <functional>

#include "base/result.h"

namespace gateline::lake {

inline constexpr std::size_t kMostAtOnce = 16;

/// As in_parallel(), for tasks that wait for a disk or a network and not for a core: they have threads of their own,
/// `at_once` or kMostAtOnce of them. No task starts after one has failed.
Result<> side_by_side(std::size_t count, std::size_t at_once, const std::function<Result<>(std::size_t)>& task);

}  // namespace gateline::lake
