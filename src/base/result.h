#pragma once

#include <cstdint>
#include <expected>
#include <source_location>
#include <string>
#include <string_view>
#include <utility>

#include "base/format.h"

namespace gateline {

/// Whose fault a failure is. The values are the program's exit statuses.
enum class Blame : std::uint8_t { data = 1, usage = 2, outside = 3 };

struct Error {
  Blame blame;
  std::string message;
  /// The input is not damaged, but past one of the stated limits.
  bool past_limit = false;
};

/// The outcome of an operation that can fail. Bad data inside a readable input is a finding instead.
template <class T = void>
class [[nodiscard]] Result : public std::expected<T, Error> {
 public:
  using std::expected<T, Error>::expected;
};

template <class... Args>
std::unexpected<Error> fail(Blame blame, std::format_string<Args...> text, Args&&... args) {
  return std::unexpected(Error{blame, formatted(text, std::forward<Args>(args)...)});
}

template <class... Args>
std::unexpected<Error> refuse(std::format_string<Args...> text, Args&&... args) {
  return std::unexpected(Error{Blame::data, formatted(text, std::forward<Args>(args)...), true});
}

/// The failure of a system call, from errno: "cannot `action` `path`: reason".
std::unexpected<Error> fail_errno(std::string_view action, std::string_view path);

[[noreturn]] void report_bug(const char* condition, std::source_location where = std::source_location::current());

}  // namespace gateline

/// Yields the value of a Result, or returns its error from the enclosing function.
#define GL_TRY(...)                                                     \
  ({                                                                    \
    auto gl_tried = (__VA_ARGS__);                                      \
    if (!gl_tried) return std::unexpected(std::move(gl_tried).error()); \
    *std::move(gl_tried);                                               \
  })

/// Stays on in release builds: a wrong lake is worse than a stopped run.
#define GL_ASSERT(condition) ((condition) ? void() : ::gateline::report_bug(#condition))
