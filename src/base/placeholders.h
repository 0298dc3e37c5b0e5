#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>

namespace gateline {

/// Puts each value in place of its {name}. It takes one pass, so braces in a value stay text.
inline std::string filled(std::string_view pattern, std::span<const std::string_view> names,
                          std::span<const std::string> values) {
  std::string text;
  while (!pattern.empty()) {
    const std::string_view name = pattern.starts_with('{') ? pattern.substr(1, pattern.find('}') - 1) : "";
    const std::size_t found = std::ranges::find(names, name) - names.begin();
    const bool is_known = found < values.size() && name.size() + 2 <= pattern.size();
    text += is_known ? std::string_view{values[found]} : pattern.substr(0, 1);
    pattern.remove_prefix(is_known ? name.size() + 2 : 1);
  }
  return text;
}

}  // namespace gateline
