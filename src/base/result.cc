#include "base/result.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

namespace gateline {

std::unexpected<Error> fail_errno(std::string_view action, std::string_view path) {
  return fail(Blame::outside, "cannot {} {}: {}", action, path, std::generic_category().message(errno));
}

void report_bug(const char* condition, std::source_location where) {
  std::fprintf(stderr, "gateline: this is a bug, please report it: %s is false at %s:%u\n", condition,
               where.file_name(), where.line());
  std::abort();
}

}  // namespace gateline
