#pragma once

#include <format>
#include <string>
#include <string_view>

namespace gateline {

std::string format_arguments(std::string_view text, std::format_args arguments);

/// As std::format, which would be compiled anew in every file that calls it, at two seconds a file.
template <class... Args>
std::string formatted(std::format_string<Args...> text, Args&&... args) {
  return format_arguments(text.get(), std::make_format_args(args...));
}

}  // namespace gateline
