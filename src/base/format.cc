#include "base/format.h"

namespace gateline {

std::string format_arguments(std::string_view text, std::format_args arguments) {
  return std::vformat(text, arguments);
}

}  // namespace gateline
