#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/result.h"

/// Other programs that gateline starts.
namespace gateline::cli {

/// Looks beside gateline, then in the environment that its libraries come from, which need not be activated, and in a
/// venv of the program's name there, then on the PATH. `remedy` says how to install it.
Result<std::string> find_companion(std::string_view name, std::string_view remedy);

/// Runs a program on this one's terminal, which it cannot outlive, and returns its exit status. Given
/// `take_output`, its standard output goes there, a piece at a time.
Result<int> run_companion(std::vector<std::string> words,
                          const std::function<void(std::string_view)>& take_output = nullptr);

}  // namespace gateline::cli
